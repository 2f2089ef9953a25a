CREATE TABLE profiles (
    user_id TEXT PRIMARY KEY,
    json TEXT NOT NULL
);

CREATE TABLE admissions (
    subject TEXT PRIMARY KEY,
    admitted_by TEXT NOT NULL,
    admitted_at BIGINT NOT NULL
);

CREATE TABLE frames (
    language TEXT NOT NULL,
    english TEXT NOT NULL,
    worded TEXT NOT NULL,
    PRIMARY KEY (language, english)
);
