/* scrub.h - takes out of text whatever looks like a secret that someone pasted there.
 *
 * A handler cannot open the stored secrets, so it goes by their shapes: the keys of well-known
 * services, passwords in addresses, and values that are named as secrets. It also knows the
 * engine's own token. Results are in scope. */
#ifndef TP_EXPORT_SCRUB_H
#define TP_EXPORT_SCRUB_H

#include "lib/json.h"

#define SCRUBBED "[secret removed]"

/* Each adds to *found how many it replaced. */
const char *scrub_text(const char *text, int *found);

/* A copy, with every string scrubbed, and those under a name such as "password" replaced whole. */
json_t *scrub_json(const json_t *value, int *found);

/* For a command's word or an address, where no prose is at risk and so less is given the benefit of
 * the doubt. `before` is the word before it, or NULL. Secrets become ${PREFIX_1} and so on. */
const char *scrub_argument(const char *word, const char *before, const char *prefix, int *found);

#endif
