-- See store/sessions.h.
CREATE TABLE sessions (
    number     INTEGER PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE,
    kind       TEXT NOT NULL CHECK (kind IN ('session', 'link')),
    expires_at INTEGER NOT NULL
) STRICT;

ALTER TABLE missions ADD COLUMN name TEXT;
ALTER TABLE missions ADD COLUMN follows TEXT;      -- a mission's id
ALTER TABLE missions ADD COLUMN conversation TEXT; -- the id of its first mission; NULL in that one

-- See store/activity.h.
CREATE TABLE activity (
    minute    INTEGER PRIMARY KEY,              -- since the Unix epoch
    cost      INTEGER NOT NULL,
    tokens    INTEGER NOT NULL,
    recruits  INTEGER NOT NULL,
    most_live INTEGER NOT NULL,                 -- unfinished runs: the most at once,
    last_live INTEGER NOT NULL                  -- and as the minute ended
) STRICT;

CREATE TABLE blueprints (
    id         TEXT PRIMARY KEY,
    created_at TEXT NOT NULL,                   -- as the client wrote it, else RFC 3339
    config     TEXT NOT NULL                    -- JSON
) STRICT;
