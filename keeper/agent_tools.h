/* agent_tools.h - the keeper's tools by which an agent looks after itself and its colleagues. */
#ifndef TP_AGENT_TOOLS_H
#define TP_AGENT_TOOLS_H

#include "keeper/store_tools.h"

store_tool_fn update_working_memory, get_agent_metrics, query_financial_logs;

#endif
