/* brief.h - what a new run is told. The worker makes the prompt from it, and journals that. */
#ifndef TP_BRIEF_H
#define TP_BRIEF_H

#include "sql/store/runs.h"

/* {id, name, role, description, ephemeral, skills[], slot, task, max_turns, now, identity, memory,
 * colleagues[], at_depth_limit, findings, safe_mode, context, history[]}. The slot has no
 * secrets. Only a mission's first run gets the task's `context` and the conversation's `history`.
 */
json_t *brief_for(struct db *db, const struct run *run);

#endif
