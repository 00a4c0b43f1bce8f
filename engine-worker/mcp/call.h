/* call.h - the performer of MCP tools: one tools/call, and its result as a model can take it. */
#ifndef TP_MCP_CALL_H
#define TP_MCP_CALL_H

#include "engine-worker/tools/act.h"

extern const struct performer mcp_performer;

#endif
