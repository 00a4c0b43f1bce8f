#include "reader/tesseract.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/json.h"
#include "lib/text.h"
#include "reader/program.h"

#define MOST_LANGUAGES 4
#define LEAST_CONFIDENCE 55
#define TURN_LABEL "Rotate: "
#define RIGHT_ANGLE 90

/* The columns of its TSV, and the level of a line. */
enum { LEVEL, LEFT = 6, TOP, WIDTH, HEIGHT, CONFIDENCE, WORD, TSV_FIELDS };
#define LEVEL_LINE "4"

struct word {
    struct box box;
    const char *text;
    size_t line;
};

struct reading {
    struct word *words;
    size_t count, sideways;
    double confidence;
};

/* Each language slows it down, so with many installed it keeps to English. */
const char *tesseract_languages(FILE *input)
{
    char *rest = program_output(ARGV("tesseract", "--list-langs"), input, 0, NULL);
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

/* What it prints; "" if it fails. */
static char *run(const char *const *argv, struct picture picture, int64_t deadline)
{
    struct error ignored;
    const char *head = strf("P5\n%zu %zu\n255\n", picture.width, picture.height);
    size_t len = strlen(head) + picture.width * picture.height;
    char *pgm = scope_alloc_raw(len);

    memcpy(stpcpy(pgm, head), picture.pixels, picture.width * picture.height);

    FILE *file = program_file(pgm, len, &ignored);
    const char *output = file ? program_output(argv, file, deadline, &len) : NULL;
    if (file)
        (void)fclose(file);
    return output ? text_repair(output, len) : text_copy("", 0);
}

static struct reading reading_of(char *tsv)
{
    struct buf words = BUF(SIZE_MAX / 2);
    struct reading reading = {0};
    size_t line = 0;

    (void)strsep(&tsv, "\n");
    while (tsv) {
        const char *fields[PROGRAM_FIELDS];
        size_t found = program_fields(strsep(&tsv, "\n"), "\t", fields);

        line += found > 0 && text_is(fields[LEVEL], LEVEL_LINE);
        if (found != TSV_FIELDS || text_blank(fields[WORD]))
            continue;

        double left = strtod(fields[LEFT], NULL);
        double top = strtod(fields[TOP], NULL);
        double width = strtod(fields[WIDTH], NULL);
        double height = strtod(fields[HEIGHT], NULL);
        struct word word = {{left, top, left + width, top + height}, fields[WORD], line};
        buf_add(&words, &word, sizeof word);
        reading.count++;
        reading.sideways += height > 1.5 * width;
        reading.confidence += strtod(fields[CONFIDENCE], NULL);
    }
    reading.words = (void *)buf_finish(&words);
    return reading;
}

/* Paper seldom goes through a scanner straight. */
static void level(struct reading reading)
{
    double rise = 0;
    double span = 1;

    for (size_t i = 1; i < reading.count; i++) {
        struct box box = reading.words[i].box;
        struct box before = reading.words[i - 1].box;

        if (reading.words[i].line != reading.words[i - 1].line)
            continue;
        rise += box.top + box.bottom - before.top - before.bottom;
        span += fabs(box.left + box.right - before.left - before.right);
    }
    for (size_t i = 0; i < reading.count; i++) {
        struct box *box = &reading.words[i].box;
        double across = rise / span * box->top;
        double down = rise / span * (box->left + box->right) / 2;

        *box = (struct box){box->left + across, box->top - down, box->right + across,
                            box->bottom - down};
    }
}

/* What it makes of a bullet. */
static bool is_bullet(const struct word *word, struct box line)
{
    return strstr(" e ¢ « ° © ® ", strf(" %s ", word->text)) &&
           word[1].box.left - word->box.right > box_height(line) * 0.4;
}

/* Words take their line's height, since their own depends on their letters. */
static bool take_words(struct picture picture, const char *languages, int64_t deadline,
                       struct page *page)
{
    struct reading reading =
        reading_of(run(ARGV("tesseract", "stdin", "stdout", "-l", languages, "--dpi", "300", "tsv"),
                       picture, deadline));
    const struct word *words = reading.words;

    if (reading.sideways * 2 >= reading.count ||
        reading.confidence < LEAST_CONFIDENCE * (double)reading.count)
        return false;
    level(reading);
    for (size_t first = 0, end = 0; first < reading.count; first = end) {
        struct box line = words[first].box;

        for (; end < reading.count && words[end].line == words[first].line; end++)
            line = box_union(line, words[end].box);
        for (size_t i = first; i < end; i++)
            page_add_word(
                page, (struct box){words[i].box.left, line.top, words[i].box.right, line.bottom},
                i == first && i + 1 < end && is_bullet(&words[i], line) ? "•" : words[i].text);
    }
    return true;
}

static struct picture turned_clockwise(struct picture picture)
{
    char *pixels = scope_alloc_raw(picture.width * picture.height);

    for (size_t y = 0; y < picture.height; y++)
        for (size_t x = 0; x < picture.width; x++)
            pixels[x * picture.height + picture.height - 1 - y] =
                picture.pixels[y * picture.width + x];
    return (struct picture){pixels, picture.height, picture.width};
}

bool tesseract_read(struct picture picture, const char *languages, int64_t deadline,
                    struct page *page)
{
    if (take_words(picture, languages, deadline, page))
        return true;

    const char *advice = strstr(
        run(ARGV("tesseract", "stdin", "stdout", "--dpi", "300", "--psm", "0"), picture, deadline),
        TURN_LABEL);
    long turns = advice ? strtol(advice + strlen(TURN_LABEL), NULL, 10) / RIGHT_ANGLE % 4 : 0;
    for (long i = 0; i < turns; i++)
        picture = turned_clockwise(picture);
    return turns > 0 && take_words(picture, languages, deadline, page);
}
