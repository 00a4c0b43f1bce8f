/* png.c - PNG, through libpng. */
#include <png.h>
#include <string.h>

#include "reader/photo/photo.h"

#define OPAQUE 0xFF
#define ALL_ANCILLARY (-1)
#define ENDS_EARLY "the file ends early"

static void on_error(png_structp png, const char *cause)
{
    photo_damaged(cause, png_get_error_ptr(png));
    png_longjmp(png, 1);
}

static void on_warning(UNUSED png_structp png, UNUSED const char *cause)
{
}

static void on_read(png_structp png, unsigned char *bytes, size_t len)
{
    struct document *rest = png_get_io_ptr(png);

    if (len > rest->len)
        png_error(png, ENDS_EARLY);
    memcpy(bytes, rest->bytes, len);
    rest->bytes += len;
    rest->len -= len;

    /* The library would set aside as much memory as a chunk claims, before reading any of it. */
    if ((png_get_io_state(png) & PNG_IO_CHUNK_HDR) && png_get_uint_32(bytes) > rest->len)
        png_error(png, ENDS_EARLY);
}

/* An interlaced picture comes as several smaller ones, each of which has some of its pixels. */
static void pour_passes(png_structp png, struct canvas *canvas, unsigned char *row)
{
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        size_t first = (size_t)PNG_PASS_START_COL(pass);

        for (size_t y = (size_t)PNG_PASS_START_ROW(pass);
             first < canvas->from.width && y < canvas->from.height;
             y += (size_t)PNG_PASS_ROW_OFFSET(pass)) {
            png_read_row(png, row, NULL);
            canvas_pour(canvas, y, first, (size_t)PNG_PASS_COL_OFFSET(pass), row);
        }
    }
}

static bool pour(png_structp png, png_infop info, struct photo *photo, struct error *err)
{
    unsigned char *exif = NULL;
    png_uint_32 exif_len = 0;

    /* Compressed comments could fill any amount of memory. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, ALL_ANCILLARY);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_read_info(png, info);
    if (!photo_measure(photo, png_get_image_width(png, info), png_get_image_height(png, info), err))
        return false;
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, OPAQUE, PNG_FILLER_AFTER);
    png_read_update_info(png, info);

    unsigned char *row = scope_alloc(png_get_rowbytes(png, info));
    photo->canvas = canvas_new(photo->stored, canvas_fit(photo->stored));
    if (png_get_interlace_type(png, info) == PNG_INTERLACE_ADAM7)
        pour_passes(png, &photo->canvas, row);
    else
        for (size_t y = 0; y < photo->stored.height; y++) {
            png_read_row(png, row, NULL);
            canvas_pour(&photo->canvas, y, 0, 1, row);
        }
    png_read_end(png, info);
    if (png_get_eXIf_1(png, info, &exif_len, &exif))
        photo_take_exif(photo, exif, exif_len);
    return true;
}

bool decode_png(const struct document *document, struct photo *photo, struct error *err)
{
    struct document rest = *document;
    png_structp png =
        must(png_create_read_struct(PNG_LIBPNG_VER_STRING, err, on_error, on_warning));
    png_infop info = must(png_create_info_struct(png));
    volatile bool decoded = false;

    png_set_read_fn(png, &rest, on_read);
    if (setjmp(png_jmpbuf(png)) == 0)
        decoded = pour(png, info, photo, err);
    png_destroy_read_struct(&png, &info, NULL);
    return decoded;
}
