/* mcp.h - the keeper's part in using MCP servers: it tells workers how to reach one, and stores
 * what they learn of it. A worker gets a server as {id, revision, config, secrets, private,
 * protocol}; see the store's mcp_servers.h. */
#ifndef TP_KEEPER_MCP_H
#define TP_KEEPER_MCP_H

#include "keeper/errands.h"
#include "keeper/warrants.h"

/* Adds `server`, and the tool's `definition`. */
warrant_fn mcp_warrant;

extern const struct errand_rules mcp_tools_rules;

/* During a turn: the "mcp_news" message. */
void mcp_take_news(struct keeper *keeper, const json_t *message);

#endif
