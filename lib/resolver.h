/* resolver.h - looks up one host's name without blocking the loop. For one host and one thread. */
#ifndef TP_RESOLVER_H
#define TP_RESOLVER_H

#include "lib/error.h"

enum resolution { RESOLVED, RESOLVING, UNRESOLVED };

/* Ask until it stops RESOLVING. `address` is then numeric and in scope, or err says why not. The
 * call after that starts afresh, and gives the name's next address. `host` must last for good. */
enum resolution resolver_ask(const char *host, const char **address, struct error *err);

#endif
