/* recall.h - memory as a run meets it: the recall before its start, and its tools. */
#ifndef TP_RECALL_H
#define TP_RECALL_H

#include "keeper/store_tools.h"

struct memory_reach; /* see the store's passages.h */

/* What a run may search. Its mission's findings are only `for_tool`, since its brief has them. */
struct memory_reach recall_reach(struct db *db, const struct run *run, bool for_tool);

/* For a queued run with no journal. False if it has been set aside to wait for its recall. Else
 * *recalled is what to put in its brief, as hits_told gives it, or NULL. */
MUST_USE bool recall_is_done(struct db *db, const struct run *run, const json_t **recalled);

/* Hands a run the outcome of one of its lookups, and wakes it. */
void recall_answer(struct db *db, const struct run *run, const json_t *lookup,
                   const json_t *outcome);

store_tool_fn remember_note, archive_to_global_vault;

/* For a tool whose row says `searches_memory`: begins the search. On failure nothing is changed. */
MUST_USE bool recall_search(struct db *db, const struct run *run, const struct tool *tool,
                            int64_t call, const json_t *arguments, struct error *err);

#endif
