#include "reader/scans.h"

#include <stdlib.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "reader/program.h"
#include "reader/tesseract.h"

#define POINTS_AN_INCH 72.0
#define FULL_PIXELS "3300" /* along the longer side: 300 to the inch on a letter */
#define GLANCE_PIXELS "400"
#define WHITE 0xF0

/* The columns of "pdfimages -list". An inline image has one field fewer, so some are counted from
 * the end. */
enum { IMAGE_PAGE = 0, IMAGE_WIDTH = 3, IMAGE_HEIGHT, IMAGE_PPI_FROM_END = 4, IMAGE_FIELDS = 15 };

static double number_of(const char *field)
{
    return strtod(field, NULL);
}

static void measure(struct scans *scans, size_t first)
{
    SCOPE;
    size_t last = first + SCANS_MEASURED - 1;
    char *rest = program_output(ARGV("pdfimages", "-list", "-f", strf("%zu", first), "-l",
                                     strf("%zu", last), PROGRAM_INPUT),
                                scans->pdf, 0, NULL);

    scans->first_measured = first;
    memset(scans->areas, 0, sizeof scans->areas);
    while (rest) {
        const char *fields[PROGRAM_FIELDS];
        size_t found = program_fields(strsep(&rest, "\n"), " ", fields);
        int64_t page = 0;

        if (found < IMAGE_FIELDS || !text_to_int(fields[IMAGE_PAGE], &page) ||
            (size_t)page < first || (size_t)page > last)
            continue;

        const char **ppi = fields + found - IMAGE_PPI_FROM_END;
        scans->areas[(size_t)page - first] +=
            number_of(fields[IMAGE_WIDTH]) * number_of(fields[IMAGE_HEIGHT]) * POINTS_AN_INCH *
            POINTS_AN_INCH / (number_of(ppi[0]) * number_of(ppi[1]) + 1);
    }
}

double scans_area(struct scans *scans, size_t number)
{
    if (!scans->first_measured || number - scans->first_measured >= SCANS_MEASURED)
        measure(scans, number);
    return scans->areas[number - scans->first_measured];
}

/* On failure it has no pixels. */
static struct picture render(const struct scans *scans, size_t number, const char *pixels)
{
    const char *page = strf("%zu", number);
    size_t len = 0;
    char *pgm = program_output(
        ARGV("pdftoppm", "-f", page, "-l", page, "-gray", "-scale-to", pixels, PROGRAM_INPUT),
        scans->pdf, scans->deadline, &len);

    if (!text_starts(pgm, "P5\n"))
        return (struct picture){0};

    char *at = pgm + strlen("P5\n");
    size_t width = strtoul(at, &at, 10);
    size_t height = strtoul(at, &at, 10);
    bool whole = width > 0 && height > 0 && width <= len / height;
    return (struct picture){whole ? pgm + len - width * height : NULL, width, height};
}

static bool is_blank(const struct scans *scans, size_t number)
{
    SCOPE;
    struct picture picture = render(scans, number, GLANCE_PIXELS);

    for (size_t i = 0; picture.pixels && i < picture.width * picture.height; i++)
        if ((unsigned char)picture.pixels[i] < WHITE)
            return false;
    return picture.pixels != NULL;
}

static enum scan recognise(const struct scans *scans, size_t number, struct buf *out)
{
    SCOPE;
    struct page page = {.sizes_unsure = true};
    struct picture picture = render(scans, number, FULL_PIXELS);

    if (!picture.pixels)
        return SCAN_DAMAGED;
    if (!tesseract_read(picture, scans->languages, scans->deadline, &page))
        return SCAN_ILLEGIBLE;
    page_write(&page, out);
    return SCAN_READ;
}

enum scan scans_read(struct scans *scans, size_t number, struct buf *out)
{
    if (clock_steady() < scans->deadline && is_blank(scans, number))
        return SCAN_BLANK;
    if (!scans->asked)
        scans->languages = tesseract_languages(scans->pdf);
    scans->asked = true;
    if (!scans->languages)
        return SCAN_NO_TESSERACT;

    enum scan scan =
        clock_steady() < scans->deadline ? recognise(scans, number, out) : SCAN_NO_TIME;
    return scan != SCAN_READ && clock_steady() >= scans->deadline ? SCAN_NO_TIME : scan;
}
