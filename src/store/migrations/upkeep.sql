-- How each version came about, and which one undoing it leads to (0 for none).
ALTER TABLE workflow_versions ADD COLUMN origin TEXT NOT NULL DEFAULT 'first';
ALTER TABLE workflow_versions ADD COLUMN request TEXT NOT NULL DEFAULT '';
ALTER TABLE workflow_versions ADD COLUMN undo_to BIGINT NOT NULL DEFAULT 0;

CREATE TABLE watches (
    workflow_id TEXT PRIMARY KEY REFERENCES workflows (id) ON DELETE CASCADE,
    muted BIGINT NOT NULL DEFAULT 0,
    -- The latest trouble, as JSON. It holds nothing of a run's data.
    incident TEXT NOT NULL DEFAULT 'null',
    -- A run must start between `expected_from` and `expected_by` (0 for none). That was worked out
    -- when the workflow's `updated_at` was `planned_for`.
    planned_for BIGINT NOT NULL DEFAULT 0,
    expected_from BIGINT NOT NULL DEFAULT 0,
    expected_by BIGINT NOT NULL DEFAULT 0
);
