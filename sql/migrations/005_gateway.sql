-- The missions that answer a call to the OpenAI gateway, and the form that the caller asked for.
CREATE TABLE gateway_calls (
    mission     INTEGER PRIMARY KEY REFERENCES missions,
    streamed    INTEGER NOT NULL,
    usage_chunk INTEGER NOT NULL                -- stream_options.include_usage
) STRICT;
