/* counters.h - what this keeper has done since it started, for /metrics.
 *
 * They are in memory, so a turn writes nothing for them; Prometheus expects a restart to reset
 * them. Only what commits is counted. */
#ifndef TP_KEEPER_COUNTERS_H
#define TP_KEEPER_COUNTERS_H

#include "lib/json.h"

/* During a transaction: a model_reply or model_error with its cost, and a worker's death. */
void counters_note_call(const char *provider, const char *model, const json_t *record);
void counters_note_death(void);

/* After each transaction, and after each turn. */
void counters_settle(bool committed);
void counters_note_turn(int64_t ms);

/* {started_at, commits, failed_commits, busy_ms, workers_died, bounds_ms[], models: [{provider,
 * model, calls, errors, input, output, cost, ms, buckets[]}]}. A bucket counts the calls that took
 * no longer than its bound, and longer than the one before. */
json_t *counters_report(void);

#endif
