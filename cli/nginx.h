/* nginx.h - makes nginx's configuration from the templates in nginx/.
 *
 * There {{name}} is a value, and a line with {{?name}} is kept only if that has one. The private
 * nginx runs in the data folder and reaches the pages and certificates through links, so spaces,
 * quotes and dollars in their paths need no escaping. */
#ifndef TP_NGINX_H
#define TP_NGINX_H

#include "lib/error.h"

/* The folder of pages to serve, in scope. On failure: NULL. */
const char *nginx_pages(struct error *err);

/* Call in the data folder, once the descriptor limit is final. */
MUST_USE bool nginx_configure(struct error *err);

/* The site for the machine's own nginx, in scope. On failure: NULL. */
char *nginx_site(struct error *err);

#endif
