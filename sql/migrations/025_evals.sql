-- See store/scratch.h.
ALTER TABLE clusters ADD COLUMN copy_of TEXT;
CREATE INDEX clusters_by_origin ON clusters (copy_of);
CREATE TRIGGER copies_share_privacy AFTER UPDATE OF private ON clusters BEGIN
    UPDATE clusters SET private = new.private
    WHERE copy_of = new.id AND (new.private OR account = new.account);
END;

-- See store/cases.h.
CREATE TABLE cases (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    suite      TEXT NOT NULL,
    name       TEXT NOT NULL,
    agent_id   TEXT NOT NULL,
    cluster_id TEXT NOT NULL,
    mission_id TEXT,
    created_at INTEGER NOT NULL,
    task       TEXT NOT NULL                    -- JSON
) STRICT;
CREATE INDEX cases_by_suite ON cases (suite);

-- See store/evals.h.
CREATE TABLE evals (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    suite      TEXT NOT NULL,
    status     TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    ended_at   INTEGER,
    settings   TEXT NOT NULL,                   -- JSON
    profiles   TEXT                             -- JSON, until it ends
) STRICT;
CREATE INDEX evals_by_suite ON evals (suite);
CREATE INDEX evals_running ON evals (number) WHERE status = 'running';

CREATE TABLE attempts (
    number     INTEGER PRIMARY KEY,
    eval       INTEGER NOT NULL REFERENCES evals,
    case_id    TEXT NOT NULL,                   -- a report outlives its cases
    name       TEXT NOT NULL,
    round      INTEGER NOT NULL,
    agent_id   TEXT NOT NULL,
    cluster_id TEXT NOT NULL,
    status     TEXT NOT NULL,
    mission    INTEGER REFERENCES missions,
    note       TEXT,                            -- why it had no mission
    hand_backs INTEGER,                         -- once it has ended, as is the next
    models     TEXT                             -- JSON
) STRICT;
CREATE INDEX attempts_by_status ON attempts (eval, status);
CREATE INDEX attempts_by_case ON attempts (eval, case_id);
