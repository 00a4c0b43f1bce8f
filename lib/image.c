#include "lib/image.h"

#include <sodium.h>
#include <string.h>

#include "lib/encoding.h"
#include "lib/text.h"

#define SHORTEST_IMAGE 16

const char *image_type(const char *bytes, size_t len)
{
    if (len < SHORTEST_IMAGE)
        return NULL;
    if (memcmp(bytes, "\x89PNG\r\n\x1a\n", 8) == 0)
        return "image/png";
    if (memcmp(bytes, "\xff\xd8\xff", 3) == 0)
        return "image/jpeg";
    if (memcmp(bytes, "GIF87a", 6) == 0 || memcmp(bytes, "GIF89a", 6) == 0)
        return "image/gif";
    if (memcmp(bytes, "RIFF", 4) == 0 && memcmp(bytes + 8, "WEBP", 4) == 0)
        return "image/webp";
    return NULL;
}

json_t *image_from_bytes(const char *bytes, size_t len, struct error *err)
{
    const char *type = image_type(bytes, len);

    if (!type) {
        fail(err, ERR_INVALID, "It is not a PNG, JPEG, GIF or WebP image.");
        return NULL;
    }
    if (len > MOST_IMAGE_BYTES) {
        fail(err, ERR_TOO_LARGE,
             "The image has %zu bytes, and a model can be shown at most %zu. Make a smaller copy: "
             "2,048 pixels across is enough.",
             len, MOST_IMAGE_BYTES);
        return NULL;
    }
    return OBJECT(KV("media_type", type), KV("data", base64_encode(bytes, len)));
}

json_t *image_from_base64(const char *text, struct error *err)
{
    const char *comma = text_starts(text, "data:") ? strchr(text, ',') : NULL;
    const char *data = comma ? comma + 1 : text;
    size_t len = strlen(data);
    unsigned char *bytes = scope_alloc(len + 1);

    if (sodium_base642bin(bytes, len, data, len, " \r\n=", &len, NULL,
                          sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0)
        return image_from_bytes((const char *)bytes, len, err);
    fail(err, ERR_INVALID,
         "An image must be given as base64 or a data: URL. No address is fetched.");
    return NULL;
}
