#include "reader/photo/canvas.h"

#include <string.h>

#include "lib/arena.h"

#define WHITE 255.0F

/* How one pixel's width is split between a place on the canvas and the next. */
struct share {
    size_t at;
    float here, next;
};

static struct share share_of(size_t index, size_t from, size_t to)
{
    size_t start = index * to, at = start / from, room = (at + 1) * from - start;
    size_t here = room < to ? room : to;

    return (struct share){at, (float)here / (float)from, (float)(to - here) / (float)from};
}

static size_t shrunk(size_t side, size_t longest)
{
    return (size_t)max64(1, (int64_t)((side * MOST_SHOWN_SIDE + longest / 2) / longest));
}

struct extent canvas_fit(struct extent extent)
{
    size_t longest = extent.width > extent.height ? extent.width : extent.height;

    if (longest <= MOST_SHOWN_SIDE)
        return extent;
    return (struct extent){shrunk(extent.width, longest), shrunk(extent.height, longest)};
}

/* A spare row and column take the last pixels' shares of nothing. */
struct canvas canvas_new(struct extent from, struct extent to)
{
    return (struct canvas){from, to,
                           scope_alloc((to.height + 1) * to.width * RGB_BYTES * sizeof(float)),
                           scope_alloc((to.width + 1) * RGB_BYTES * sizeof(float))};
}

void canvas_pour(struct canvas *canvas, size_t y, size_t first, size_t step,
                 const unsigned char *pixels)
{
    size_t len = canvas->to.width * RGB_BYTES;
    struct share down = share_of(y, canvas->from.height, canvas->to.height);
    float *row = canvas->sums + down.at * len;

    memset(canvas->line, 0, len * sizeof *canvas->line);
    for (size_t x = first; x < canvas->from.width; x += step, pixels += RGBA_BYTES) {
        struct share across = share_of(x, canvas->from.width, canvas->to.width);
        float *sum = canvas->line + across.at * RGB_BYTES;
        float opacity = (float)pixels[RGB_BYTES] / WHITE;

        for (size_t colour = 0; colour < RGB_BYTES; colour++) {
            float value = WHITE + ((float)pixels[colour] - WHITE) * opacity;

            sum[colour] += value * across.here;
            sum[RGB_BYTES + colour] += value * across.next;
        }
    }
    for (size_t i = 0; i < len; i++) {
        row[i] += canvas->line[i] * down.here;
        row[len + i] += canvas->line[i] * down.next;
    }
}

unsigned char *canvas_upright(const struct canvas *canvas, int orientation, struct extent *extent)
{
    /* What is done to the stored picture: it is mirrored, and then its rows become columns. */
    static const struct turn {
        bool mirrors_across, mirrors_down, transposes;
    } turns[] = {
        [2] = {true},
        [3] = {true, true},
        [4] = {false, true},
        [5] = {false, false, true},
        [6] = {false, true, true},
        [7] = {true, true, true},
        [8] = {true, false, true},
    };
    struct turn turn = turns[(size_t)orientation < COUNT(turns) ? orientation : 0];
    size_t width = canvas->to.width, height = canvas->to.height;
    unsigned char *pixels = scope_alloc_raw(width * height * RGB_BYTES);
    const float *sum = canvas->sums;

    *extent = turn.transposes ? (struct extent){height, width} : canvas->to;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            size_t across = turn.mirrors_across ? width - 1 - x : x;
            size_t down = turn.mirrors_down ? height - 1 - y : y;
            size_t at = turn.transposes ? across * height + down : down * width + across;

            for (size_t colour = 0; colour < RGB_BYTES; colour++, sum++)
                pixels[at * RGB_BYTES + colour] =
                    (unsigned char)(*sum < WHITE ? *sum + 0.5F : WHITE);
        }
    return pixels;
}
