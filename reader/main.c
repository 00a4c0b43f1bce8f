/* tadpole-reader - turns a document on standard input into UTF-8 text on standard output.
 *
 * Strangers wrote its input, so it is a program of its own, which the worker runs in the sandbox.
 * If it cannot read the document, it says why on standard error and exits with 1. */
#include <stdio.h>
#include <sysexits.h>

#include "lib/arena.h"
#include "lib/buf.h"
#include "lib/text.h"
#include "reader/reader.h"

#define MOST_INPUT_MIB 64

static const struct {
    const char *name;
    read_fn *read;
} formats[] = {
    {"html", read_html},
    {"text", read_text},
};

static int usage(void)
{
    (void)fputs("Usage: tadpole-reader FORMAT [--charset NAME] [--base URL] < FILE\nFormats:",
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

int main(int argc, char **argv)
{
    struct document document = {0};
    struct error err = {0};
    read_fn *read = NULL;
    SCOPE;

    for (size_t i = 0; argc > 1 && i < COUNT(formats); i++)
        if (text_is(argv[1], formats[i].name))
            read = formats[i].read;
    if (!read || argc % 2)
        return usage();
    for (int i = 2; i < argc; i += 2) {
        if (text_is(argv[i], "--charset"))
            document.charset = argv[i + 1];
        else if (text_is(argv[i], "--base"))
            document.base = argv[i + 1];
        else
            return usage();
    }

    const char *text = take_input(&document, &err) ? read(&document, &err) : NULL;
    if (!text) {
        (void)fprintf(stderr, "%s\n", err.detail);
        return 1;
    }
    return fputs(text, stdout) < 0 || fflush(stdout) != 0 ? EX_IOERR : 0;
}
