/* table.h - query_table. tadpole-reader does the work (reader/query/), in a sandbox that may read
 * the workspace and write nothing. */
#ifndef TP_TOOL_TABLE_H
#define TP_TOOL_TABLE_H

#include "engine-worker/tools/act.h"

extern const struct performer table_performer;

#endif
