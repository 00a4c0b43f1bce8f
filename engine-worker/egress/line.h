/* line.h - what socket.c needs of a request that only connects. For this folder alone. */
#ifndef TP_LINE_H
#define TP_LINE_H

#include <curl/curl.h>

#include "engine-worker/egress/egress.h"

/* Both are borrowed from the request. The headers hold its secrets. */
CURL *egress_transfer(const struct egress *egress);
const struct curl_slist *egress_headers(const struct egress *egress);

#endif
