#include "lib/text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/arena.h"

#define REPLACEMENT "\xEF\xBF\xBD"
#define SPACES " \t\r\n\f\v"

char *strf(const char *format, ...)
{
    char usual[256];
    va_list args;

    va_start(args, format);
    int len = vsnprintf(usual, sizeof usual, format, args);
    va_end(args);
    if (len < 0)
        fatal("cannot format \"%s\"", format);
    if ((size_t)len < sizeof usual)
        return text_copy(usual, (size_t)len);

    char *text = scope_alloc((size_t)len + 1);
    va_start(args, format);
    (void)vsnprintf(text, (size_t)len + 1, format, args);
    va_end(args);
    return text;
}

char *text_copy(const char *bytes, size_t len)
{
    char *copy = scope_alloc_raw(len + 1);

    copy[len] = '\0';
    return len ? memcpy(copy, bytes, len) : copy;
}

bool text_is(const char *text, const char *other)
{
    return text && other && strcmp(text, other) == 0;
}

bool text_starts(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    return text && strlen(text) >= strlen(suffix) &&
           text_is(text + strlen(text) - strlen(suffix), suffix);
}

bool text_blank(const char *text)
{
    return !text || text[strspn(text, SPACES)] == '\0';
}

const char *text_or(const char *text, const char *otherwise)
{
    return text && *text ? text : otherwise;
}

char *text_trim(const char *text)
{
    text += strspn(text, SPACES);
    size_t len = strlen(text);
    while (len > 0 && strchr(SPACES, text[len - 1]))
        len--;
    return text_copy(text, len);
}

bool text_to_int(const char *text, int64_t *out)
{
    char *end = NULL;

    if (text_blank(text))
        return false;
    errno = 0;
    *out = strtoll(text, &end, 10);
    return errno == 0 && *end == '\0';
}

/* The length of the character at s, or 0: NUL, cut short, overlong, a surrogate or too high. */
static size_t character_length(const unsigned char *s, size_t left)
{
    if (s[0] < 0x80)
        return s[0] != 0;
    if (s[0] < 0xC2 || s[0] > 0xF4)
        return 0;

    size_t len = s[0] < 0xE0 ? 2 : s[0] < 0xF0 ? 3 : 4;
    if (len > left)
        return 0;
    uint32_t code = s[0] & (0xFFU >> (len + 1));
    for (size_t i = 1; i < len; i++) {
        if ((s[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (s[i] & 0x3FU);
    }
    bool overlong = (len == 3 && code < 0x800) || (len == 4 && code < 0x10000);
    return overlong || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF) ? 0 : len;
}

/* Whether eight bytes are all ASCII, and none is NUL. */
static bool are_plain(const unsigned char *s)
{
    uint64_t word;

    memcpy(&word, s, sizeof word);
    return ((word | (word - 0x0101010101010101U)) & 0x8080808080808080U) == 0;
}

size_t text_valid_prefix(const char *bytes, size_t len)
{
    size_t at = 0;

    while (at < len) {
        const unsigned char *s = (const unsigned char *)bytes + at;
        size_t step = len - at >= 8 && are_plain(s) ? 8 : character_length(s, len - at);
        if (step == 0)
            break;
        at += step;
    }
    return at;
}

char *text_repair(const char *bytes, size_t len)
{
    if (text_valid_prefix(bytes, len) == len)
        return text_copy(bytes, len);

    char *text = scope_alloc(len * 3 + 1);
    char *out = text;
    for (size_t at = 0; at < len; at++) {
        size_t good = text_valid_prefix(bytes + at, len - at);
        out = mempcpy(out, bytes + at, good);
        at += good;
        if (at < len)
            out = mempcpy(out, REPLACEMENT, 3);
    }
    return text;
}

size_t text_boundary(const char *text, size_t most)
{
    size_t len = strnlen(text, most);

    while (len > 0 && ((unsigned char)text[len] & 0xC0) == 0x80)
        len--;
    return len;
}

size_t text_page(const char *text, size_t most)
{
    size_t len = text_boundary(text, most);
    const char *line_end = text[len] ? memrchr(text + len / 2, '\n', len - len / 2) : NULL;

    return line_end ? (size_t)(line_end - text) + 1 : len;
}

const char *text_clip(const char *text, size_t most)
{
    size_t len = text_boundary(text, most);
    return text[len] ? strf("%.*s…", (int)len, text) : text;
}

/* Converts to UTF-8, replacing each unit that has no meaning in the encoding. */
static char *convert(const char *encoding, size_t unit, const char *bytes, size_t len)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return text_repair(bytes, len);

    size_t room = len * 3 + 3;
    char *text = scope_alloc(room + 1);
    char *in = (char *)bytes;
    char *out = text;
    while (iconv(converter, &in, &len, &out, &room) == (size_t)-1 && room >= 3) {
        size_t skip = unit < len ? unit : len;
        in += skip;
        len -= skip;
        out = mempcpy(out, REPLACEMENT, 3);
        room -= 3;
    }
    (void)iconv_close(converter);
    return memchr(text, '\0', (size_t)(out - text)) ? NULL : text;
}

/* UTF-16 without a byte order mark shows as zeroes in every other byte. */
static const char *unmarked_utf16(const char *bytes, size_t len)
{
    size_t zeroes[2] = {0};

    for (size_t i = 0; i < len; i++)
        zeroes[i % 2] += bytes[i] == '\0';
    if (len % 2 == 0 && zeroes[1] > len / 4 && zeroes[0] <= len / 64)
        return "UTF-16LE";
    if (len % 2 == 0 && zeroes[0] > len / 4 && zeroes[1] <= len / 64)
        return "UTF-16BE";
    return NULL;
}

/* A UTF-8 file with a few damaged bytes is still UTF-8: Windows-1252 seldom looks like it. */
static bool mostly_utf8(const char *bytes, size_t len)
{
    size_t good = 0;
    size_t bad = 0;

    for (size_t at = 0; at < len;) {
        size_t step = character_length((const unsigned char *)bytes + at, len - at);
        good += step > 1;
        bad += step == 0;
        at += step ? step : 1;
    }
    return good >= bad;
}

static char *to_utf8(const char *bytes, size_t len)
{
    if (len >= 2 && memcmp(bytes, "\xFF\xFE", 2) == 0)
        return convert("UTF-16LE", 2, bytes + 2, len - 2);
    if (len >= 2 && memcmp(bytes, "\xFE\xFF", 2) == 0)
        return convert("UTF-16BE", 2, bytes + 2, len - 2);
    if (memchr(bytes, '\0', len)) {
        const char *encoding = unmarked_utf16(bytes, len);
        return encoding ? convert(encoding, 2, bytes, len) : NULL;
    }
    if (len >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0)
        return text_repair(bytes + 3, len - 3);
    return mostly_utf8(bytes, len) ? text_repair(bytes, len)
                                   : convert("WINDOWS-1252", 1, bytes, len);
}

char *text_decode(const char *bytes, size_t len)
{
    char *text = to_utf8(bytes, len);
    if (!text)
        return NULL;

    char *out = text;
    for (const char *in = text; *in; in++) {
        if (*in != '\r')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = '\n';
    }
    *out = '\0';
    return text;
}

char *text_url_encode(const char *text, const char *keep)
{
    char *encoded = scope_alloc(strlen(text) * 3 + 1);
    char *out = encoded;

    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (isalnum(*c) || strchr("-._~", *c) || strchr(keep, *c))
            *out++ = (char)*c;
        else
            out += snprintf(out, 4, "%%%02X", *c);
    }
    return encoded;
}

char *text_url_decode(const char *bytes, size_t len, bool plus_is_space)
{
    char *text = scope_alloc(len + 1);
    size_t out = 0;

    for (size_t at = 0; at < len; at++) {
        if (bytes[at] != '%') {
            text[out++] = (char)(plus_is_space && bytes[at] == '+' ? ' ' : bytes[at]);
            continue;
        }
        if (len - at < 3 || !isxdigit((unsigned char)bytes[at + 1]) ||
            !isxdigit((unsigned char)bytes[at + 2]))
            return NULL;
        char hex[3] = {bytes[at + 1], bytes[at + 2], '\0'};
        text[out++] = (char)strtol(hex, NULL, 16);
        at += 2;
    }
    return text_valid_prefix(text, out) == out ? text : NULL;
}
