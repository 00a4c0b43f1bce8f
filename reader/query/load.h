/* load.h - copies a table into SQLite. */
#ifndef TP_QUERY_LOAD_H
#define TP_QUERY_LOAD_H

#include "reader/query/exact.h"
#include "reader/query/table.h"

/* Makes a table called `name` of the rows of data, or of `all` rows with their kinds. */
MUST_USE bool table_load(sqlite3 *db, struct exact *exact, const struct table *table,
                         const char *name, bool all, struct error *err);

#endif
