/* drift.h - whether an agent's latest missions differ from those before. docs/lessons.md has the
 * rule in words. */
#ifndef TP_DRIFT_H
#define TP_DRIFT_H

#include "lib/json.h"

#define DRIFT_RECENT 10
#define DRIFT_LEAST (DRIFT_RECENT + 20)
#define DRIFT_MOST (DRIFT_RECENT + 40)

/* `missions` are newest first: [{failed, cost, tokens, tool_calls, tools[]}], with the cost in
 * micro-dollars. Returns [{measure, tool, before, recent, text}], which is empty for fewer than
 * DRIFT_LEAST. */
json_t *drift_flags(const json_t *missions);

#endif
