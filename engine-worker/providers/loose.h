/* loose.h - reads JSON that is valid, but that jansson refuses. */
#ifndef TP_LOOSE_H
#define TP_LOOSE_H

#include "lib/json.h"

/* As json_read, but half a surrogate pair and \u0000 become U+FFFD, and a number too large to hold
 * becomes a string of its digits. */
json_t *loose_read(const char *text);

/* The same, but as json_parse. */
json_t *loose_parse(const char *text, struct error *err);

#endif
