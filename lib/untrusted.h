/* untrusted.h - marks text that strangers wrote, so that a model can tell it from its orders. */
#ifndef TP_UNTRUSTED_H
#define TP_UNTRUSTED_H

#include <stdbool.h>

/* A warning, then the text between two tags, in scope. The tags' name holds a hash of the text, so
 * the text cannot hold the one that ends it. */
const char *untrusted_wrap(const char *text);

/* Whether some part of the text was so wrapped. */
bool untrusted_is_in(const char *text);

#endif
