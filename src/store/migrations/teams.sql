-- Grants, credentials, shares, approvals and the audit log.
SELECT 1;
