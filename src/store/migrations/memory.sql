-- Learned patterns and known issues.
SELECT 1;
