/* gate.h - no tool starts unless the rules, as they stand now, let it. */
#ifndef TP_GATE_H
#define TP_GATE_H

#include "sql/store/runs.h"

/* Journals what a tool_start intent comes to: a refusal, a question for a person, the start
 * of its hooks, or its own. A tool that only changes the store is carried out there and then. */
void gate_tool(struct db *db, const struct run *run, const json_t *intent);

#endif
