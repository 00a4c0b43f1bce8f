-- Times are milliseconds since the Unix epoch. Money is micro-dollars. Columns that hold JSON say
-- so. "Sealed" means encrypted to the engine's key, which only workers load.

CREATE TABLE meta (key TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;

-- One for each thing that spends: run, mission, agent, cluster.
CREATE TABLE accounts (
    id            INTEGER PRIMARY KEY,
    cap           INTEGER,                      -- NULL: none
    spent         INTEGER NOT NULL DEFAULT 0,   -- since the last reset
    held          INTEGER NOT NULL DEFAULT 0,   -- by calls in flight
    token_cap     INTEGER,
    tokens_spent  INTEGER NOT NULL DEFAULT 0,
    tokens_held   INTEGER NOT NULL DEFAULT 0,
    cost          INTEGER NOT NULL DEFAULT 0,   -- for life, as are the next two
    input_tokens  INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    period        TEXT NOT NULL DEFAULT 'never' CHECK (period IN ('never', 'daily', 'monthly')),
    last_reset_at INTEGER,
    next_reset_at INTEGER
) STRICT;
CREATE INDEX accounts_by_reset ON accounts (next_reset_at) WHERE next_reset_at IS NOT NULL;

-- The next two are loaded again from files and the environment at every start.
CREATE TABLE presets (
    id            TEXT PRIMARY KEY,
    alias         TEXT,
    rank          INTEGER NOT NULL,
    base_url      TEXT NOT NULL,
    key_setting   TEXT,
    key           TEXT,                         -- sealed
    default_model TEXT,
    quirks        TEXT                          -- JSON
) STRICT;

CREATE TABLE prices (model TEXT PRIMARY KEY, price TEXT NOT NULL /* JSON */) STRICT, WITHOUT ROWID;

CREATE TABLE providers (
    id       TEXT PRIMARY KEY,
    name     TEXT NOT NULL,
    protocol TEXT NOT NULL,
    preset   TEXT,
    base_url TEXT,                              -- NULL: the preset's
    locality TEXT CHECK (locality IN ('local', 'cloud')), -- NULL: by the address
    key      TEXT,                              -- sealed
    headers  TEXT,                              -- sealed JSON
    config   TEXT NOT NULL DEFAULT '{}',        -- JSON: what is only kept and shown
    own      INTEGER NOT NULL DEFAULT 0         -- set up through the API
) STRICT;

CREATE TABLE models (
    id          TEXT PRIMARY KEY,
    provider_id TEXT NOT NULL REFERENCES providers ON DELETE CASCADE,
    name        TEXT NOT NULL,
    config      TEXT,                           -- JSON from the API; NULL if only discovered
    learned     TEXT NOT NULL DEFAULT '{}'      -- JSON: what the provider itself has shown
) STRICT;
CREATE INDEX models_by_name ON models (provider_id, name);

CREATE TABLE agents (
    id              TEXT PRIMARY KEY,
    name            TEXT NOT NULL,
    role            TEXT NOT NULL,
    department      TEXT NOT NULL,
    config          TEXT NOT NULL,              -- JSON: see store/agents.h
    account         INTEGER NOT NULL REFERENCES accounts,
    suspended       INTEGER NOT NULL DEFAULT 0,
    failure_count   INTEGER NOT NULL DEFAULT 0, -- in a row
    last_failure_at INTEGER,
    last_pulse      INTEGER,
    created_at      INTEGER NOT NULL
) STRICT;

CREATE TABLE clusters (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    department  TEXT,
    description TEXT,
    account     INTEGER NOT NULL REFERENCES accounts,
    created_at  INTEGER NOT NULL
) STRICT;

-- In rowid order; the first member leads.
CREATE TABLE members (
    cluster_id TEXT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    agent_id   TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    UNIQUE (agent_id, cluster_id)
) STRICT;

-- Missions and runs name agents and clusters without a foreign key: history outlives them.
CREATE TABLE missions (
    number          INTEGER PRIMARY KEY,
    id              TEXT NOT NULL UNIQUE,
    agent_id        TEXT NOT NULL,
    cluster_id      TEXT NOT NULL,
    account         INTEGER NOT NULL REFERENCES accounts,
    cluster_account INTEGER NOT NULL REFERENCES accounts,
    trace_id        TEXT NOT NULL,
    root            INTEGER,                    -- its first run, whose outcome is the mission's
    outcome         TEXT,                       -- the root's, here to be indexed
    idempotency_key TEXT UNIQUE,
    request_hash    TEXT,
    created_at      INTEGER NOT NULL,
    options         TEXT NOT NULL               -- JSON: the task's other fields
) STRICT;
CREATE INDEX missions_by_outcome ON missions (outcome);
CREATE INDEX missions_by_agent ON missions (agent_id);
CREATE INDEX missions_by_cluster ON missions (cluster_id);

CREATE TABLE runs (
    id            INTEGER PRIMARY KEY,
    mission       INTEGER NOT NULL REFERENCES missions,
    parent        INTEGER REFERENCES runs,
    parent_call   INTEGER,
    depth         INTEGER NOT NULL,
    agent_id      TEXT NOT NULL,                -- for an ephemeral agent, the name it was given
    agent_name    TEXT NOT NULL,
    ephemeral     INTEGER NOT NULL,
    payer_id      TEXT NOT NULL,                -- the nearest registered agent, itself included
    payer_account INTEGER NOT NULL REFERENCES accounts,
    account       INTEGER NOT NULL REFERENCES accounts,
    provider      TEXT,                         -- fixed by the first call, as is the model
    model         TEXT,
    outcome       TEXT CHECK (outcome IN ('completed', 'failed', 'cancelled', 'budget_exceeded')),
    created_at    INTEGER NOT NULL,
    started_at    INTEGER,
    finished_at   INTEGER,
    profile       TEXT NOT NULL,                -- JSON: the agent as it was; see store/runs.h
    error         TEXT,
    task          TEXT NOT NULL,
    result        TEXT
) STRICT;
CREATE INDEX runs_by_mission ON runs (mission);

-- A row for each unfinished run. It is apart from `runs` so that what changes at every step stays
-- small, however much history there is.
CREATE TABLE live (
    run         INTEGER PRIMARY KEY REFERENCES runs,
    mission     INTEGER NOT NULL,
    parent      INTEGER,
    payer_id    TEXT NOT NULL,
    state       TEXT NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'waiting')),
    waiting_for TEXT,
    due_at      INTEGER,                        -- waiting: when to wake; running: when time is up
    not_before  INTEGER NOT NULL DEFAULT 0,     -- for the next model call
    worked_ms   INTEGER NOT NULL DEFAULT 0,     -- under earlier leases
    worker      TEXT,
    fence       INTEGER NOT NULL DEFAULT 0,
    leased_at   INTEGER,
    append_no   INTEGER NOT NULL DEFAULT 0,     -- the last append under this lease
    answer_from INTEGER NOT NULL DEFAULT 0,     -- where in the journal its answer starts
    strikes     INTEGER NOT NULL DEFAULT 0      -- workers that died under it since its last step
) STRICT;
CREATE INDEX live_by_mission ON live (mission, parent);
CREATE INDEX live_by_payer ON live (payer_id);
CREATE INDEX live_by_worker ON live (worker) WHERE worker IS NOT NULL;
CREATE INDEX live_by_due ON live (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX live_queue ON live (mission, run) WHERE state = 'queued';

CREATE TABLE journal (
    id      INTEGER PRIMARY KEY,
    mission INTEGER NOT NULL,
    run     INTEGER NOT NULL REFERENCES runs,
    seq     INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    record  TEXT NOT NULL,                      -- JSON: see lib/records.h
    UNIQUE (run, seq)
) STRICT;
CREATE INDEX journal_by_mission ON journal (mission);

CREATE TABLE mail (
    id     INTEGER PRIMARY KEY,
    run    INTEGER NOT NULL REFERENCES live ON DELETE CASCADE,
    record TEXT NOT NULL                        -- JSON
) STRICT;
CREATE INDEX mail_by_run ON mail (run);

CREATE TABLE findings (
    mission  INTEGER NOT NULL REFERENCES missions,
    agent_id TEXT NOT NULL,
    topic    TEXT NOT NULL,
    finding  TEXT NOT NULL
) STRICT;
CREATE INDEX findings_by_mission ON findings (mission);

-- See store/budgets.h. Waiting calls are served in id order.
CREATE TABLE holds (
    id            INTEGER PRIMARY KEY,
    run           INTEGER NOT NULL UNIQUE REFERENCES live,
    state         TEXT NOT NULL CHECK (state IN ('waiting', 'reserved', 'spending')),
    price         TEXT,                         -- JSON; NULL if unknown
    input_bound   INTEGER NOT NULL,
    wanted_output INTEGER NOT NULL,
    amount        INTEGER NOT NULL,
    tokens        INTEGER NOT NULL
) STRICT;
CREATE INDEX holds_waiting ON holds (id) WHERE state = 'waiting';

-- A run is queued, running, waiting, or has an outcome. A mission is queued until its first run
-- starts, and waiting only while all its runs are.
CREATE VIEW mission_status (number, status) AS
SELECT number, coalesce(outcome, CASE
    WHEN (SELECT started_at FROM runs WHERE id = root) IS NULL THEN 'queued'
    WHEN EXISTS (SELECT 1 FROM live WHERE mission = number AND state <> 'waiting') THEN 'running'
    ELSE 'waiting' END)
FROM missions;

-- An agent is thinking while a model call of its own is in flight, working while it runs a tool,
-- and active while it has any other unfinished run.
CREATE VIEW agent_status (id, status) AS
SELECT a.id, CASE WHEN a.suspended THEN 'suspended' ELSE (
    SELECT CASE max(CASE WHEN h.state = 'spending' THEN 3 WHEN l.state = 'running' THEN 2 ELSE 1 END)
           WHEN 3 THEN 'thinking' WHEN 2 THEN 'working' WHEN 1 THEN 'active' ELSE 'idle' END
    FROM live l JOIN runs r ON r.id = l.run LEFT JOIN holds h ON h.run = l.run
    WHERE l.payer_id = a.id AND NOT r.ephemeral) END
FROM agents a;
