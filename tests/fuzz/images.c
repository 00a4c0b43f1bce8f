/* The target for the reader's smaller copy of an image. */
#include <arpa/inet.h>
#include <string.h>
#include <zlib.h>

#include "lib/image.h"
#include "reader/photo/photo.h"
#include "tests/fuzz/target.h"

#define PNG_SIGNATURE_BYTES 8

/* A PNG's checksums would stop every change. A chunk is a length, a name, data and a checksum. */
static void mend_checksums(unsigned char *png, size_t len)
{
    uint32_t word;

    for (size_t at = PNG_SIGNATURE_BYTES; len - at >= 3 * sizeof word;) {
        memcpy(&word, png + at, sizeof word);

        size_t data = ntohl(word);
        if (data > len - at - 3 * sizeof word)
            return;
        word = htonl((uint32_t)crc32_z(0, png + at + sizeof word, sizeof word + data));
        memcpy(png + at + 2 * sizeof word + data, &word, sizeof word);
        at += 3 * sizeof word + data;
    }
}

void fuzz_image(const char *bytes, size_t len)
{
    struct error err = {0};
    char *file = memcpy(scope_alloc_raw(len), bytes, len);

    if (text_is(image_type(file, len), "image/png"))
        mend_checksums((unsigned char *)file, len);

    const char *text = read_image(&(struct document){file, len}, &err);
    if (!text) {
        check_refusal(&err);
        return;
    }

    const json_t *copy = json_read(text);
    int64_t width = json_int(copy, "width"), height = json_int(copy, "height");
    HOLDS(min64(width, height) > 0 && max64(width, height) <= MOST_SHOWN_SIDE);
    HOLDS(image_from_base64(json_str(copy, "data"), &err));
}
