/* webp.c - WebP, through libwebp, which scales as it decodes. */
#include <webp/decode.h>
#include <webp/demux.h>

#include "reader/photo/photo.h"

static void take_exif(struct photo *photo, const WebPData *file)
{
    WebPDemuxer *chunks = WebPDemux(file);
    WebPChunkIterator exif;

    if (chunks && WebPDemuxGetChunk(chunks, "EXIF", 1, &exif)) {
        photo_take_exif(photo, exif.chunk.bytes, exif.chunk.size);
        WebPDemuxReleaseChunkIterator(&exif);
    }
    WebPDemuxDelete(chunks);
}

bool decode_webp(const struct document *document, struct photo *photo, struct error *err)
{
    const WebPData file = {(const uint8_t *)document->bytes, document->len};
    WebPDecoderConfig config;

    if (!WebPInitDecoderConfig(&config) ||
        WebPGetFeatures(file.bytes, file.size, &config.input) != VP8_STATUS_OK)
        return photo_damaged("its header is not WebP's", err);
    if (config.input.has_animation)
        return photo_damaged("it is an animation", err);
    if (!photo_measure(photo, (size_t)config.input.width, (size_t)config.input.height, err))
        return false;

    /* A lossless picture, or the transparency of any, may be unpacked whole. */
    if (photo->stored.width * photo->stored.height * RGBA_BYTES > MOST_DECODING_MIB * MIB)
        return photo_needs_too_much(err);

    struct extent to = canvas_fit(photo->stored);
    config.options.use_scaling = 1;
    config.options.scaled_width = (int)to.width;
    config.options.scaled_height = (int)to.height;
    config.output.colorspace = MODE_RGBA;
    if (WebPDecode(file.bytes, file.size, &config) != VP8_STATUS_OK)
        return photo_damaged("its pixels are cut short or garbled", err);

    const WebPRGBABuffer *rows = &config.output.u.RGBA;
    photo->canvas = canvas_new(to, to);
    for (size_t y = 0; y < to.height; y++)
        canvas_pour(&photo->canvas, y, 0, 1, rows->rgba + y * (size_t)rows->stride);
    WebPFreeDecBuffer(&config.output);
    take_exif(photo, &file);
    return true;
}
