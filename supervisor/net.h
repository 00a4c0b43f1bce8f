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

/* Whether two URLs name one port of one machine. All this machine's own names and addresses count
 * as one. No name is looked up, since its owner could give the next asker another answer. */
bool net_same_place(const char *url, const char *other);

#endif
