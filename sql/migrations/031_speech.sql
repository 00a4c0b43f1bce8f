-- See store/recordings.h.
CREATE TABLE recordings (
    errand TEXT NOT NULL,
    part   INTEGER NOT NULL,
    bytes  BLOB NOT NULL,
    PRIMARY KEY (errand, part)
) STRICT;
CREATE TRIGGER recordings_end AFTER UPDATE OF ended_at ON errands WHEN new.kind = 'transcribe'
BEGIN
    DELETE FROM recordings WHERE errand = new.id;
END;

-- See store/speech_cache.h. The audio is apart, so that noting a use does not write it again.
CREATE TABLE speech_cache (
    id      INTEGER PRIMARY KEY,
    key     TEXT NOT NULL UNIQUE,
    rate    INTEGER NOT NULL,                   -- samples a second
    size    INTEGER NOT NULL,
    used_at INTEGER NOT NULL
) STRICT;
CREATE TABLE speech_audio (
    id    INTEGER PRIMARY KEY,                  -- its row's in speech_cache
    bytes BLOB NOT NULL
) STRICT;
CREATE TRIGGER speech_audio_end AFTER DELETE ON speech_cache
BEGIN
    DELETE FROM speech_audio WHERE id = old.id;
END;

-- See store/speech_bills.h.
CREATE TABLE speech_holds (
    errand   TEXT PRIMARY KEY,
    accounts TEXT NOT NULL,                     -- JSON: ids
    amount   INTEGER NOT NULL,
    piece    INTEGER NOT NULL,                  -- which sentence it is for
    cluster  TEXT NOT NULL
) STRICT, WITHOUT ROWID;
