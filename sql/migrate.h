/* migrate.h - brings a database up to this version's schema. PRAGMA user_version counts the
 * migrations done. A released migration is never edited: add another. */
#ifndef TP_MIGRATE_H
#define TP_MIGRATE_H

#include "sql/db.h"

/* How many migrations a database has had, and how many this version has. */
int64_t db_schema(struct db *db);
int64_t db_latest_schema(void);

/* Each migration is a transaction of its own. Another program's database is refused untouched. */
MUST_USE bool db_migrate(struct db *db, struct error *err);

#endif
