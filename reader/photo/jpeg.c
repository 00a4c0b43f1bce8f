/* jpeg.c - JPEG, through libjpeg-turbo. */
#include <limits.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/photo/photo.h"

/* These need <stdio.h> first, and in this order. */
#include <jpeglib.h>

#include <jerror.h>

#define EXIF_SEGMENT (JPEG_APP0 + 1)
#define LENGTH_BYTES 2
#define EIGHTHS 8

/* The library reports an error only by a call that must not return. */
struct trap {
    struct jpeg_error_mgr manager; /* first, so that its address is the trap's */
    jmp_buf out;
    struct error *err;
};

static void on_error(j_common_ptr jpeg)
{
    struct trap *trap = (struct trap *)jpeg->err;
    char cause[JMSG_LENGTH_MAX];

    trap->manager.format_message(jpeg, cause);
    if (trap->manager.msg_code == JERR_NO_BACKING_STORE)
        photo_needs_too_much(trap->err);
    else
        photo_damaged(cause, trap->err);
    longjmp(trap->out, 1);
}

/* Cameras' files often draw harmless warnings, as for a missing end mark. But where the pixels run
 * out, the rest would be shown grey. */
static void on_message(j_common_ptr jpeg, UNUSED int level)
{
    if (jpeg->err->msg_code == JWRN_HIT_MARKER)
        on_error(jpeg);
}

static struct jpeg_error_mgr *trap_set(struct trap *trap, struct error *err)
{
    (void)jpeg_std_error(&trap->manager);
    trap->manager.error_exit = on_error;
    trap->manager.emit_message = on_message;
    trap->err = err;
    return &trap->manager;
}

/* Takes the first that holds EXIF data, and skips the rest. The library's own list of segments
 * takes time by the square of their number. A segment's length counts itself. */
static boolean on_segment(j_decompress_ptr jpeg)
{
    const unsigned char *at = jpeg->src->next_input_byte;
    size_t left = jpeg->src->bytes_in_buffer;
    size_t len = left < LENGTH_BYTES ? SIZE_MAX : (size_t)at[0] << CHAR_BIT | at[1];

    if (len < LENGTH_BYTES || len > left)
        ERREXIT(jpeg, JERR_BAD_LENGTH);
    if (jpeg->client_data && photo_has_exif_mark(at + LENGTH_BYTES, len - LENGTH_BYTES)) {
        photo_take_exif(jpeg->client_data, at + LENGTH_BYTES, len - LENGTH_BYTES);
        jpeg->client_data = NULL;
    }
    jpeg->src->next_input_byte += len;
    jpeg->src->bytes_in_buffer -= len;
    return TRUE;
}

/* As Adobe's programs store it: each value is the light that its ink leaves. */
static void ink_to_rgba(unsigned char *pixel, size_t count)
{
    for (; count > 0; count--, pixel += RGBA_BYTES) {
        for (size_t colour = 0; colour < RGB_BYTES; colour++)
            pixel[colour] = (unsigned char)(pixel[colour] * pixel[RGB_BYTES] / MAXJSAMPLE);
        pixel[RGB_BYTES] = MAXJSAMPLE;
    }
}

static bool pour(j_decompress_ptr jpeg, const struct document *document, struct photo *photo,
                 struct error *err)
{
    jpeg_create_decompress(jpeg);
    jpeg->mem->max_memory_to_use = (long)(MOST_DECODING_MIB * MIB);
    jpeg_mem_src(jpeg, (const unsigned char *)document->bytes, document->len);
    jpeg->client_data = photo;
    jpeg_set_marker_processor(jpeg, EXIF_SEGMENT, on_segment);
    (void)jpeg_read_header(jpeg, TRUE);
    if (!photo_measure(photo, jpeg->image_width, jpeg->image_height, err))
        return false;

    /* The library does most of the scaling, at far less cost. */
    struct extent to = canvas_fit(photo->stored);
    bool is_ink = jpeg->out_color_space == JCS_CMYK;
    jpeg->out_color_space = is_ink ? JCS_CMYK : JCS_EXT_RGBA;
    jpeg->scale_denom = EIGHTHS;
    jpeg->scale_num = 0;
    do {
        jpeg->scale_num++;
        jpeg_calc_output_dimensions(jpeg);
    } while (jpeg->output_width < to.width || jpeg->output_height < to.height);
    (void)jpeg_start_decompress(jpeg);

    unsigned char *row = scope_alloc((size_t)jpeg->output_width * RGBA_BYTES);
    photo->canvas = canvas_new((struct extent){jpeg->output_width, jpeg->output_height}, to);
    for (size_t y = 0; y < jpeg->output_height; y++) {
        (void)jpeg_read_scanlines(jpeg, &row, 1); /* from memory, it never has to wait */
        if (is_ink)
            ink_to_rgba(row, jpeg->output_width);
        canvas_pour(&photo->canvas, y, 0, 1, row);
    }
    return true;
}

/* What a jump must not lose is in scope, not on the stack. */
bool decode_jpeg(const struct document *document, struct photo *photo, struct error *err)
{
    struct jpeg_decompress_struct *jpeg = scope_alloc(sizeof *jpeg);
    struct trap trap;
    volatile bool decoded = false;

    jpeg->err = trap_set(&trap, err);
    if (setjmp(trap.out) == 0)
        decoded = pour(jpeg, document, photo, err);
    jpeg_destroy_decompress(jpeg);
    return decoded;
}

struct encoding {
    struct jpeg_compress_struct jpeg;
    unsigned char *bytes;
    unsigned long len;
};

static void encode(struct encoding *out, unsigned char *pixels, struct extent extent, int quality)
{
    j_compress_ptr jpeg = &out->jpeg;

    jpeg_create_compress(jpeg);
    jpeg_mem_dest(jpeg, &out->bytes, &out->len);
    jpeg->image_width = (JDIMENSION)extent.width;
    jpeg->image_height = (JDIMENSION)extent.height;
    jpeg->input_components = RGB_BYTES;
    jpeg->in_color_space = JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    for (size_t y = 0; y < extent.height; y++, pixels += extent.width * RGB_BYTES)
        (void)jpeg_write_scanlines(jpeg, &pixels, 1);
    jpeg_finish_compress(jpeg);
}

const char *encode_jpeg(unsigned char *pixels, struct extent extent, int quality, size_t *len,
                        struct error *err)
{
    struct encoding *out = scope_alloc(sizeof *out);
    struct trap trap;

    /* After an error, out->bytes may point to a buffer that the library has outgrown and freed. */
    out->jpeg.err = trap_set(&trap, err);
    if (setjmp(trap.out) != 0) {
        jpeg_destroy_compress(&out->jpeg);
        return NULL;
    }
    encode(out, pixels, extent, quality);
    jpeg_destroy_compress(&out->jpeg);

    const char *bytes = memcpy(scope_alloc_raw(out->len), out->bytes, out->len);
    *len = out->len;
    free(out->bytes);
    return bytes;
}
