/* tool_stats.h - each tool's totals, kept as its calls end.
 *
 * A call counts if it started, so a refused one does not. Its time runs from its tool_start, which
 * is stored only once any approval has been given, to its tool_result. */
#ifndef TP_TOOL_STATS_H
#define TP_TOOL_STATS_H

#include "sql/db.h"

/* Counts a tool_result that is about to join a run's journal. It reads only the current turn. */
void tool_stats_note(struct db *db, int64_t run, const json_t *result, int64_t at);

/* {invocations, success_count, failure_count, avg_latency_ms}; all 0 for a tool never called. */
json_t *tool_stats_of(struct db *db, const char *name);

#endif
