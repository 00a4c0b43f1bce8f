#include "reader/scans.h"

#include <stdlib.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "reader/program.h"

#define POINTS_AN_INCH 72.0
#define FULL_PIXELS "3300" /* along the longer side: 300 to the inch on a letter */
#define GLANCE_PIXELS "400"
#define WHITE 0xF0
#define MOST_LANGUAGES 4
#define LEAST_CONFIDENCE 55
#define MOST_FIELDS 16

/* The columns of "pdfimages -list". An inline image has one field fewer, so some are counted from
 * the end. */
enum { IMAGE_PAGE = 0, IMAGE_WIDTH = 3, IMAGE_HEIGHT, IMAGE_PPI_FROM_END = 4, IMAGE_FIELDS = 15 };

/* The columns of Tesseract's TSV, and its levels. */
enum { LEVEL, LEFT = 6, TOP, WIDTH, HEIGHT, CONFIDENCE, WORD, TSV_FIELDS };
#define LEVEL_LINE "4"

static size_t split(char *line, const char *separators, const char **fields)
{
    size_t count = 0;
    char *rest = NULL;

    for (char *field = strtok_r(line, separators, &rest); field && count < MOST_FIELDS;
         field = strtok_r(NULL, separators, &rest))
        fields[count++] = field;
    return count;
}

static double number_of(const char *field)
{
    return strtod(field, NULL);
}

double *scans_areas(const struct scans *scans, size_t count)
{
    double *areas = scope_alloc(count * sizeof *areas);
    char *rest = program_output(ARGV("pdfimages", "-list", PROGRAM_INPUT), scans->pdf, 0, NULL);

    while (rest) {
        const char *fields[MOST_FIELDS];
        size_t found = split(strsep(&rest, "\n"), " ", fields);
        int64_t page = 0;

        if (found < IMAGE_FIELDS || !text_to_int(fields[IMAGE_PAGE], &page) || page < 1 ||
            (size_t)page > count)
            continue;

        const char **ppi = fields + found - IMAGE_PPI_FROM_END;
        areas[page - 1] += number_of(fields[IMAGE_WIDTH]) * number_of(fields[IMAGE_HEIGHT]) *
                           POINTS_AN_INCH * POINTS_AN_INCH /
                           (number_of(ppi[0]) * number_of(ppi[1]) + 1);
    }
    return areas;
}

/* Rounded up, since a program that is given 0 has no limit. */
static unsigned secs_left(const struct scans *scans)
{
    return (unsigned)(max64(scans->deadline - clock_steady(), 0) / SECOND) + 1;
}

/* As a PGM file. On failure: NULL. */
static const char *render(const struct scans *scans, size_t number, const char *pixels, size_t *len)
{
    const char *page = strf("%zu", number);

    return program_output(
        ARGV("pdftoppm", "-f", page, "-l", page, "-gray", "-scale-to", pixels, PROGRAM_INPUT),
        scans->pdf, secs_left(scans), len);
}

static bool is_blank(const struct scans *scans, size_t number)
{
    SCOPE;
    size_t len = 0;
    const char *image = render(scans, number, GLANCE_PIXELS, &len);
    const char *at = image ? strstr(image, "\n255\n") : NULL;

    if (!at)
        return false;
    for (at += strlen("\n255\n"); at < image + len; at++)
        if ((unsigned char)*at < WHITE)
            return false;
    return true;
}

/* Each language slows it down, so with many installed it keeps to English. */
static const char *languages(const struct scans *scans)
{
    char *rest = program_output(ARGV("tesseract", "--list-langs"), scans->pdf, 0, NULL);
    json_t *names = json_array();

    while (rest) {
        const char *name = strsep(&rest, "\n");
        if (*name && !strchr(name, ' ') && !text_is(name, "osd"))
            PUSH(names, name);
    }
    if (json_array_size(names) == 0)
        return NULL;
    return json_array_size(names) > MOST_LANGUAGES ? "eng" : json_join(names, "+");
}

/* Words take their line's height, since their own depends on their letters. */
static bool take_words(char *tsv, struct page *page)
{
    struct box line = {0};
    double confidence = 0;
    double words = 0;

    (void)strsep(&tsv, "\n");
    while (tsv) {
        const char *fields[MOST_FIELDS];
        size_t found = split(strsep(&tsv, "\n"), "\t", fields);

        if (found < WORD)
            continue;

        double left = number_of(fields[LEFT]);
        double top = number_of(fields[TOP]);
        if (text_is(fields[LEVEL], LEVEL_LINE)) {
            line = (struct box){.top = top, .bottom = top + number_of(fields[HEIGHT])};
            page_end_line(page);
        } else if (found == TSV_FIELDS && !text_blank(fields[WORD])) {
            page_add_word(
                page, (struct box){left, line.top, left + number_of(fields[WIDTH]), line.bottom},
                fields[WORD]);
            confidence += number_of(fields[CONFIDENCE]);
            words++;
        }
    }
    return words > 0 && confidence >= LEAST_CONFIDENCE * words;
}

static enum scan recognise(const struct scans *scans, size_t number, struct buf *out)
{
    SCOPE;
    struct error ignored;
    struct page page = {.sizes_unsure = true};
    size_t len = 0;
    const char *image = render(scans, number, FULL_PIXELS, &len);
    FILE *file = image ? program_file(image, len, &ignored) : NULL;

    if (!file)
        return SCAN_DAMAGED;

    const char *tsv = program_output(
        ARGV("tesseract", "stdin", "stdout", "-l", scans->languages, "--dpi", "300", "tsv"), file,
        secs_left(scans), &len);
    (void)fclose(file);
    if (!tsv || !take_words(text_repair(tsv, len), &page))
        return SCAN_ILLEGIBLE;
    page_write(&page, out);
    return SCAN_READ;
}

enum scan scans_read(struct scans *scans, size_t number, bool has_picture, struct buf *out)
{
    if (!has_picture && clock_steady() < scans->deadline && is_blank(scans, number))
        return SCAN_BLANK;
    if (!scans->asked)
        scans->languages = languages(scans);
    scans->asked = true;
    if (!scans->languages)
        return SCAN_NO_TESSERACT;

    enum scan scan =
        clock_steady() < scans->deadline ? recognise(scans, number, out) : SCAN_NO_TIME;
    return scan != SCAN_READ && clock_steady() >= scans->deadline ? SCAN_NO_TIME : scan;
}
