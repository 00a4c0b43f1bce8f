/* ended_spans.h - the runs, model calls and tool calls that a stretch of the journal ends, for
 * export. What a fork copied is left out, as is a call that was interrupted. */
#ifndef TP_ENDED_SPANS_H
#define TP_ENDED_SPANS_H

#include "sql/db.h"

/* In the meta table: the last journal entry dealt with, which is absent while export is off; and
 * what came of the spans so far. */
#define META_SPANS_AFTER "spans_after"
#define META_SPANS_EXPORTED "spans_exported"
#define META_SPANS_DROPPED "spans_dropped"

/* For the entries with ids in (after, until]:
 *
 *   all     {kind, entry, trace_id, mission, conversation, cluster, private, run, agent_id,
 *           agent_name, start, end}; kind is that of the record which ended it
 *   a run   {parent, outcome, usage, cost}
 *   a model {provider, preset, model, host, max_output, usage, cost, status}
 *   a tool  {tool, failed, refused}
 *
 * None of that is anybody's text. With `content` they also have {input?, output?, error?}. A
 * cluster that has been deleted counts as private. */
json_t *ended_spans(struct db *db, int64_t after, int64_t until, bool content);

void ended_spans_forget_place(struct db *db);

#endif
