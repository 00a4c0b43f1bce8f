-- See store/jobs.h.
CREATE TABLE jobs (
    id              TEXT PRIMARY KEY,
    config          TEXT NOT NULL,              -- JSON
    enabled         INTEGER NOT NULL DEFAULT 0,
    disabled_reason TEXT,
    next_run_at     INTEGER,
    last_run_at     INTEGER,
    failures        INTEGER NOT NULL DEFAULT 0, -- in a row
    hook_salt       TEXT,
    created_at      INTEGER NOT NULL
) STRICT;
CREATE INDEX jobs_by_next_run ON jobs (next_run_at) WHERE next_run_at IS NOT NULL;

-- See store/job_runs.h. A number is never used again, since it is in the name of a result's file.
CREATE TABLE job_runs (
    number     INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL,
    job        TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    cause      TEXT NOT NULL,
    status     TEXT NOT NULL,
    skipped    TEXT,                            -- the reason, as a word
    detail     TEXT,                            -- and as a sentence
    payload    TEXT,                            -- a webhook's, until the run starts
    mission    INTEGER REFERENCES missions,
    due_at     INTEGER NOT NULL,
    started_at INTEGER,
    ended_at   INTEGER
) STRICT;
CREATE INDEX job_runs_by_job ON job_runs (job);
CREATE INDEX job_runs_open ON job_runs (job) WHERE ended_at IS NULL;

-- See store/job_results.h.
CREATE TABLE job_deliveries (
    run      INTEGER NOT NULL REFERENCES job_runs ON DELETE CASCADE,
    way      TEXT NOT NULL,
    target   TEXT,
    delivery TEXT,                              -- a message's, which has how its tries go
    ended_at INTEGER,
    error    TEXT
) STRICT;
CREATE INDEX job_deliveries_by_run ON job_deliveries (run);
CREATE INDEX job_messages_waiting ON job_deliveries (delivery) WHERE ended_at IS NULL;
CREATE INDEX job_files_waiting ON job_deliveries (run) WHERE way = 'file' AND ended_at IS NULL;

-- The webhook calls that have been taken, for as long as a copy could pass as new.
CREATE TABLE job_signatures (
    signature  TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX job_signatures_by_expiry ON job_signatures (expires_at);
