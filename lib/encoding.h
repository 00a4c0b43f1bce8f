/* encoding.h - bytes as text: base64 with padding, and lower-case hex. Results are in scope. */
#ifndef TP_ENCODING_H
#define TP_ENCODING_H

#include <stdbool.h>
#include <stddef.h>

#include "lib/base.h"

char *base64_encode(const void *bytes, size_t len);

/* Aligned for any type, and followed by a NUL. NULL for NULL, or what is not base64. */
void *base64_decode(const char *encoded, size_t *len);

/* The time that these take tells nothing of the bytes. Decoding takes either case, and is false
 * for NULL or anything but exactly `len` bytes. */
char *hex_encode(const void *bytes, size_t len);
MUST_USE bool hex_decode(const char *hex, void *out, size_t len);

#endif
