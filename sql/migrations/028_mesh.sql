-- See store/mesh.h. There is one row.
CREATE TABLE mesh (
    enabled    INTEGER NOT NULL DEFAULT 0,
    discovery  INTEGER NOT NULL DEFAULT 0,
    isolated   INTEGER NOT NULL DEFAULT 0,
    name       TEXT,
    address    TEXT,
    sync_secs  INTEGER NOT NULL DEFAULT 30,
    scan_at    INTEGER NOT NULL DEFAULT 0,
    unheard    TEXT,                            -- why it cannot be advertised
    seq        INTEGER NOT NULL DEFAULT 0,      -- of the latest change to mesh_notes
    overflowed INTEGER NOT NULL DEFAULT 0       -- a note was left out for want of room
) STRICT;
INSERT INTO mesh DEFAULT VALUES;

CREATE TABLE mesh_invitations (
    hash       TEXT PRIMARY KEY,                -- of its secret
    terms      TEXT NOT NULL,                   -- JSON
    expires_at INTEGER NOT NULL,
    used_by    TEXT                             -- a node's id
) STRICT, WITHOUT ROWID;

CREATE TABLE mesh_nonces (nonce TEXT PRIMARY KEY, expires_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX mesh_nonces_by_expiry ON mesh_nonces (expires_at);

-- See store/mesh_nodes.h.
CREATE TABLE mesh_nodes (
    id        TEXT PRIMARY KEY,
    name      TEXT NOT NULL,
    version   TEXT,
    address   TEXT NOT NULL,
    heard     TEXT,                             -- where mDNS last placed it
    by_hand   INTEGER NOT NULL DEFAULT 0,
    last_seen INTEGER NOT NULL,
    key       TEXT,                             -- NULL until it is paired
    terms     TEXT,                             -- JSON, as is the next
    report    TEXT,
    failures  INTEGER NOT NULL DEFAULT 0,       -- in a row
    refused   INTEGER NOT NULL DEFAULT 0,
    error     TEXT,
    due_at    INTEGER NOT NULL DEFAULT 0,
    errand    TEXT,                             -- its latest sync
    logged_at INTEGER NOT NULL DEFAULT 0,       -- when a sync was last in the egress log
    gossips   INTEGER NOT NULL DEFAULT 0,       -- it takes our notes
    have      INTEGER NOT NULL DEFAULT 0,       -- how far we have read its changes
    sent      INTEGER NOT NULL DEFAULT 0        -- and it ours
) STRICT;

-- See store/mesh_reports.h. The missions that other nodes started here.
CREATE TABLE mesh_missions (
    mission INTEGER PRIMARY KEY REFERENCES missions ON DELETE CASCADE,
    node    TEXT NOT NULL
) STRICT;
CREATE INDEX mesh_missions_by_node ON mesh_missions (node);

-- See store/mesh_notes.h.
CREATE TABLE mesh_notes (
    origin    TEXT NOT NULL,                    -- its author's key; '' for this node
    id        TEXT NOT NULL,
    seq       INTEGER NOT NULL UNIQUE,
    via       TEXT,                             -- the node that brought it
    passage   INTEGER REFERENCES passages ON DELETE SET NULL,
    author    TEXT,
    at        INTEGER,
    untrusted INTEGER NOT NULL DEFAULT 0,
    signature TEXT,                             -- this node's own are signed as they are sent
    text      TEXT,                             -- NULL once it is deleted
    PRIMARY KEY (origin, id)
) STRICT;
CREATE INDEX mesh_notes_by_passage ON mesh_notes (passage) WHERE passage IS NOT NULL;

-- However one of this node's notes goes, its text goes at once and a deletion takes its place.
CREATE TRIGGER mesh_note_withdrawn AFTER UPDATE OF passage ON mesh_notes
WHEN new.origin = '' AND new.passage IS NULL AND new.text IS NOT NULL BEGIN
    UPDATE mesh SET seq = max(seq + 1, strftime('%s', 'now') * 1000000);
    UPDATE mesh_notes SET text = NULL, seq = (SELECT seq FROM mesh) WHERE rowid = new.rowid;
END;

-- The authors whose notes are refused, whoever relays them.
CREATE TABLE mesh_shunned (origin TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
