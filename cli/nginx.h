/* nginx.h - writes the private nginx's configuration from its template.
 *
 * No path is ever pasted into it: nginx runs in the data folder and reaches the pages through a
 * link, so spaces, quotes and dollars in folder names need no escaping. */
#ifndef TP_NGINX_H
#define TP_NGINX_H

#include "lib/error.h"
#include "lib/layout.h"

#define NGINX_CONFIG LAYOUT_RUN "/nginx.conf"

/* Appears once nginx holds the port. */
#define NGINX_PID LAYOUT_RUN "/nginx.pid"

/* The folder of pages to serve, in scope. On failure: NULL. */
const char *nginx_pages(struct error *err);

/* Call in the data folder, once the descriptor limit is final. */
MUST_USE bool nginx_configure(struct error *err);

#endif
