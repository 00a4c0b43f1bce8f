-- As before, but with any type of question. SQLite cannot drop a CHECK in place.
CREATE TABLE approvals_of_any_type (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    run        INTEGER NOT NULL REFERENCES runs,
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
INSERT INTO approvals_of_any_type SELECT * FROM approvals;
DROP TABLE approvals;
ALTER TABLE approvals_of_any_type RENAME TO approvals;
CREATE INDEX approvals_pending ON approvals (run) WHERE decision IS NULL;
CREATE INDEX approvals_by_expiry ON approvals (expires_at) WHERE decision IS NULL;
CREATE INDEX approvals_decided ON approvals (decided_at) WHERE decision IS NOT NULL;

-- See store/standing.h.
CREATE TABLE standing (
    mission    INTEGER NOT NULL REFERENCES missions,
    tool       TEXT NOT NULL,
    id         TEXT NOT NULL,
    granted_by TEXT NOT NULL,
    granted_at INTEGER NOT NULL,
    PRIMARY KEY (mission, tool)
) STRICT, WITHOUT ROWID;

-- See store/hooks.h.
CREATE TABLE hooks (
    name        TEXT PRIMARY KEY,
    hook_type   TEXT NOT NULL,
    active      INTEGER NOT NULL,
    description TEXT NOT NULL,
    category    TEXT NOT NULL,
    content     TEXT NOT NULL
) STRICT;

-- See store/notes.h.
CREATE TABLE private_notes (
    agent_id   TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    cluster_id TEXT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    notes      TEXT NOT NULL,
    PRIMARY KEY (agent_id, cluster_id)
) STRICT;
