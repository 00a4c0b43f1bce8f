/* slug.h - a name cut down to what any id may hold. */
#ifndef TP_SLUG_H
#define TP_SLUG_H

#include "lib/base.h"

/* Its ASCII letters and digits, with one '-' for whatever lay between them, in at most `most`
 * bytes. In scope, and empty if it has none. */
char *slug_of(const char *name, size_t most);

#endif
