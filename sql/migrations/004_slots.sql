ALTER TABLE presets ADD COLUMN wire TEXT;
ALTER TABLE presets ADD COLUMN self_hosted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE presets ADD COLUMN concurrency INTEGER;
ALTER TABLE presets ADD COLUMN address_setting TEXT; -- if it is unset, base_url is empty

-- What is known of models by name, loaded again from files at every start. See store/catalog.h.
CREATE TABLE catalog (
    pattern TEXT NOT NULL,
    preset  TEXT,                               -- NULL: at any provider
    facts   TEXT NOT NULL                       -- JSON
) STRICT;

ALTER TABLE holds ADD COLUMN extra_output INTEGER NOT NULL DEFAULT 0;

-- See store/slots.h.
ALTER TABLE live ADD COLUMN pins TEXT NOT NULL DEFAULT '{}';
ALTER TABLE runs ADD COLUMN slot INTEGER;       -- of the latest call, as provider and model now are
ALTER TABLE runs ADD COLUMN notices TEXT NOT NULL DEFAULT '[]';
UPDATE live SET pins = coalesce((
    SELECT json_object('1', json_object('provider', provider, 'model_id', model))
    FROM runs WHERE id = run AND model IS NOT NULL), '{}');
UPDATE runs SET profile = json_set(json_remove(profile, '$.slot', '$.own_slot'),
    '$.first_slot', 1, '$.slots', json_array(json_extract(profile, '$.slot')),
    '$.own', json_object('first_slot', 1, 'slots', json_array(json(coalesce(
        json_extract(profile, '$.own_slot'), json_extract(profile, '$.slot'))))))
WHERE outcome IS NULL;

-- What came with a task and is too bulky for its mission's row. The journal has it afterwards.
CREATE TABLE enclosures (
    run      INTEGER PRIMARY KEY REFERENCES live ON DELETE CASCADE,
    contents TEXT NOT NULL                      -- JSON: see store/missions.h
) STRICT;

-- The next three: see store/rates.h.
CREATE TABLE rate_used (
    gate     TEXT NOT NULL,
    span     INTEGER NOT NULL,                  -- a minute or a day
    ends_at  INTEGER NOT NULL,                  -- when these stop counting
    requests INTEGER NOT NULL,
    tokens   INTEGER NOT NULL,
    PRIMARY KEY (gate, span, ends_at)
) STRICT, WITHOUT ROWID;

CREATE TABLE rate_taken (
    run    INTEGER NOT NULL REFERENCES live ON DELETE CASCADE,
    gate   TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    PRIMARY KEY (run, gate)
) STRICT, WITHOUT ROWID;
CREATE INDEX rate_taken_by_gate ON rate_taken (gate);

CREATE TABLE rate_queue (
    id     INTEGER PRIMARY KEY,
    run    INTEGER NOT NULL UNIQUE REFERENCES live ON DELETE CASCADE,
    gate   TEXT NOT NULL,                       -- the one that it stands at
    gates  TEXT NOT NULL,                       -- JSON: all that it must pass
    tokens INTEGER NOT NULL,
    why    TEXT NOT NULL,
    spent  INTEGER NOT NULL                     -- it knew that the day was used up, and chose to wait
) STRICT;
CREATE INDEX rate_queue_by_gate ON rate_queue (gate);
