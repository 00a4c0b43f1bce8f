/* canvas.h - a picture being scaled down. Rows are poured in as they are decoded, in any order, so
 * the whole of the large picture is never held. Each pixel is the mean of the area that it covers.
 * All its memory is in scope. */
#ifndef TP_CANVAS_H
#define TP_CANVAS_H

#include "lib/base.h"

#define MOST_SHOWN_SIDE 2048

#define RGB_BYTES 3
#define RGBA_BYTES 4

struct extent {
    size_t width, height;
};

struct canvas {
    struct extent from, to;
    float *sums, *line;
};

/* The same shape, with no side over MOST_SHOWN_SIDE. It is never larger. */
struct extent canvas_fit(struct extent extent);

/* Neither side of `to` is longer than in `from`, or 0. */
struct canvas canvas_new(struct extent from, struct extent to);

/* Takes RGBA pixels of row y: column `first`, and every `step`th after it. What is transparent
 * counts as white. */
void canvas_pour(struct canvas *canvas, size_t y, size_t first, size_t step,
                 const unsigned char *pixels);

/* Its RGB rows, turned as an EXIF orientation of 1 to 8 says. */
unsigned char *canvas_upright(const struct canvas *canvas, int orientation, struct extent *extent);

#endif
