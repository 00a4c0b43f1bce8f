/* query.h - what query_table does. Each answer is text for a model, in scope. */
#ifndef TP_QUERY_H
#define TP_QUERY_H

#include "lib/buf.h"
#include "reader/query/catalog.h"

/* Of rows or of descriptions. Notes come on top, and the whole stays within a tool's result. */
#define MOST_ANSWER_BYTES (16 * KIB)

/* The row in main.c; see query.c. */
read_fn read_query;

/* The tables, with their columns, notes and first rows. Files past the deadline are only named. */
const char *tables_describe(const struct catalog *catalog, int64_t deadline);

/* Runs one SELECT. On failure: NULL. */
const char *tables_select(struct catalog *catalog, const char *sql, int64_t deadline,
                          struct error *err);

/* The rest is in describe.c, for both. */

/* "ledger (ledger.csv): 12 rows". */
const char *table_heading(const struct table *table);

/* A line for each of its notes, and for those of all its columns or of the used ones. */
void table_add_notes(struct buf *out, const struct table *table, bool all_columns);

/* As in CSV, and cut if it is long. NULL is shown as such. */
void add_field(struct buf *out, bool first, const char *text);

#endif
