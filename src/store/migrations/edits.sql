-- Each workflow's latest edit, recorded before n8n is touched. It is done once the workflow has a
-- version after `after_version`. Until it is done or undone, `sealed` holds the way back.
CREATE TABLE edits (
    workflow_id TEXT PRIMARY KEY REFERENCES workflows (id) ON DELETE CASCADE,
    deploy_key TEXT NOT NULL,
    after_version BIGINT NOT NULL,
    sealed TEXT
);
