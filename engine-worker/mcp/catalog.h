/* catalog.h - turns the tools that a server lists into rows for the store's toolbox.h. */
#ifndef TP_MCP_CATALOG_H
#define TP_MCP_CATALOG_H

#include "lib/json.h"

/* Each is named mcp_SERVER_TOOL. One whose name must be cut, or would be another's, ends in a hash
 * of its own name, so that a policy stays with its tool whatever the order of the list. */
json_t *catalog_rows(const char *server_id, const json_t *listed);

/* {name: text}: the arguments that a row's definition wants repeated in headers. */
json_t *catalog_mirrored(const json_t *definition, const json_t *arguments);

#endif
