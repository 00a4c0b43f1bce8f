/* tadpole-reader - turns a document on standard input into UTF-8 text on standard output.
 *
 * Strangers wrote its input, so it is a program of its own, which the worker runs in the sandbox.
 * If it cannot read the document, it says why on standard error and exits with 1; or with
 * EX_UNAVAILABLE if that is for want of a program. With "--as chunks" it prints those of chunks.h,
 * with "--find" the lines that match, and with "--as excerpt" that of excerpt.h.
 * As "tadpole-reader map QUESTION" it reads code instead: see lib/code_map.h.
 */
#include <stdio.h>
#include <string.h>
#include <sysexits.h>

#include "lib/arena.h"
#include "lib/buf.h"
#include "lib/text.h"
#include "reader/chunks.h"
#include "reader/excerpt.h"
#include "reader/map/map.h"
#include "reader/query/query.h"
#include "reader/reader.h"

#define MOST_INPUT_MIB 64
#define USUAL_OCR_SECS 600

/* A format has one of the two functions. */
static const struct format {
    const char *name;
    read_fn *read;
    parse_fn *parse;
    enum counting counting;
    bool headings;
} formats[] = {
    {"query", .read = read_query, .counting = COUNT_LINES},
    {"html", .read = read_html, .counting = COUNT_PARAGRAPHS, .headings = true},
    {"text", .read = read_text, .counting = COUNT_LINES},
    {"md", .read = read_text, .counting = COUNT_LINES, .headings = true},
    {"image", .read = read_image, .counting = COUNT_NOTHING},
    {"csv", .parse = parse_csv, .counting = COUNT_ROWS},
    {"xlsx", .parse = parse_xlsx, .counting = COUNT_ROWS},
    {"docx", .parse = parse_docx, .counting = COUNT_PARAGRAPHS, .headings = true},
    {"pdf", .parse = parse_pdf, .counting = COUNT_NOTHING, .headings = true},
};

static int usage(void)
{
    (void)fputs(
        "Usage: tadpole-reader FORMAT [--as text|chunks|excerpt] [--charset NAME] [--base URL] "
        "[--find TEXT] [--page N] [--offset N] [--ocr-secs N] < FILE\nFormats:",
        stderr);
    for (size_t i = 0; i < COUNT(formats); i++)
        (void)fprintf(stderr, " %s", formats[i].name);
    (void)fputs("\n", stderr);
    return EX_USAGE;
}

static bool take_input(struct document *document, struct error *err)
{
    struct buf input = BUF(MOST_INPUT_MIB * MIB);
    char piece[64 * KIB];

    while (!input.full && !feof(stdin) && !ferror(stdin))
        buf_add(&input, piece, fread(piece, 1, sizeof piece, stdin));

    bool fits = !input.full;
    document->len = input.len;
    document->bytes = buf_finish(&input);
    if (ferror(stdin))
        return fail_errno(err, "Cannot read the input");
    return fits || fail(err, ERR_TOO_LARGE, "It is larger than %d MiB.", MOST_INPUT_MIB);
}

static bool read_as(const struct format *format, const struct document *document,
                    struct contents *contents, struct error *err)
{
    contents->counting = format->counting;
    contents->headings = format->headings;
    if (format->parse)
        return format->parse(document, contents, err);

    const char *text = format->read(document, err);
    return text && contents_add(contents, (struct part){.text = text}, err);
}

struct output {
    const char *as, *find;
    int64_t offset;
};

static bool take_option(struct document *document, struct output *output, const char *name,
                        const char *value)
{
    int64_t number = 0;
    bool is_number = text_to_int(value, &number) && number >= 0;

    if (text_is(name, "--charset"))
        document->charset = value;
    else if (text_is(name, "--base"))
        document->base = value;
    else if (text_is(name, "--as") &&
             (text_is(value, "text") || text_is(value, "chunks") || text_is(value, "excerpt")))
        output->as = value;
    else if (text_is(name, "--find"))
        output->find = text_repair(value, strlen(value));
    else if (text_is(name, "--offset") && is_number)
        output->offset = number;
    else if (text_is(name, "--page") && is_number)
        document->first_page = number;
    else if (text_is(name, "--ocr-secs") && is_number)
        document->ocr_secs = min64(number, INT32_MAX);
    else
        return false;
    return true;
}

static bool print(const struct document *document, const struct contents *contents,
                  struct output output, struct error *err)
{
    if (document->first_page > 1 && !contents->pages)
        return fail(err, ERR_INVALID,
                    "It is not a PDF, so it has no page numbers. Give an offset.");
    if (text_is(output.as, "excerpt"))
        return excerpt_print(contents, (size_t)output.offset, stdout, err);
    if (output.find)
        chunks_print_matches(contents, output.find, stdout);
    else
        (text_is(output.as, "chunks") ? chunks_print : contents_print)(contents, stdout);
    return true;
}

int main(int argc, char **argv)
{
    SCOPE;
    struct document document = {.ocr_secs = USUAL_OCR_SECS};
    struct contents contents = contents_new();
    struct error err = {0};
    const struct format *format = NULL;
    struct output output = {"text"};

    if (argc == 3 && text_is(argv[1], "map"))
        return map_main(argv[2]);
    for (size_t i = 0; argc > 1 && i < COUNT(formats); i++)
        if (text_is(argv[1], formats[i].name))
            format = &formats[i];
    if (!format || argc % 2)
        return usage();
    for (int i = 2; i < argc; i += 2)
        if (!take_option(&document, &output, argv[i], argv[i + 1]))
            return usage();
    if (text_is(output.as, "excerpt"))
        document.most_bytes = MOST_EXCERPT_BYTES;

    if (!take_input(&document, &err) || !read_as(format, &document, &contents, &err) ||
        !print(&document, &contents, output, &err)) {
        (void)fprintf(stderr, "%s\n", err.detail);
        return err.kind == ERR_UNAVAILABLE ? EX_UNAVAILABLE : 1;
    }
    return fflush(stdout) != 0 || ferror(stdout) ? EX_IOERR : 0;
}
