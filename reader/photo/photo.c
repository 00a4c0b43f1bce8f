/* photo.c - makes a copy of a large image that a model can be shown: an upright JPEG, with none of
 * the original's metadata. */
#include "reader/photo/photo.h"

#include <libexif/exif-data.h>
#include <string.h>

#include "lib/encoding.h"
#include "lib/image.h"
#include "lib/text.h"

#define EXIF_MARK "Exif\0" /* and a second NUL */
#define BEST_QUALITY 85
#define QUALITY_STEP 20

#define SMALLER_COPY "Make a smaller copy: 2,048 pixels across is enough."

static const struct {
    const char *type;
    decode_fn *decode;
} decoders[] = {
    {"image/jpeg", decode_jpeg}, {"image/png", decode_png}, {"image/webp", decode_webp}};

bool photo_measure(struct photo *photo, size_t width, size_t height, struct error *err)
{
    photo->stored = (struct extent){width, height};
    return (double)width * (double)height <= MOST_MEGAPIXELS * 1e6 ||
           fail(err, ERR_TOO_LARGE,
                "It has %zu by %zu pixels, and the limit is %d megapixels. " SMALLER_COPY, width,
                height, MOST_MEGAPIXELS);
}

bool photo_damaged(const char *cause, struct error *err)
{
    return fail(err, ERR_INVALID, "It is damaged, or of a kind that cannot be decoded: %s.", cause);
}

bool photo_needs_too_much(struct error *err)
{
    return fail(err, ERR_TOO_LARGE,
                "It would take more than %d MiB of memory to decode. " SMALLER_COPY,
                MOST_DECODING_MIB);
}

bool photo_has_exif_mark(const unsigned char *bytes, size_t len)
{
    return len >= sizeof EXIF_MARK && memcmp(bytes, EXIF_MARK, sizeof EXIF_MARK) == 0;
}

void photo_take_exif(struct photo *photo, const unsigned char *bytes, size_t len)
{
    size_t added = photo_has_exif_mark(bytes, len) ? 0 : sizeof EXIF_MARK;
    unsigned char *marked = scope_alloc_raw(added + len + 1);

    memcpy(marked, EXIF_MARK, added);
    memcpy(marked + added, bytes, len);

    ExifData *exif = must(exif_data_new_from_data(marked, (unsigned)(added + len)));
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= sizeof(ExifShort))
        photo->orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif));
    exif_data_unref(exif);
}

static bool decode(const struct document *document, struct photo *photo, struct error *err)
{
    const char *type = image_type(document->bytes, document->len);

    for (size_t i = 0; i < COUNT(decoders); i++)
        if (text_is(type, decoders[i].type))
            return decoders[i].decode(document, photo, err);
    return fail(err, ERR_INVALID,
                "It is over %zu bytes, and only a JPEG, PNG or WebP image is scaled down. Save it "
                "as one of those.",
                MOST_IMAGE_BYTES);
}

const char *read_image(const struct document *document, struct error *err)
{
    struct photo photo = {0};
    struct extent shown;
    const char *bytes = NULL;
    size_t len = SIZE_MAX;

    if (!decode(document, &photo, err))
        return NULL;

    unsigned char *pixels = canvas_upright(&photo.canvas, photo.orientation, &shown);
    for (int quality = BEST_QUALITY; quality > 0 && len > MOST_IMAGE_BYTES; quality -= QUALITY_STEP)
        if (!(bytes = encode_jpeg(pixels, shown, quality, &len, err)))
            return NULL;
    return json_text(OBJECT(KV("width", shown.width), KV("height", shown.height),
                            KV("data", base64_encode(bytes, len))));
}
