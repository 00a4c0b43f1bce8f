/* audit.h - the signed head of the audit log, as handlers get it. */
#ifndef TP_HANDLERS_AUDIT_H
#define TP_HANDLERS_AUDIT_H

#include "lib/json.h"

/* NULL if it is missing or unreadable. Call it before the request's first query, so that the
 * request sees every entry that the head covers. */
json_t *audit_current_head(void);

/* The key that the head should be signed by. Never NULL. */
const char *audit_trusted_key(void);

#endif
