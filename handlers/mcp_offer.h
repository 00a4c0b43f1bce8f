/* mcp_offer.h - the tools that our MCP server offers. None may decide an approval or change a rule.
 *
 * Each is a route with no path of its own, for router_perform: `body` declares its arguments, and
 * its method is GET if it only reads. The table ends with a NULL name. */
#ifndef TP_MCP_OFFER_H
#define TP_MCP_OFFER_H

#include "fcgi/route.h"

extern const struct route mcp_offer[];

#define MCP_INSTRUCTIONS                                                                           \
    "Tadpole OS runs teams of agents. Choose one with list_agents, give it a task with "           \
    "start_mission, then call get_mission every few seconds until `ended` is true. Only a person " \
    "can answer an approval, in the dashboard."

#endif
