/* tadpole-reader - turns a document on standard input into UTF-8 text on standard output.
 *
 * Strangers wrote its input, so it is a program of its own, which the worker runs in the sandbox.
 * If it cannot read the document, it says why on standard error and exits with 1; or with
 * EX_UNAVAILABLE if that is for want of a program. With "--as chunks" it prints those of chunks.h.
 */
#include <stdio.h>
#include <sysexits.h>

#include "lib/arena.h"
#include "lib/buf.h"
#include "lib/text.h"
#include "reader/chunks.h"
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
    {"csv", .parse = parse_csv, .counting = COUNT_ROWS},
    {"xlsx", .parse = parse_xlsx, .counting = COUNT_ROWS},
    {"docx", .parse = parse_docx, .counting = COUNT_PARAGRAPHS, .headings = true},
    {"pdf", .parse = parse_pdf, .counting = COUNT_NOTHING, .headings = true},
};

static int usage(void)
{
    (void)fputs("Usage: tadpole-reader FORMAT [--as text|chunks] [--charset NAME] [--base URL] "
                "[--page N] [--ocr-secs N] < FILE\nFormats:",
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

static bool take_option(struct document *document, const char **as, const char *name,
                        const char *value)
{
    if (text_is(name, "--charset"))
        document->charset = value;
    else if (text_is(name, "--base"))
        document->base = value;
    else if (text_is(name, "--as") && (text_is(value, "text") || text_is(value, "chunks")))
        *as = value;
    else if (text_is(name, "--page"))
        return text_to_int(value, &document->first_page) && document->first_page > 0;
    else
        return text_is(name, "--ocr-secs") && text_to_int(value, &document->ocr_secs) &&
               document->ocr_secs >= 0 && document->ocr_secs <= INT32_MAX;
    return true;
}

int main(int argc, char **argv)
{
    SCOPE;
    struct document document = {.ocr_secs = USUAL_OCR_SECS, .first_page = 1};
    struct contents contents = contents_new();
    struct error err = {0};
    const struct format *format = NULL;
    const char *as = "text";

    for (size_t i = 0; argc > 1 && i < COUNT(formats); i++)
        if (text_is(argv[1], formats[i].name))
            format = &formats[i];
    if (!format || argc % 2)
        return usage();
    for (int i = 2; i < argc; i += 2)
        if (!take_option(&document, &as, argv[i], argv[i + 1]))
            return usage();

    if (!take_input(&document, &err) || !read_as(format, &document, &contents, &err)) {
        (void)fprintf(stderr, "%s\n", err.detail);
        return err.kind == ERR_UNAVAILABLE ? EX_UNAVAILABLE : 1;
    }
    (text_is(as, "chunks") ? chunks_print : contents_print)(&contents, stdout);
    return fflush(stdout) != 0 || ferror(stdout) ? EX_IOERR : 0;
}
