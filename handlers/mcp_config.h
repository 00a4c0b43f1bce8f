/* mcp_config.h - reads the `mcpServers` JSON that other programs keep, as people paste or save it.
 */
#ifndef TP_MCP_CONFIG_H
#define TP_MCP_CONFIG_H

#include "sql/db.h"

/* The servers in a file, each as mcp_server_put takes it: with its values sealed.
 * On failure: NULL, and err names the server and the member at fault. */
json_t *mcp_config_read(struct db *db, const char *bytes, size_t len, struct error *err);

#endif
