/* call_records.h - reads tool calls back out of a journal, for receipts and for checks on results.
 */
#ifndef TP_CALL_RECORDS_H
#define TP_CALL_RECORDS_H

#include "lib/tools.h"
#include "sql/db.h"

/* The built-in tool that this name stood for in the run. NULL for an added one, even if that has a
 * built-in tool's name, or has been deleted since. */
const struct tool *call_built_in(struct db *db, int64_t run, const char *name);

/* The arguments of the call that a run's record at `seq` is about. NULL if they are not JSON. */
json_t *call_arguments(struct db *db, int64_t run, int64_t seq, int64_t call);

/* The files that the tool_result at `seq` handled; see lib/handled.h. A record from before they
 * were kept gives the file that its call named, with no hash. NULL for none. */
const json_t *call_files(struct db *db, int64_t run, int64_t seq, const json_t *result);

#endif
