/* greeting.h - finds out which era of MCP a server speaks, and opens the conversation in it.
 *
 *   server/discover --> names our version --------------------------------> current era
 *          '--> anything else, or silence --> initialize --> initialized --> legacy era
 *
 * Silence may only be a slow start, so a late answer to the first is still taken. Nothing here
 * sends anything: it makes the messages, and reads the answers. */
#ifndef TP_MCP_GREETING_H
#define TP_MCP_GREETING_H

#include "lib/json.h"

/* A request, or a notification if id is 0, as this version of the protocol has it. */
json_t *mcp_compose(const char *protocol, int64_t id, const char *method, const json_t *params);

json_t *greeting_initialize(int64_t id);

/* Whether an answer to server/discover shows that the server speaks MCP_CURRENT. */
bool greeting_finds_current(const json_t *answer);

/* The version that an answer to initialize chose, for ever; NULL if we do not speak it. */
const char *greeting_legacy_version(const char *chosen);

/* Our answer to a server's own request. */
json_t *mcp_reply_to(const json_t *request);

#endif
