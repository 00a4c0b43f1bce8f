-- Settings changed through the API. One lapses when the configured value that it replaced changes.
CREATE TABLE overrides (
    name       TEXT PRIMARY KEY,
    value      INTEGER NOT NULL,
    configured INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE policies (
    tool TEXT PRIMARY KEY,
    mode TEXT NOT NULL CHECK (mode IN ('allow', 'deny', 'prompt'))
) STRICT, WITHOUT ROWID;

-- See store/approvals.h.
CREATE TABLE approvals (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    run        INTEGER NOT NULL REFERENCES runs,
    call       INTEGER NOT NULL,
    type       TEXT NOT NULL CHECK (type IN ('tool_call', 'unknown_outcome')),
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
CREATE INDEX approvals_pending ON approvals (run) WHERE decision IS NULL;
CREATE INDEX approvals_by_expiry ON approvals (expires_at) WHERE decision IS NULL;

-- See store/audit.h. Hashes are SHA-256, as hex.
CREATE TABLE audit (
    seq          INTEGER PRIMARY KEY,           -- from 1, with no gaps
    at           INTEGER NOT NULL,
    kind         TEXT NOT NULL,
    actor        TEXT NOT NULL,
    subject      TEXT NOT NULL,
    journal      INTEGER NOT NULL,              -- the record that is its content, or 0
    content_hash TEXT NOT NULL,
    peak         TEXT NOT NULL,                 -- of the largest complete subtree that ends here
    content      TEXT                           -- JSON, unless it is in the journal
) STRICT;

-- From the data folder's price list, not the shipped one.
ALTER TABLE prices ADD COLUMN own INTEGER NOT NULL DEFAULT 0;

ALTER TABLE clusters ADD COLUMN private INTEGER NOT NULL DEFAULT 0;

ALTER TABLE missions ADD COLUMN budget_secs INTEGER;
CREATE INDEX missions_by_deadline ON missions (created_at + budget_secs * 1000)
    WHERE outcome IS NULL AND budget_secs IS NOT NULL;

-- The account in whose queue a waiting call stands.
ALTER TABLE holds ADD COLUMN blocker INTEGER;
CREATE INDEX holds_by_blocker ON holds (blocker) WHERE blocker IS NOT NULL;

-- Whether the call in flight goes to a cloud provider.
ALTER TABLE holds ADD COLUMN cloud INTEGER NOT NULL DEFAULT 0;
