-- An install waits for a person too, and has no run. SQLite cannot drop a constraint in place.
CREATE TABLE approvals_of_anything (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    run        INTEGER REFERENCES runs,
    call       INTEGER NOT NULL,
    type       TEXT NOT NULL,
    tool       TEXT NOT NULL,
    why        TEXT NOT NULL,
    decision   TEXT,                            -- NULL while pending
    decided_by TEXT,
    decided_at INTEGER,
    reason     TEXT,
    used       INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    arguments  TEXT NOT NULL                    -- JSON
) STRICT;
INSERT INTO approvals_of_anything SELECT * FROM approvals;
DROP TABLE approvals;
ALTER TABLE approvals_of_anything RENAME TO approvals;
CREATE INDEX approvals_pending ON approvals (run) WHERE decision IS NULL;
CREATE INDEX approvals_by_expiry ON approvals (expires_at) WHERE decision IS NULL;
CREATE INDEX approvals_decided ON approvals (decided_at) WHERE decision IS NOT NULL;

-- See store/templates.h.
CREATE TABLE templates (
    id           TEXT PRIMARY KEY,
    preview      TEXT NOT NULL,                 -- JSON
    made         TEXT NOT NULL,                 -- JSON
    installed_at INTEGER NOT NULL
) STRICT;

CREATE TABLE held_templates (
    approval TEXT PRIMARY KEY,
    wanted   TEXT NOT NULL                      -- JSON
) STRICT;
