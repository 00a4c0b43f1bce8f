#include "sql/store/trials.h"

bool mission_is_trial(struct db *db, int64_t number)
{
    return db_int(db,
                  "SELECT json_extract(options, '$." TRIAL_OPTION "') IS NOT NULL FROM missions"
                  " WHERE number = ?",
                  number);
}

json_t *trial_outcome(struct db *db, const char *mission_id)
{
    return db_row(db,
                  "SELECT m.outcome AS status, result, error, iif(m.outcome = 'failed',"
                  " (SELECT max(json_extract(record, '$.refused')) FROM journal WHERE run = root),"
                  " 0) AS \"refused:bool\" FROM missions m JOIN runs r ON r.id = root"
                  " WHERE m.id = ?",
                  mission_id);
}
