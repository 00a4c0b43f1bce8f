/* spans.h - the journal as a trace: a span for each run, and inside it one for each model call and
 * tool. Open spans are remembered only while somebody watches. */
#ifndef TP_SPANS_H
#define TP_SPANS_H

#include "keeper/keeper.h"

/* Publishes trace:span and trace:span_update for an entry from journal_tail. */
void spans_note(struct keeper *keeper, const json_t *entry);
void spans_forget(void);

/* Sixteen hex digits, in scope. */
const char *span_id(int64_t entry_id);
const char *span_id_of_run(int64_t run);

/* The members of telemetry:metrics, from the latest tool spans. */
json_t *spans_tool_latency(void);

#endif
