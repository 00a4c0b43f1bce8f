-- Where speech and live sessions count against their model's limits; see store/rates.h.
ALTER TABLE speech_holds ADD COLUMN gate TEXT;  -- its name
ALTER TABLE live_sessions ADD COLUMN gate TEXT; -- JSON
