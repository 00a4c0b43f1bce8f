#include "engine-worker/providers/loose.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/buf.h"
#include "lib/text.h"

#define ESCAPE_BYTES ((size_t)6)

/* A longer text is mended first, since a failed attempt keeps its memory until the scope ends. */
#define SHORT_BYTES (64 * KIB)

/* The code unit of a \uXXXX escape, or -1. */
static long unit_at(const char *at)
{
    char digits[5] = {0};

    if (!text_starts(at, "\\u") || strnlen(at, ESCAPE_BYTES) < ESCAPE_BYTES)
        return -1;
    memcpy(digits, at + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

/* These add what is at `at` to `out`, and return how many bytes they took. */
static size_t mend_escape(struct buf *out, const char *at)
{
    long unit = unit_at(at);
    bool paired =
        unit >= 0xD800 && unit < 0xDC00 && (unit_at(at + ESCAPE_BYTES) & ~0x3FF) == 0xDC00;
    size_t len = paired ? 2 * ESCAPE_BYTES : strnlen(at, 2);

    if (!paired && (unit == 0 || (unit >= 0xD800 && unit < 0xE000))) {
        buf_puts(out, "\\ufffd");
        return ESCAPE_BYTES;
    }
    buf_add(out, at, len);
    return len;
}

static size_t mend_number(struct buf *out, const char *at)
{
    size_t len = strspn(at, "+-.0123456789eE");
    bool whole = strspn(at, "-0123456789") == len;

    errno = 0;
    bool too_large =
        whole ? strtoll(at, NULL, 10) != 0 && errno == ERANGE : isinf(strtod(at, NULL));
    buf_printf(out, too_large ? "\"%.*s\"" : "%.*s", (int)len, at);
    return len;
}

static const char *mended(const char *text)
{
    struct buf out = BUF(2 * strlen(text) + 1);
    bool in_string = false;

    for (const char *at = text; *at;) {
        if (in_string && *at == '\\') {
            at += mend_escape(&out, at);
        } else if (!in_string && strchr("-0123456789", *at)) {
            at += mend_number(&out, at);
        } else {
            in_string ^= *at == '"';
            buf_add(&out, at++, 1);
        }
    }
    return buf_finish(&out);
}

json_t *loose_parse(const char *text, struct error *err)
{
    size_t len = strlen(text);
    json_t *value = len <= SHORT_BYTES ? json_parse(text, len, err) : NULL;

    if (value)
        return value;
    text = mended(text);
    return json_parse(text, strlen(text), err);
}

json_t *loose_read(const char *text)
{
    struct error ignored;

    return text ? loose_parse(text, &ignored) : NULL;
}
