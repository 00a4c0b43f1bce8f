#include "sql/store/gateway.h"

#include "sql/acting.h"

#define MODEL                                                                                      \
    "SELECT id, 'model' AS object, created_at / 1000 AS created, 'tadpole' AS owned_by, name"      \
    " FROM agents a"

void gateway_call_add(struct db *db, const char *id, bool streamed, bool usage_chunk)
{
    db_exec(db, "INSERT INTO gateway_calls SELECT number, ?, ? FROM missions WHERE id = ?",
            streamed, usage_chunk, id);
}

json_t *gateway_call_get(struct db *db, const char *id)
{
    return db_row(db,
                  "SELECT number, id, agent_id, created_at / 1000 AS created,"
                  " streamed AS \"streamed:bool\", usage_chunk AS \"usage_chunk:bool\","
                  " outcome IS NOT NULL AS \"ended:bool\""
                  " FROM missions JOIN gateway_calls ON mission = number WHERE id = ?",
                  id);
}

json_t *gateway_call_outcome(struct db *db, int64_t number)
{
    return db_row(db,
                  "SELECT m.outcome AS status, result, error, input_tokens, output_tokens,"
                  " (SELECT json_extract(record, '$.cut_off') FROM journal WHERE run = root"
                  "  AND json_extract(record, '$.kind') = 'model_reply' ORDER BY seq DESC)"
                  "  AS \"cut_off:bool\""
                  " FROM missions m JOIN runs r ON r.id = root JOIN accounts a ON a.id = m.account"
                  " WHERE number = ?",
                  number);
}

/* The order of the join matters: unfinished missions are few, and past calls are many. */
json_t *gateway_calls_open(struct db *db)
{
    return db_column(db, "SELECT id FROM missions CROSS JOIN gateway_calls ON mission = number"
                         " WHERE outcome IS NULL");
}

json_t *gateway_models(struct db *db)
{
    return db_rows(db, MODEL " WHERE NOT suspended AND " AGENT_IN_REACH("a.id") " ORDER BY rowid");
}

json_t *gateway_model(struct db *db, const char *agent_id)
{
    return db_row(db, MODEL " WHERE id = ?", agent_id);
}
