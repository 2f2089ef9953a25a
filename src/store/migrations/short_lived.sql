CREATE TABLE short_lived (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX short_lived_by_expiry ON short_lived (expires_at);
