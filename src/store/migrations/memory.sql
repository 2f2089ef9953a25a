-- The id is a digest of the owner and the steps. A shared pattern's owner is `everyone`, and its
-- source is the pattern that it was made from.
CREATE TABLE patterns (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    source TEXT NOT NULL,
    sealed TEXT NOT NULL,
    successes BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    saved_at BIGINT NOT NULL
);
CREATE INDEX patterns_by_owner ON patterns (owner, saved_at);
CREATE INDEX patterns_by_source ON patterns (source);

-- A workflow's runs speak for its pattern only while this is its latest version.
CREATE TABLE pattern_uses (
    workflow_id TEXT PRIMARY KEY REFERENCES workflows (id) ON DELETE CASCADE,
    pattern_id TEXT NOT NULL,
    version BIGINT NOT NULL
);

CREATE TABLE known_issues (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    sealed TEXT NOT NULL,
    saved_at BIGINT NOT NULL
);
CREATE INDEX known_issues_by_owner ON known_issues (owner, saved_at);

-- A row lasts from a node's failure to its next success.
CREATE TABLE breakers (
    owner TEXT NOT NULL,
    operation TEXT NOT NULL,
    failures BIGINT NOT NULL,
    reason TEXT NOT NULL,
    failed_at BIGINT NOT NULL,
    PRIMARY KEY (owner, operation)
);
