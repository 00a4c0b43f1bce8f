/* hidden.h - a server's sealed values: opened for it, and blanked out of what it says. */
#ifndef TP_MCP_HIDDEN_H
#define TP_MCP_HIDDEN_H

#include "lib/json.h"

/* Its "env" or "headers" as {name: value}, with secrets filled in; in scope. On failure: NULL. */
json_t *hidden_open(const json_t *server, const char *member, struct error *err);

/* Text without any of its values. */
const char *hidden_in_error(const json_t *server, const char *text);

/* A copy of a result without them, bar variables that are plainly no secret: blanking out a
 * folder's path, or a word like "production", would spoil the results that it happens to be in. */
json_t *hidden_in_result(const json_t *server, const json_t *result);

#endif
