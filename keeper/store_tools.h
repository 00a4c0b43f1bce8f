/* store_tools.h - the tools that the keeper carries out, in the transaction that records them. */
#ifndef TP_STORE_TOOLS_H
#define TP_STORE_TOOLS_H

#include "lib/tools.h"
#include "sql/store/runs.h"

/* Gets checked arguments, and returns what the model is told, in scope. On failure: NULL, with
 * nothing changed. Each has a row in store_tools.c. */
typedef const char *store_tool_fn(struct db *db, const struct run *run, const json_t *arguments,
                                  struct error *err);

/* For a tool whose place is TOOL_IN_KEEPER. */
const char *store_tool_perform(struct db *db, const struct run *run, const struct tool *tool,
                               const json_t *arguments, struct error *err);

#endif
