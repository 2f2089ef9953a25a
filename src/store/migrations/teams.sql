-- The n8n credentials that are one user's to use. `hosts` is a list with commas.
CREATE TABLE user_credentials (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    type_name TEXT NOT NULL,
    origin TEXT NOT NULL,
    hosts TEXT NOT NULL,
    added_at BIGINT NOT NULL,
    PRIMARY KEY (owner, id)
);

-- Who may use a credential of the settings. The subject is a user, a role or `members`.
CREATE TABLE grants (
    credential TEXT NOT NULL,
    subject TEXT NOT NULL,
    is_allowed BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    PRIMARY KEY (subject, credential)
);

-- These stay out, whichever role or chat would let them in.
CREATE TABLE removed_users (
    user_id TEXT PRIMARY KEY,
    removed_at BIGINT NOT NULL
);

CREATE TABLE shares (
    viewer TEXT NOT NULL,
    workflow_id TEXT NOT NULL REFERENCES workflows (id) ON DELETE CASCADE,
    shared_at BIGINT NOT NULL,
    PRIMARY KEY (viewer, workflow_id)
);
CREATE INDEX shares_by_workflow ON shares (workflow_id);

-- n8n frees a webhook's path while its workflow is off, and the callers would reach a stranger.
CREATE TABLE claimed_paths (
    path_hash TEXT NOT NULL,
    workflow_id TEXT NOT NULL REFERENCES workflows (id) ON DELETE CASCADE,
    PRIMARY KEY (path_hash, workflow_id)
);
CREATE INDEX claimed_paths_by_workflow ON claimed_paths (workflow_id);

CREATE TABLE waiting_drafts (
    owner TEXT NOT NULL,
    revision TEXT NOT NULL,
    sealed TEXT NOT NULL,
    is_released BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (owner, revision)
);

-- The id is a digest of one revision, its owner and the reasons for asking.
CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    sealed TEXT NOT NULL,
    verdict TEXT NOT NULL,
    decided_by TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE audit_log (
    seq {serial},
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    version BIGINT,
    detail TEXT NOT NULL
);
CREATE INDEX audit_log_by_subject ON audit_log (subject, seq);
CREATE INDEX audit_log_by_actor ON audit_log (actor, seq);
