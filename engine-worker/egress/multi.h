/* multi.h - runs libcurl transfers on the event loop. For egress.c alone. */
#ifndef TP_MULTI_H
#define TP_MULTI_H

#include <curl/curl.h>

#include "lib/base.h"

/* on_finished runs outside libcurl's own callbacks, in a scope. */
MUST_USE bool multi_init(void (*on_finished)(CURL *transfer, CURLcode result));
void multi_free(void);

MUST_USE bool multi_add(CURL *transfer);
void multi_remove(CURL *transfer);

#endif
