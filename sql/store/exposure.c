#include "sql/store/exposure.h"

void mission_expose(struct db *db, int64_t number)
{
    db_exec(db, "INSERT OR IGNORE INTO exposed VALUES (?)", number);
}

bool mission_is_exposed(struct db *db, int64_t number)
{
    return db_int(db,
                  "SELECT 1 FROM missions me CROSS JOIN missions m CROSS JOIN exposed"
                  " ON mission = m.number WHERE me.number = ?1 AND (m.number = ?1"
                  " OR m.id = me.conversation OR m.conversation = me.conversation)",
                  number);
}
