/* pdf.c - a PDF's pages; see reader.h. Poppler says where each word is, and page.h lays them out.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "reader/program.h"
#include "reader/reader.h"
#include "reader/scans.h"

#define MOST_PAGES 5000
#define MOST_PAGE_BYTES MIB
#define MOST_NAMED_BYTES 300
#define HEAD_BYTES KIB

/* A scan often bears a little real text, such as a page number or the scanner's stamp. */
#define STAMP_BYTES 150
#define SCAN_SHARE 0.5

struct leaf {
    const char *text;
    double area;
    bool plainly; /* it is sideways or reads from the right, which only poppler can put in order */
};

struct pdf {
    FILE *file;
    struct leaf leaves[MOST_PAGES];
    size_t first, count; /* the first page that is wanted, from 1 */
    bool damaged;
};

/* In bytes of text. */
struct oddities {
    size_t turned, meaningless;
};

static double attribute(const char *tag, const char *name)
{
    const char *at = strstr(tag, name);

    return at ? strtod(at + strlen(name) + strlen("=\""), NULL) : 0;
}

/* Undoes XML's escapes and the ligatures. Leaves out what a font gave no meaning to. */
static const char *word_text(const char *at, struct oddities *odd)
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
        odd->meaningless += byte < ' ' || byte == 0xEE || text_starts(at, "\xEF\xBF\xBD");
        odd->turned += byte >= 0xD7 && byte <= 0xDB ? 2 : 0; /* Hebrew and Arabic */
        if (i < COUNT(spellings)) {
            len = (size_t)(stpcpy(text + len, spellings[i][1]) - text);
            at += strlen(spellings[i][0]);
        } else if (at++, byte >= ' ') {
            text[len++] = (char)byte;
        }
    }
    return text_repair(text, len);
}

static void take_word(const char *tag, struct page *page, struct oddities *odd)
{
    struct box box = {attribute(tag, "xMin"), attribute(tag, "yMin"), attribute(tag, "xMax"),
                      attribute(tag, "yMax")};
    const char *text = word_text(strchrnul(tag, '>') + (strchr(tag, '>') != NULL), odd);

    if (strlen(text) > 4 && box_height(box) > 1.2 * (box.right - box.left))
        odd->turned += 2 * strlen(text);
    page_add_word(page, box, text);
}

/* Reads up to the page's end. Poppler's XHTML has a tag on each line, and may not be valid XML. */
static void take_page(FILE *xhtml, struct leaf *leaf, struct buf *out)
{
    SCOPE;
    struct page page = {0};
    struct oddities odd = {0};
    char *line = NULL;
    size_t room = 0;

    while (!out->full && !feof(xhtml) && !ferror(xhtml) && getline(&line, &room, xhtml) > 0) {
        const char *tag = line + strspn(line, " ");

        if (text_starts(tag, "</page>"))
            break;
        if (text_starts(tag, "<word "))
            take_word(tag, &page, &odd);
        out->full = page.bytes > MOST_PAGE_BYTES;
    }
    free(line);
    if (odd.meaningless * 5 > page.bytes)
        return;
    leaf->plainly = odd.turned * 2 > page.bytes;
    page_write(&page, out);
}

static bool take_pages(FILE *xhtml, struct pdf *pdf, struct error *err)
{
    char *line = NULL;
    size_t room = 0;
    size_t bytes = 0;
    bool fits = true;

    while (fits && !feof(xhtml) && !ferror(xhtml) && getline(&line, &room, xhtml) > 0) {
        if (!text_starts(line, "  <page "))
            continue;
        if (pdf->count == MOST_PAGES) {
            fits = fail(err, ERR_TOO_LARGE, "It has more than %d pages.", MOST_PAGES);
            break;
        }
        struct leaf *leaf = &pdf->leaves[pdf->count++];
        struct buf text = BUF(MOST_CONTENTS_MIB * MIB - bytes);

        leaf->area = attribute(line, "width") * attribute(line, "height");
        take_page(xhtml, leaf, &text);
        fits = !text.full ||
               fail(err, ERR_TOO_LARGE, "It has too much text, by page %zu.", pdf->count);
        bytes += text.len;
        leaf->text = buf_finish(&text);
    }
    free(line);
    return fits;
}

static bool take_text(struct pdf *pdf, struct error *err)
{
    struct program poppler;
    const char *complaints = "";

    if (!program_start(&poppler,
                       ARGV("pdftotext", "-bbox-layout", "-enc", "UTF-8", PROGRAM_INPUT, "-"),
                       pdf->file, 0, err))
        return false;

    bool fits = take_pages(poppler.out, pdf, err);
    int status = program_end(&poppler, &complaints);
    if (!fits)
        return false;
    if (status == PROGRAM_MISSING)
        return fail(
            err, ERR_UNAVAILABLE,
            "It is a PDF, and poppler is not installed: sudo apt-get install poppler-utils");
    if (status != 0 && (strstr(complaints, "password") || strstr(complaints, "security handler")))
        return fail(err, ERR_INVALID, "It is encrypted. Save a copy without the password.");
    pdf->damaged = strstr(complaints, "Error") != NULL;
    return (status == 0 && pdf->count > 0) ||
           fail(err, ERR_INVALID, "It is damaged or cut short: its pages cannot be read.");
}

static const char *plain_text(const struct pdf *pdf, size_t number)
{
    const char *page = strf("%zu", number);
    size_t len = 0;
    const char *text = program_output(
        ARGV("pdftotext", "-f", page, "-l", page, "-nopgbrk", "-enc", "UTF-8", PROGRAM_INPUT, "-"),
        pdf->file, 0, &len);

    return text ? text_repair(text, len) : "";
}

/* "page 2", or "pages 2, 5-9". */
static const char *pages_named(const json_t *pages)
{
    json_t *ranges = json_array();

    for (size_t first = 0, last = 0; first < json_array_size(pages); first = ++last) {
        int64_t from = json_integer_value(json_array_get(pages, first));
        int64_t to = from;

        for (; json_integer_value(json_array_get(pages, last + 1)) == to + 1; last++)
            to++;
        PUSH(ranges, to > from ? strf("%" PRId64 "-%" PRId64, from, to) : strf("%" PRId64, from));
    }
    return strf("page%s %s", json_array_size(pages) > 1 ? "s" : "",
                text_clip(json_join(ranges, ", "), MOST_NAMED_BYTES));
}

static const char *const causes[SCAN_KINDS] = {
    [SCAN_NO_TESSERACT] = "scanned, and Tesseract is not installed (package tesseract-ocr)",
    [SCAN_NO_TIME] = "scanned, and the time for Tesseract ran out",
    [SCAN_ILLEGIBLE] = "a picture in which Tesseract could make out no text",
    [SCAN_DAMAGED] = "damaged",
};

static void add_notices(const struct pdf *pdf, json_t *const *pages, struct contents *contents)
{
    if (pdf->damaged)
        PUSH(contents->notices, "The file has faults, so some of its text may be missing.");
    if (json_array_size(pages[SCAN_READ]))
        PUSH(contents->notices,
             strf("Tesseract read the scan on %s, and may have misread some of it.",
                  pages_named(pages[SCAN_READ])));
    for (size_t kind = 0; kind < SCAN_KINDS; kind++)
        if (causes[kind] && json_array_size(pages[kind]))
            PUSH(contents->notices,
                 strf("Not read: %s: %s.", pages_named(pages[kind]), causes[kind]));
}

static enum scan read_scan(const struct pdf *pdf, struct scans *scans, size_t number,
                           struct part *part)
{
    struct buf text = BUF(MOST_PAGE_BYTES);
    enum scan scan = scans_read(scans, number, &text);

    if (scan == SCAN_BLANK && pdf->damaged)
        scan = SCAN_DAMAGED;
    if (scan == SCAN_READ)
        part->text = buf_finish(&text);
    else
        part->remark = scan == SCAN_BLANK ? "blank" : strf("not read: %s", causes[scan]);
    return scan;
}

static bool add_pages(const struct pdf *pdf, struct scans *scans, struct contents *contents,
                      struct error *err)
{
    json_t *pages[SCAN_KINDS];
    const double *areas = NULL;

    for (size_t kind = 0; kind < SCAN_KINDS; kind++)
        pages[kind] = json_array();
    if (pdf->first > pdf->count)
        return fail(err, ERR_INVALID, "It ends at page %zu.", pdf->count);
    for (size_t number = pdf->first; number <= pdf->count; number++) {
        const struct leaf *leaf = &pdf->leaves[number - 1];
        struct part part = {strf("page %zu", number),
                            leaf->plainly ? plain_text(pdf, number) : leaf->text};
        bool sparse = strlen(part.text) < STAMP_BYTES;

        if (sparse && !areas)
            areas = scans_areas(scans, number, pdf->count);
        if (sparse && (!*part.text || areas[number - 1] > SCAN_SHARE * leaf->area)) {
            enum scan scan = read_scan(pdf, scans, number, &part);

            PUSH(pages[scan], number);
            if (causes[scan])
                PUSH(contents->unread, number);
        }
        if (!contents_add(contents, part, err))
            return false;
    }
    add_notices(pdf, pages, contents);
    return true;
}

bool parse_pdf(const struct document *document, struct contents *contents, struct error *err)
{
    struct pdf *pdf = scope_alloc(sizeof *pdf);
    struct scans scans = {.deadline = clock_steady() + document->ocr_secs * SECOND};

    if (!memmem(document->bytes, document->len < HEAD_BYTES ? document->len : HEAD_BYTES, "%PDF-",
                strlen("%PDF-")))
        return fail(err, ERR_MEDIA_TYPE, document->len ? "It is not a PDF." : "It is empty.");
    pdf->first = (size_t)document->first_page;
    scans.pdf = pdf->file = program_file(document->bytes, document->len, err);
    if (!pdf->file)
        return false;

    bool ok = take_text(pdf, err) && add_pages(pdf, &scans, contents, err);
    (void)fclose(pdf->file);
    return ok;
}
