-- See store/live_sessions.h.
CREATE TABLE live_sessions (
    errand      TEXT PRIMARY KEY,
    agent_id    TEXT NOT NULL,
    cluster_id  TEXT NOT NULL,
    accounts    TEXT NOT NULL,                  -- JSON: [{id, who}]
    price       TEXT,                           -- JSON; NULL if unknown
    input       INTEGER NOT NULL DEFAULT 0,     -- tokens that have been charged
    output      INTEGER NOT NULL DEFAULT 0,
    cost        INTEGER NOT NULL DEFAULT 0,
    held_input  INTEGER NOT NULL DEFAULT 0,     -- tokens that are held beyond those
    held_output INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
