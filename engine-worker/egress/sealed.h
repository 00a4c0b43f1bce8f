/* sealed.h - opens named secrets at the moment of use. `secrets` is {NAME: sealed}, as the store's
 * secrets_gather makes it, or NULL. Results are in scope. Only on the loop's thread. */
#ifndef TP_SEALED_H
#define TP_SEALED_H

#include "lib/json.h"

/* Text with each ${NAME} that `secrets` has replaced by its value. On failure: NULL. */
const char *sealed_fill(const char *text, const json_t *secrets, struct error *err);

/* Shorter secrets are not blanked out: they would be found in ordinary words. */
#define SHORTEST_SECRET 6

/* Text with one value blanked out. */
const char *sealed_blank(const char *text, const char *value);

#endif
