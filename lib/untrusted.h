/* untrusted.h - marks text that strangers wrote, so that a model can tell it from its orders. */
#ifndef TP_UNTRUSTED_H
#define TP_UNTRUSTED_H

/* A warning, then the text between two tags, in scope. The tags' name holds a hash of the text, so
 * the text cannot hold the one that ends it. */
const char *untrusted_wrap(const char *text);

#endif
