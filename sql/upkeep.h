/* upkeep.h - work on the database as a file. Each is done outside any transaction, and is safe
 * while other programs use the database. */
#ifndef TP_UPKEEP_H
#define TP_UPKEEP_H

#include "sql/db.h"

/* Its size in bytes, and how many of those are in free pages. */
int64_t db_bytes(struct db *db);
int64_t db_free_bytes(struct db *db);

/* A copy as of one commit, for which no writer waits. It is a file with no name, in the working
 * directory if that has room to spare, else in TMPDIR. The caller closes it. On failure: -1. */
MUST_USE int db_snapshot(struct db *db, struct error *err);

/* Whether SQLite finds its pages in order. Reads all of them. */
MUST_USE bool db_check_pages(struct db *db, struct error *err);

/* Empties the write-ahead log, which holds pages as they once were. False if others were in the way
 * for longer than this. */
MUST_USE bool db_empty_log(struct db *db, int patience_ms);

/* Writes the database afresh, with no free pages. Every writer waits meanwhile. It fails with
 * *rewritten set if that was done, but the old pages could not be dropped yet. */
MUST_USE bool db_compact(struct db *db, bool *rewritten, struct error *err);

/* Whether any other process has the data folder's database open. This one must not: the test drops
 * its locks. */
bool db_is_in_use(void);

#endif
