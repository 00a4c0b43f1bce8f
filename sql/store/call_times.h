/* call_times.h - how long real model and tool calls took, read off the end of the journal.
 *
 * Nothing is written for this. A model call's times are those that its worker measured. A tool's
 * runs from its tool_start, which is stored only once any approval has been given, to its
 * tool_result. Left out are delegations, whose time is that of other runs; calls that were refused
 * or interrupted; and any that began before the records read. A failed call is counted in
 * `failures` and gives no sample, so that quick refusals do not flatter a provider. */
#ifndef TP_CALL_TIMES_H
#define TP_CALL_TIMES_H

#include "sql/db.h"

#define CALL_TIMES_RECORDS 5000

/* For calls that ended at `since` or later: {since, truncated, calls}. If the records read do not
 * reach back that far, it is truncated, and `since` says how far they do. Each of `calls` is a
 * judged summary (lib/latency.h, lib/benchmarks.h) with {test_id, name, category, measure, subject,
 * provider, failures}. */
json_t *call_times(struct db *db, int64_t since);

#endif
