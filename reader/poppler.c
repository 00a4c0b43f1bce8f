#include "reader/poppler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"
#include "reader/page.h"

#define MOST_PAGE_BYTES MIB
#define PAGES_LABEL "\nPages:"

enum direction { RIGHTWARDS, DOWNWARDS, LEFTWARDS, UPWARDS, DIRECTIONS };

struct tally {
    size_t meaningless, from_right; /* in bytes of text */
    size_t steps[DIRECTIONS];       /* from one word of a line to the next */
    struct box last;
    bool in_line;
};

static double attribute(const char *tag, const char *name)
{
    const char *at = strstr(tag, name);

    return at ? strtod(at + strlen(name) + strlen("=\""), NULL) : 0;
}

/* Undoes XML's escapes and the ligatures. Leaves out what a font gave no meaning to. */
static const char *word_text(const char *at, struct tally *tally)
{
    static const char *const spellings[][2] = {
        {"&amp;", "&"}, {"&lt;", "<"},   {"&gt;", ">"},     {"&quot;", "\""}, {"&apos;", "'"},
        {"&#39;", "'"}, {"&#34;", "\""}, {"ﬀ", "ff"},       {"ﬁ", "fi"},      {"ﬂ", "fl"},
        {"ﬃ", "ffi"},   {"ﬄ", "ffl"},    {"\xC2\xAD", "-"},
    };
    char *text = text_copy(at, strcspn(at, "<"));
    size_t len = 0;

    while (*at && *at != '<') {
        unsigned char byte = (unsigned char)*at;
        size_t i = byte == '&' || byte >= 0xC0 ? 0 : COUNT(spellings);

        while (i < COUNT(spellings) && !text_starts(at, spellings[i][0]))
            i++;
        tally->meaningless += byte < ' ' || byte == 0xEE || text_starts(at, "\xEF\xBF\xBD");
        tally->from_right += byte >= 0xD7 && byte <= 0xDB ? 2 : 0; /* Hebrew and Arabic */
        if (i < COUNT(spellings)) {
            len = (size_t)(stpcpy(text + len, spellings[i][1]) - text);
            at += strlen(spellings[i][0]);
        } else if (at++, byte >= ' ') {
            text[len++] = (char)byte;
        }
    }
    return text_repair(text, len);
}

static void take_word(const char *tag, struct page *page, struct tally *tally)
{
    struct box box = {attribute(tag, "xMin"), attribute(tag, "yMin"), attribute(tag, "xMax"),
                      attribute(tag, "yMax")};
    double across = box.left - tally->last.left;
    double down = box.top - tally->last.top;

    if (fabs(across) >= fabs(down))
        tally->steps[across < 0 ? LEFTWARDS : RIGHTWARDS] += tally->in_line;
    else
        tally->steps[down < 0 ? UPWARDS : DOWNWARDS] += tally->in_line;
    tally->last = box;
    tally->in_line = true;
    page_add_word(page, box, word_text(strchrnul(tag, '>') + (strchr(tag, '>') != NULL), tally));
}

/* Reads up to the page's end. Poppler's XHTML has a tag on each line, and may not be valid XML. */
static void take_words(FILE *xhtml, struct leaf *leaf, struct page *page, struct tally *tally)
{
    char *line = NULL;
    size_t room = 0;

    while (leaf->missing && page->bytes <= MOST_PAGE_BYTES && !feof(xhtml) && !ferror(xhtml) &&
           getline(&line, &room, xhtml) > 0) {
        const char *tag = line + strspn(line, " ");

        if (text_starts(tag, "<word "))
            take_word(tag, page, tally);
        else if (text_starts(tag, "</line>"))
            tally->in_line = false;
        else if (text_starts(tag, "<page "))
            leaf->area = attribute(tag, "width") * attribute(tag, "height");
        else if (text_starts(tag, "</page>"))
            leaf->missing = false;
    }
    free(line);
}

/* Only poppler can put text that reads from the right in order. */
static const char *plain_text(FILE *pdf, size_t number)
{
    const char *page = strf("%zu", number);
    size_t len = 0;
    const char *text = program_output(
        ARGV("pdftotext", "-f", page, "-l", page, "-nopgbrk", "-enc", "UTF-8", PROGRAM_INPUT, "-"),
        pdf, 0, &len);

    return text ? text_repair(text, len) : "";
}

static void write_leaf(struct poppler *poppler, struct leaf *leaf, struct buf *out)
{
    SCOPE;
    struct page page = {0};
    struct tally tally = {0};
    int turns = RIGHTWARDS;

    take_words(poppler->program.out, leaf, &page, &tally);
    out->full = page.bytes > MOST_PAGE_BYTES;
    if (out->full || tally.meaningless * 5 > page.bytes)
        return;
    if (tally.from_right * 2 > page.bytes) {
        buf_puts(out, plain_text(poppler->pdf, poppler->next));
        return;
    }
    for (int direction = 0; direction < DIRECTIONS; direction++)
        if (tally.steps[direction] > tally.steps[turns])
            turns = direction;
    while (turns-- > 0)
        page_turn_left(&page);
    page_write(&page, out);
}

bool poppler_next(struct poppler *poppler, struct leaf *leaf, struct error *err)
{
    struct buf text = BUF(4 * MOST_PAGE_BYTES);

    *leaf = (struct leaf){.missing = true};
    write_leaf(poppler, leaf, &text);

    bool fits =
        !text.full || fail(err, ERR_TOO_LARGE, "It has too much text on page %zu.", poppler->next);
    leaf->text = buf_finish(&text);
    poppler->next++;
    return fits;
}

/* The title comes first, and may say anything. */
static size_t pages_in(const char *information)
{
    const char *last = NULL;

    for (const char *at = information; (at = strstr(at, PAGES_LABEL)); at++)
        last = at;
    return last ? strtoul(last + strlen(PAGES_LABEL), NULL, 10) : 0;
}

static bool count_pages(struct poppler *poppler, struct error *err)
{
    struct program program;

    if (!program_start(&program, ARGV("pdfinfo", PROGRAM_INPUT), poppler->pdf, 0, err))
        return false;

    const char *information = program_read(&program, NULL);
    const char *complaints = program_complaints(&program);
    int status = program_end(&program);
    if (status == PROGRAM_MISSING)
        return fail(
            err, ERR_UNAVAILABLE,
            "It is a PDF, and poppler is not installed: sudo apt-get install poppler-utils");
    if (status != 0 && (strstr(complaints, "password") || strstr(complaints, "security handler")))
        return fail(err, ERR_INVALID, "It is encrypted. Save a copy without the password.");
    poppler->count = status == 0 && information ? pages_in(information) : 0;
    return poppler->count > 0 ||
           fail(err, ERR_INVALID, "It is damaged or cut short: its pages cannot be read.");
}

bool poppler_open(struct poppler *poppler, FILE *pdf, size_t first, struct error *err)
{
    *poppler = (struct poppler){.pdf = pdf, .next = first};
    if (!count_pages(poppler, err))
        return false;
    if (first > poppler->count)
        return fail(err, ERR_INVALID, "It ends at page %zu.", poppler->count);
    return program_start(&poppler->program,
                         ARGV("pdftotext", "-bbox-layout", "-f", strf("%zu", first), "-enc",
                              "UTF-8", PROGRAM_INPUT, "-"),
                         pdf, 0, err);
}

bool poppler_found_faults(const struct poppler *poppler)
{
    return strstr(program_complaints(&poppler->program), "Error") != NULL;
}

void poppler_close(struct poppler *poppler)
{
    program_stop(&poppler->program);
}
