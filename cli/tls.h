/* tls.h - looks at TLS_CERT and TLS_KEY, so that a fault is explained before nginx meets it. */
#ifndef TP_TLS_H
#define TP_TLS_H

#include "lib/error.h"

/* Whether both can be read, and belong together. True if TLS is off. */
MUST_USE bool tls_check(struct error *err);

struct certificate {
    int64_t seconds_left; /* negative once it has expired */
    bool names_host;
};

/* Reads TLS_CERT alone. `host` may be NULL, which any certificate names. */
MUST_USE bool tls_examine(const char *host, struct certificate *found, struct error *err);

#endif
