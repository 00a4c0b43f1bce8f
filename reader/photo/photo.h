/* photo.h - what the parts of read_image share. A file for each format wraps its library. */
#ifndef TP_PHOTO_H
#define TP_PHOTO_H

#include "reader/photo/canvas.h"
#include "reader/reader.h"

#define MOST_MEGAPIXELS 250

/* For a format that cannot be decoded a row at a time. */
#define MOST_DECODING_MIB 256

struct photo {
    struct extent stored;
    struct canvas canvas;
    int orientation; /* EXIF's; 0 if it has none */
};

/* Pours the whole picture into photo->canvas. On failure, err says why. */
typedef bool decode_fn(const struct document *document, struct photo *photo, struct error *err);

decode_fn decode_jpeg, decode_png, decode_webp;

/* RGB rows as a JPEG file, in scope. On failure: NULL. */
const char *encode_jpeg(unsigned char *pixels, struct extent extent, int quality, size_t *len,
                        struct error *err);

/* Notes its size, before anything is decoded. False if that is past the limit. */
MUST_USE bool photo_measure(struct photo *photo, size_t width, size_t height, struct error *err);

bool photo_has_exif_mark(const unsigned char *bytes, size_t len);

/* Notes the orientation in EXIF data, with or without its "Exif" mark. */
void photo_take_exif(struct photo *photo, const unsigned char *bytes, size_t len);

/* These set err, and return false. */
bool photo_damaged(const char *cause, struct error *err);
bool photo_needs_too_much(struct error *err);

#endif
