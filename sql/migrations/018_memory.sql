-- See store/passages.h.
CREATE TABLE memory_scopes (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    kind    TEXT NOT NULL,
    owner   TEXT NOT NULL,                      -- '' for the global scope
    origin  TEXT NOT NULL,                      -- a cluster, or ''
    given   INTEGER NOT NULL,                   -- to an agent, from no cluster of its own
    sealed  INTEGER NOT NULL DEFAULT 0,         -- the origin was private when it was deleted
    retired INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX memory_scopes_open ON memory_scopes (kind, owner, origin, given)
    WHERE NOT retired;
CREATE INDEX memory_scopes_retired ON memory_scopes (id) WHERE retired;

-- `home` is a private cluster that the agent has joined since it was given the text.
CREATE VIEW open_scopes AS
SELECT s.id, kind, owner, coalesce(home.id, origin) AS origin,
    coalesce(home.private, c.private, sealed) AS private
FROM memory_scopes s LEFT JOIN clusters c ON c.id = origin
LEFT JOIN clusters home ON home.id = iif(given AND NOT coalesce(c.private, sealed),
    (SELECT j.id FROM members JOIN clusters j ON j.id = cluster_id
     WHERE agent_id = owner AND j.private ORDER BY j.rowid), NULL)
WHERE NOT retired;

CREATE TRIGGER cluster_forgets BEFORE DELETE ON clusters BEGIN
    UPDATE memory_scopes SET sealed = old.private,
        retired = retired OR (kind = 'cluster' AND owner = old.id) WHERE origin = old.id;
END;
CREATE TRIGGER agent_forgets BEFORE DELETE ON agents BEGIN
    UPDATE memory_scopes SET retired = 1 WHERE kind = 'agent' AND owner = old.id AND NOT retired;
END;

CREATE TABLE passages (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    scope      INTEGER NOT NULL REFERENCES memory_scopes,
    space      INTEGER NOT NULL DEFAULT 0,      -- of its vector
    hash       INTEGER NOT NULL,
    document   INTEGER,
    untrusted  INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    mission    TEXT,
    file       TEXT,
    place      TEXT,
    text       TEXT NOT NULL
) STRICT;
CREATE INDEX passages_space ON passages (scope, space);
CREATE INDEX passages_notes ON passages (scope, hash) WHERE document IS NULL;
CREATE INDEX passages_document ON passages (document, hash) WHERE document IS NOT NULL;
-- Spares a keyword search a page of text for each match.
CREATE INDEX passages_scope ON passages (id, scope);

CREATE VIRTUAL TABLE passage_words USING fts5 (
    text, content = passages, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO passage_words (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
    INSERT INTO passage_words (passage_words, rowid, text) VALUES ('delete', old.id, old.text);
END;

-- A new vector always has a higher id, so a searcher reads only those that it lacks.
CREATE TABLE vectors (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    passage INTEGER NOT NULL UNIQUE REFERENCES passages ON DELETE CASCADE,
    scope   INTEGER NOT NULL,
    space   INTEGER NOT NULL,
    floats  BLOB NOT NULL                       -- float32, of length 1
) STRICT;
