//! Who may use and do what: grants, shares, approvals and quotas.
