-- An entry that is done loses its payload, and is swept later.
CREATE TABLE queue_entries (
    seq {serial},
    queue TEXT NOT NULL,
    lane TEXT NOT NULL,
    id TEXT NOT NULL,
    payload TEXT,
    attempts BIGINT NOT NULL DEFAULT 0,
    due_at BIGINT NOT NULL,
    UNIQUE (queue, id)
);
CREATE INDEX queue_entries_waiting ON queue_entries (queue, lane, seq) WHERE payload IS NOT NULL;
