//! What a workflow may do without an admin's approval.
