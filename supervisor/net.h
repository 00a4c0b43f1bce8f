/* net.h - questions about ports. Strings returned are in scope. */
#ifndef TP_NET_H
#define TP_NET_H

#include "lib/error.h"

/* Where HTTP or HTTPS is served, as nginx's listen directive wants it. */
char *net_listen_address(bool tls);

/* The engine's address for a client on this machine, from BIND_ADDRESS and PORT. */
char *net_engine_url(void);

/* The same for HTTPS, or NULL if that is off. */
char *net_tls_url(void);

/* Whether the engine could listen where the settings say. On failure err says what to change. */
MUST_USE bool net_check_port(struct error *err);

/* Whether a URL's host is this machine, and nothing holds its port. */
bool net_is_vacant(const char *url);

/* Whether something accepts connections at a URL's host and port. */
bool net_answers(const char *url);

/* Whether a URL is a way of writing `engine_url`, which may be NULL: the same scheme and port, and
 * a name or address of this machine that the engine listens on. No name is looked up, and a name
 * may lead elsewhere too, so connect to the host of `engine_url`. */
bool net_means_engine(const char *url, const char *engine_url);

/* Whether a URL is `base`, which may be NULL, or a path below it. */
bool net_is_under(const char *url, const char *base);

#endif
