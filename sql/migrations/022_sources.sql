-- See store/sources.h.
CREATE TABLE sources (
    number       INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE DEFAULT ('src-' || lower(hex(randomblob(8)))),
    scope        TEXT NOT NULL,
    owner        TEXT NOT NULL,                 -- '' for the global scope
    type         TEXT NOT NULL,
    uri          TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    removed      INTEGER NOT NULL DEFAULT 0,
    checked_at   INTEGER NOT NULL DEFAULT 0,    -- when a sync last began or ended; 0: one is wanted
    retry        INTEGER NOT NULL DEFAULT 0,    -- that one should try failed files again
    errand       TEXT,
    inode        TEXT,                          -- of the folder, when it last held something
    last_sync_at INTEGER,
    error        TEXT
) STRICT;
CREATE UNIQUE INDEX sources_by_owner ON sources (scope, owner, type, uri) WHERE NOT removed;
CREATE INDEX sources_by_check ON sources (checked_at);
CREATE INDEX sources_by_errand ON sources (errand);

CREATE TRIGGER agent_drops_sources AFTER DELETE ON agents BEGIN
    UPDATE sources SET removed = 1, checked_at = 0
    WHERE scope = 'agent' AND owner = old.id AND NOT removed;
END;
CREATE TRIGGER cluster_drops_sources AFTER DELETE ON clusters BEGIN
    UPDATE sources SET removed = 1, checked_at = 0
    WHERE scope = 'cluster' AND owner = old.id AND NOT removed;
END;

INSERT OR IGNORE INTO sources (scope, owner, type, uri, created_at)
SELECT 'agent', a.id, c.value ->> 'type', c.value ->> 'uri', unixepoch() * 1000
FROM agents a,
    json_each(json_insert(coalesce(config -> '$.slots', '[]'), '$[#]', json(config))) holder,
    json_each(holder.value, '$.connector_configs') c;

-- See store/source_files.h. A file's id is its passages' `document`.
CREATE TABLE source_files (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    source   INTEGER NOT NULL REFERENCES sources,
    path     TEXT NOT NULL,
    seen     INTEGER NOT NULL,                  -- the last round that listed it
    size     INTEGER NOT NULL DEFAULT 0,
    device   INTEGER,
    inode    INTEGER,
    mark     TEXT,                              -- its size and times, as listed
    hash     TEXT,
    blocked  INTEGER NOT NULL DEFAULT 0,        -- what lies beneath it could not be listed
    stage    TEXT CHECK (stage IN ('reading', 'waiting')),
    state    TEXT CHECK (state IN ('indexed', 'partial', 'failed', 'skipped')),
    detail   TEXT,
    read_at  INTEGER,
    edition  INTEGER NOT NULL DEFAULT 0,
    passages INTEGER NOT NULL DEFAULT 0,        -- of that edition
    prune    INTEGER NOT NULL DEFAULT 0,        -- those of earlier ones are to be deleted
    UNIQUE (source, path)
) STRICT;
CREATE INDEX source_files_by_round ON source_files (source, seen);
CREATE INDEX source_files_to_read ON source_files (source, stage) WHERE stage IS NOT NULL;
CREATE INDEX source_files_new ON source_files (source, inode) WHERE state IS NULL;
CREATE INDEX source_files_to_prune ON source_files (source) WHERE prune;
CREATE INDEX source_files_blocked ON source_files (source) WHERE blocked;

CREATE TABLE file_passages (
    passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    file    INTEGER NOT NULL,
    edition INTEGER NOT NULL                    -- the latest that has this text
) STRICT;
CREATE INDEX file_passages_by_edition ON file_passages (file, edition);
