-- A deploy that has begun. Whatever n8n holds under this marker is not yet anyone's workflow.
CREATE TABLE deploy_intents (
    marker TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    deploy_key TEXT NOT NULL,
    name TEXT NOT NULL,
    started_at BIGINT NOT NULL
);

CREATE TABLE workflows (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    deploy_key TEXT NOT NULL,
    name TEXT NOT NULL,
    summary TEXT NOT NULL,
    state TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    UNIQUE (owner, deploy_key)
);
CREATE INDEX workflows_by_owner ON workflows (owner, updated_at);

CREATE TABLE workflow_versions (
    workflow_id TEXT NOT NULL REFERENCES workflows (id) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    sealed TEXT NOT NULL,
    saved_at BIGINT NOT NULL,
    PRIMARY KEY (workflow_id, number)
);

CREATE TABLE delivery_tokens (
    hash TEXT PRIMARY KEY,
    workflow_id TEXT NOT NULL REFERENCES workflows (id) ON DELETE CASCADE,
    chat TEXT NOT NULL
);
CREATE INDEX delivery_tokens_by_workflow ON delivery_tokens (workflow_id);
