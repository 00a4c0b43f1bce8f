/* pdf.c - a PDF's pages, each of which is read or else named as unread; see reader.h. */
#include <inttypes.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "reader/poppler.h"
#include "reader/reader.h"
#include "reader/scans.h"

#define MOST_PAGES 5000
#define MOST_SCAN_BYTES MIB
#define MOST_NAMED_BYTES 300
#define MOST_MARK_BYTES 120 /* such as "[Page 3: blank]" */
#define HEAD_BYTES KIB

/* A scan often bears a little real text, such as a page number or the scanner's stamp. */
#define STAMP_BYTES 300
#define SCAN_SHARE 0.5

struct pdf {
    struct poppler poppler;
    struct scans scans;
    json_t *pages[SCAN_KINDS]; /* the numbers of those that came to each end */
};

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

static void add_notices(const struct pdf *pdf, struct contents *contents)
{
    if (poppler_found_faults(&pdf->poppler))
        PUSH(contents->notices, "The file has faults, so some of its text may be missing.");
    if (json_array_size(pdf->pages[SCAN_READ]))
        PUSH(contents->notices,
             strf("Tesseract read the scan on %s, and may have misread words or figures.",
                  pages_named(pdf->pages[SCAN_READ])));
    for (size_t kind = 0; kind < SCAN_KINDS; kind++)
        if (causes[kind] && json_array_size(pdf->pages[kind]))
            PUSH(contents->notices,
                 strf("Not read: %s: %s.", pages_named(pdf->pages[kind]), causes[kind]));
}

static bool may_be_scan(struct pdf *pdf, size_t number, const struct leaf *leaf)
{
    if (!*leaf->text || strlen(leaf->text) >= STAMP_BYTES)
        return !*leaf->text;
    return scans_area(&pdf->scans, number) > SCAN_SHARE * leaf->area;
}

/* A slide's own text is better than Tesseract's reading of it, if the picture adds little. */
static enum scan read_scan(struct pdf *pdf, size_t number, struct part *part)
{
    struct buf out = BUF(MOST_SCAN_BYTES);
    enum scan scan = scans_read(&pdf->scans, number, &out);
    const char *text = buf_finish(&out);

    if (*part->text && (scan == SCAN_READ || scan == SCAN_BLANK) &&
        strlen(text) < strlen(part->text) * 5 / 4)
        return SCAN_NEEDLESS;
    if (scan == SCAN_READ)
        part->text = text;
    return scan == SCAN_BLANK && poppler_found_faults(&pdf->poppler) ? SCAN_DAMAGED : scan;
}

/* Given `most_bytes`, it stops before a page that does not fit, or that there was no time for. */
static bool add_pages(struct pdf *pdf, size_t most_bytes, struct contents *contents,
                      struct error *err)
{
    size_t bytes = 0;

    for (size_t number = pdf->poppler.next; number <= pdf->poppler.count; number++) {
        struct leaf leaf;
        if (!poppler_next(&pdf->poppler, &leaf, err))
            return false;

        struct part part = {strf("page %zu", number), leaf.text};
        enum scan scan = leaf.missing                      ? SCAN_DAMAGED
                         : may_be_scan(pdf, number, &leaf) ? read_scan(pdf, number, &part)
                                                           : SCAN_NEEDLESS;
        bytes += strlen(part.text) + MOST_MARK_BYTES;
        if (most_bytes && contents->first && (bytes > most_bytes || scan == SCAN_NO_TIME)) {
            contents->next_page = number;
            break;
        }
        PUSH(pdf->pages[scan], number);
        if (causes[scan]) {
            part.remark = strf("not read: %s", causes[scan]);
            PUSH(contents->unread, number);
        } else if (scan == SCAN_BLANK) {
            part.remark = "blank";
        }
        if (!contents_add(contents, part, err))
            return false;
    }
    add_notices(pdf, contents);
    return true;
}

static bool read_pages(FILE *file, const struct document *document, struct contents *contents,
                       struct error *err)
{
    struct pdf pdf = {.scans = {file, clock_steady() + document->ocr_secs * SECOND}};

    for (size_t kind = 0; kind < SCAN_KINDS; kind++)
        pdf.pages[kind] = json_array();
    if (!poppler_open(&pdf.poppler, file, (size_t)max64(document->first_page, 1), err))
        return false;
    contents->pages = pdf.poppler.count;

    bool read = contents->pages > MOST_PAGES
                    ? fail(err, ERR_TOO_LARGE, "It has more than %d pages.", MOST_PAGES)
                    : add_pages(&pdf, document->most_bytes, contents, err);
    poppler_close(&pdf.poppler);
    return read;
}

bool parse_pdf(const struct document *document, struct contents *contents, struct error *err)
{
    if (!memmem(document->bytes, document->len < HEAD_BYTES ? document->len : HEAD_BYTES, "%PDF-",
                strlen("%PDF-")))
        return fail(err, ERR_MEDIA_TYPE, document->len ? "It is not a PDF." : "It is empty.");

    FILE *file = program_file(document->bytes, document->len, err);
    if (!file)
        return false;

    bool read = read_pages(file, document, contents, err);
    (void)fclose(file);
    return read;
}
