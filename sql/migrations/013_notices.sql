-- Where a secret that is a URL leads: its scheme, host and port, which privacy and the audit need.
ALTER TABLE secrets ADD COLUMN origin TEXT;

-- See store/channels.h.
CREATE TABLE channels (
    id            TEXT PRIMARY KEY,
    name          TEXT NOT NULL,
    kind          TEXT NOT NULL CHECK (kind IN ('discord', 'email', 'webhook')),
    target        TEXT NOT NULL,                -- email addresses, or only a URL's origin
    url           TEXT,                         -- sealed, as is the next
    signing_key   TEXT,
    events        TEXT NOT NULL,                -- JSON
    enabled       INTEGER NOT NULL,
    quiet_secs    INTEGER NOT NULL,
    gathered_at   INTEGER NOT NULL DEFAULT 0,   -- when its notices last became a delivery
    delivered_at  INTEGER,
    last_error    TEXT,
    last_error_at INTEGER
) STRICT;

-- See store/notices.h. A row lasts until it is gathered into a delivery.
CREATE TABLE notices (
    number   INTEGER PRIMARY KEY,
    channel  TEXT NOT NULL REFERENCES channels ON DELETE CASCADE,
    event    TEXT NOT NULL,
    cluster  TEXT,
    private  INTEGER NOT NULL,                  -- when it was raised
    mission  TEXT,
    approval TEXT,
    text     TEXT NOT NULL,
    link     TEXT NOT NULL,
    at       INTEGER NOT NULL
) STRICT;
CREATE INDEX notices_by_channel ON notices (channel);

-- See store/deliveries.h.
CREATE TABLE deliveries (
    id         TEXT PRIMARY KEY,
    channel    TEXT REFERENCES channels ON DELETE CASCADE,
    kind       TEXT NOT NULL,
    recipients TEXT,
    clusters   TEXT NOT NULL,                   -- JSON: those that it tells of
    private    INTEGER NOT NULL,                -- when it was queued
    message    TEXT,                            -- JSON, erased when it ends
    errand     TEXT,
    created_at INTEGER NOT NULL,
    ended_at   INTEGER,
    error      TEXT
) STRICT;
CREATE INDEX deliveries_by_end ON deliveries (ended_at);
