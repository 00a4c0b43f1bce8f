-- See store/embedder.h. There is one row.
CREATE TABLE embedder (
    provider     TEXT,                          -- NULL: there is none
    model        TEXT,
    price        INTEGER,                       -- for a million tokens, if the operator gave one
    rates        TEXT,                          -- JSON: its rate limits
    configured   TEXT,                          -- what the settings named at the last start
    budgeted     INTEGER,                       -- and their cap
    account      INTEGER REFERENCES accounts,
    space        INTEGER NOT NULL DEFAULT 0,
    indexed_with TEXT,                          -- whose space that is
    dimensions   INTEGER NOT NULL DEFAULT 0,    -- 0 until it has been tried
    baseline     INTEGER NOT NULL DEFAULT 0,    -- thousandths
    failures     INTEGER NOT NULL DEFAULT 0,    -- in a row
    retry_at     INTEGER,
    error        TEXT,
    held_back    TEXT
) STRICT;
INSERT INTO embedder DEFAULT VALUES;

-- The passages that the embedder would not take.
CREATE TABLE unembedded (
    passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    space   INTEGER NOT NULL,
    why     TEXT NOT NULL
) STRICT;

-- See store/embedding_holds.h.
CREATE TABLE embedding_holds (
    errand      TEXT PRIMARY KEY,
    accounts    TEXT NOT NULL,                  -- JSON: ids
    run_account INTEGER NOT NULL,               -- or 0
    price       TEXT,                           -- JSON; NULL if unknown
    amount      INTEGER NOT NULL,
    tokens      INTEGER NOT NULL,
    gate        TEXT,                           -- where its use is counted; see store/rates.h
    cloud_from  TEXT                            -- the cluster whose text it takes to a cloud
) STRICT, WITHOUT ROWID;

-- See store/remembering.h.
CREATE TABLE long_notes (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    head INTEGER REFERENCES passages ON DELETE CASCADE,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX long_notes_by_head ON long_notes (head);

-- See store/lookups.h.
CREATE TABLE lookups (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    run        INTEGER REFERENCES live ON DELETE CASCADE,
    call       INTEGER,
    created_at INTEGER NOT NULL,
    due_at     INTEGER,
    errand     TEXT,
    asked      TEXT NOT NULL,                   -- JSON, as are the next two
    means      TEXT,
    outcome    TEXT
) STRICT;
CREATE INDEX lookups_by_run ON lookups (run) WHERE run IS NOT NULL;
CREATE INDEX lookups_by_due ON lookups (due_at) WHERE due_at IS NOT NULL;

-- See store/findings.h.
ALTER TABLE findings ADD COLUMN run INTEGER;
ALTER TABLE findings ADD COLUMN untrusted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE live ADD COLUMN findings_told INTEGER NOT NULL DEFAULT 0; -- up to this rowid

CREATE TRIGGER mission_forgets AFTER UPDATE OF outcome ON missions WHEN old.outcome IS NULL BEGIN
    UPDATE memory_scopes SET retired = 1 WHERE kind = 'mission' AND owner = new.id AND NOT retired;
END;

-- The missions whose journals hold a record that is marked untrusted.
CREATE TABLE exposed (mission INTEGER PRIMARY KEY REFERENCES missions ON DELETE CASCADE) STRICT;
