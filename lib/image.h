/* image.h - the pictures that models can be shown. In JSON one is {media_type, data}, in base64. */
#ifndef TP_IMAGE_H
#define TP_IMAGE_H

#include "lib/json.h"

/* In base64 this is 5 MB, the most that every provider takes. */
#define MOST_IMAGE_BYTES ((size_t)3750000)

/* The media type that these first bytes show: PNG, JPEG, GIF or WebP. Otherwise NULL. */
const char *image_type(const char *bytes, size_t len);

/* An image from a file's bytes, or from base64 with or without a "data:" URL round it. The type is
 * taken from the bytes, since providers refuse a wrong label. On failure: NULL. */
json_t *image_from_bytes(const char *bytes, size_t len, struct error *err);
json_t *image_from_base64(const char *text, struct error *err);

#endif
