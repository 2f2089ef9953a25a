CREATE TABLE IF NOT EXISTS flowright_migrations (name TEXT PRIMARY KEY);

-- One known value, sealed, by which a wrong key is noticed at start-up.
CREATE TABLE IF NOT EXISTS key_check (sealed TEXT NOT NULL);
