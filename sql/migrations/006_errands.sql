-- See store/errands.h.
CREATE TABLE errands (
    id         TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    status     TEXT NOT NULL DEFAULT 'queued'
               CHECK (status IN ('queued', 'running', 'completed', 'failed', 'cancelled')),
    worker     TEXT,                            -- while it runs
    fence      INTEGER NOT NULL DEFAULT 0,
    private    INTEGER NOT NULL DEFAULT 0,      -- it was leased in privacy mode
    tries      INTEGER NOT NULL DEFAULT 0,
    reports    INTEGER NOT NULL DEFAULT 0,      -- how often its progress has changed
    created_at INTEGER NOT NULL,
    due_at     INTEGER NOT NULL,                -- not to be leased before
    ended_at   INTEGER,
    input      TEXT NOT NULL,                   -- JSON, as are the next three
    secrets    TEXT,                            -- sealed values, erased when it ends
    progress   TEXT,
    outcome    TEXT
) STRICT;
CREATE INDEX errands_by_end ON errands (ended_at);
