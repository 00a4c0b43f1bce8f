#include "cli/term.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "lib/buf.h"
#include "lib/text.h"

#define ESCAPE '\033'

PRINTF(2, 0)
static void print_line(FILE *stream, const char *format, va_list args)
{
    /* A failure stays on the stream, where main looks for it. */
    (void)vfprintf(stream, format, args);
    (void)fputc('\n', stream);
    (void)fflush(stream);
}

void say(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_line(stdout, format, args);
    va_end(args);
}

void note(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_line(stderr, format, args);
    va_end(args);
}

/* U+0080 to U+009F, which some terminals obey as they do an escape sequence. */
static bool is_high_control(const char *at)
{
    return (unsigned char)at[0] == 0xC2 && (unsigned char)at[1] < 0xA0;
}

/* How many bytes at `at` are for the terminal rather than the reader. */
static size_t control_length(const char *at)
{
    if (at[0] == ESCAPE && at[1] == '[') {
        size_t len = 2 + strspn(at + 2, "0123456789;:?<=>");
        return at[len] >= '@' && at[len] <= '~' ? len + 1 : len;
    }
    if (at[0] == ESCAPE && at[1] == ']') {
        size_t len = 2 + strcspn(at + 2, "\a\033\n");
        if (at[len] == '\a' || text_starts(at + len, "\033\\"))
            return len + (at[len] == '\a' ? 1 : 2);
    }
    if (is_high_control(at))
        return 2;
    return ((unsigned char)*at < ' ' && *at != '\n' && *at != '\t') || *at == '\x7F';
}

char *term_text(const char *text)
{
    char *clean = text ? text_repair(text, strlen(text)) : text_copy("", 0);
    char *out = clean;

    for (const char *in = clean; *in;) {
        size_t skip = control_length(in);
        if (skip)
            in += skip;
        else
            *out++ = *in++;
    }
    *out = '\0';
    return clean;
}

char *term_line(const char *text)
{
    char *line = term_text(text);

    for (char *at = line; (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    return line;
}

/* For single calls only: the rest of the program counts on the C locale's idea of a letter. */
static locale_t utf8_locale(void)
{
    static locale_t utf8;

    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return utf8;
}

/* Measures as much of clean text as fits in `most` columns. Returns its width and sets *len. */
static size_t measure(const char *text, size_t most, size_t *len)
{
    mbstate_t state = {0};
    size_t width = 0;

    locale_t before = uselocale(utf8_locale());
    for (*len = 0; text[*len];) {
        wchar_t character = 0;
        size_t bytes = mbrtowc(&character, text + *len, strnlen(text + *len, 4), &state);
        size_t columns = bytes <= 4 && wcwidth(character) >= 0 ? (size_t)wcwidth(character) : 1;
        if (width + columns > most)
            break;
        width += columns;
        *len += bytes <= 4 ? bytes : 1;
    }
    (void)uselocale(before);
    return width;
}

static size_t width_of(const char *text)
{
    size_t len = 0;
    return measure(text, SIZE_MAX, &len);
}

const char *term_fit(const char *text, size_t columns)
{
    const char *line = term_line(text);
    size_t len = 0;

    if (width_of(line) <= columns)
        return line;
    (void)measure(line, columns ? columns - 1 : 0, &len);
    return text_clip(line, len);
}

static const wchar_t *widen(const char *text)
{
    size_t room = strlen(text) + 1;
    wchar_t *wide = scope_alloc(room * sizeof *wide);

    return mbstowcs(wide, text, room) == (size_t)-1 ? NULL : wide;
}

bool term_same_name(const char *name, const char *other)
{
    if (!name || !other)
        return false;

    locale_t before = uselocale(utf8_locale());
    const wchar_t *left = widen(name);
    const wchar_t *right = widen(other);
    bool same = left && right ? wcscasecmp(left, right) == 0 : text_is(name, other);
    (void)uselocale(before);
    return same;
}

/* The code of the zero-width or direction character at `at`, else 0. */
static unsigned invisible_at(const char *at)
{
    if ((unsigned char)at[0] != 0xE2 || !at[1] || !at[2])
        return 0;

    unsigned code = 0x2000U | ((unsigned char)at[1] & 0x3FU) << 6 | ((unsigned char)at[2] & 0x3FU);
    bool hides = (code >= 0x200B && code <= 0x200F) || (code >= 0x2028 && code <= 0x202E) ||
                 (code >= 0x2060 && code <= 0x2069);
    return hides ? code : 0;
}

char *term_escape(const char *json)
{
    struct buf out = BUF(1024 * MIB);

    for (const char *at = json; *at; at++) {
        if (is_high_control(at) || *at == '\x7F') {
            at += is_high_control(at);
            buf_printf(&out, "\\u%04X", (unsigned char)*at);
        } else if (invisible_at(at)) {
            buf_printf(&out, "\\u%04X", invisible_at(at));
            at += 2;
        } else {
            buf_add(&out, at, 1);
        }
    }
    return buf_finish(&out);
}

void term_json(const json_t *value)
{
    say("%s", term_escape(json_pretty(value)));
}

size_t term_columns(FILE *stream)
{
    struct winsize size = {0};

    if (text_is(getenv("TERM"), "dumb") || ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

const char *term_paint(FILE *stream, enum colour colour, const char *text)
{
    if (colour == PLAIN || !text_blank(getenv("NO_COLOR")) || !term_columns(stream))
        return text;
    return strf("\033[%dm%s\033[0m", (int)colour, text);
}

json_t *term_row(const char *const *cells)
{
    json_t *row = json_array();

    for (; *cells; cells++)
        PUSH(row, term_line(*cells));
    return row;
}

void term_table(const json_t *rows)
{
    size_t columns = json_array_size(json_array_get(rows, 0));
    int64_t *widths = scope_alloc(columns * sizeof *widths);

    EACH (row, rows)
        for (size_t i = 0; i < columns; i++)
            widths[i] =
                max64(widths[i], (int64_t)width_of(json_string_value(json_array_get(row, i))));
    EACH (row, rows) {
        struct buf line = BUF(MIB);
        int64_t padding = 0;

        EACH (cell, row) {
            const char *text = json_string_value(cell);
            buf_printf(&line, "%*s%s", *text ? (int)padding : 0, "", text);
            padding = (*text ? 0 : padding) + widths[cell_index] - (int64_t)width_of(text) + 2;
        }
        say("%s", term_paint(stdout, row_index ? PLAIN : BOLD, buf_finish(&line)));
    }
}
