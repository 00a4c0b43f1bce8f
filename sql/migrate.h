/* migrate.h - brings a database up to this version's schema. PRAGMA user_version counts the
 * migrations done. A released migration is never edited: add another. */
#ifndef TP_MIGRATE_H
#define TP_MIGRATE_H

#include "sql/db.h"

/* Each migration is a transaction of its own. A database from a newer version, or from another
 * program, is refused untouched. */
MUST_USE bool db_migrate(struct db *db, struct error *err);

#endif
