/* providers.h - what a provider's PUT and its Test Trace read alike. */
#ifndef TP_HANDLERS_PROVIDERS_H
#define TP_HANDLERS_PROVIDERS_H

#include "fcgi/request.h"

extern const char *const provider_protocols[];

/* Checks the id and the custom headers. */
MUST_USE bool provider_check(struct request *req);

/* {key, headers}, sealed: each only if the body gives it, and null if it is given empty. */
json_t *provider_secrets(struct request *req);

#endif
