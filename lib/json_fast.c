#include "lib/json_fast.h"

#include <stdlib.h>
#include <string.h>

#include "lib/text.h"

#define MOST_DEPTH 100
#define MOST_DIGITS 18
#define SHORT_TEXT 128
#define FIRST_ROOM (8 * KIB)
#define ONES 0x0101010101010101U

static const char escaped[] = "\"\\\b\f\n\r\t/";
static const char escapes[] = "\"\\bfnrt/";

static bool is_special(unsigned char c)
{
    return c < 0x20 || c == '"' || c == '\\';
}

/* Where the first quote, backslash or control character is, or `end`. Looks at eight at a time. */
static const char *next_special(const char *at, const char *end)
{
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        if (((word - ONES * 0x20) | ((word ^ ONES * '"') - ONES) | ((word ^ ONES * '\\') - ONES)) &
            ~word & ONES * 0x80)
            break;
    }
    while (at < end && !is_special((unsigned char)*at))
        at++;
    return at;
}

struct reader {
    const char *at, *end;
};

/* The next byte that is not a space, which is not taken; NUL at the end. */
static char peek(struct reader *in)
{
    while (in->at < in->end &&
           (*in->at == ' ' || *in->at == '\n' || *in->at == '\t' || *in->at == '\r'))
        in->at++;
    return (char)(in->at < in->end ? *in->at : 0);
}

static bool take(struct reader *in, char wanted)
{
    if (peek(in) != wanted)
        return false;
    in->at++;
    return true;
}

/* Writes what a \u escape stands for. NULL for NUL and for halves of a pair. */
static char *unescape_code(const char *hex, char *out)
{
    char digits[5] = {hex[0], hex[1], hex[2], hex[3]};
    unsigned long code =
        strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtoul(digits, NULL, 16) : 0;

    if (code == 0 || (code >= 0xD800 && code <= 0xDFFF))
        return NULL;
    if (code >= 0x800) {
        *out++ = (char)(0xE0 | code >> 12);
        *out++ = (char)(0x80 | (code >> 6 & 0x3F));
    } else if (code >= 0x80) {
        *out++ = (char)(0xC0 | code >> 6);
    }
    *out++ = (char)(code < 0x80 ? code : 0x80 | (code & 0x3F));
    return out;
}

static const char *unescape(const char *at, const char *end, size_t *len)
{
    char *text = scope_alloc((size_t)(end - at));
    char *out = text;

    for (const char *slash; (slash = memchr(at, '\\', (size_t)(end - at)));) {
        const char *simple = slash[1] ? strchr(escapes, slash[1]) : NULL;

        out = mempcpy(out, at, (size_t)(slash - at));
        if (simple)
            *out++ = escaped[simple - escapes];
        else if (slash[1] != 'u' || end - slash < 6 || !(out = unescape_code(slash + 2, out)))
            return NULL;
        at = slash + (simple ? 2 : 6);
    }
    *len = (size_t)((char *)mempcpy(out, at, (size_t)(end - at)) - text);
    return text;
}

/* After the opening quote. The result has no NUL at its end. */
static const char *read_string(struct reader *in, size_t *len)
{
    const char *start = in->at;
    const char *at = next_special(start, in->end);
    bool plain = at < in->end && *at == '"';

    while (in->end - at >= 2 && *at == '\\')
        at = next_special(at + 2, in->end);
    if (at == in->end || *at != '"')
        return NULL;
    in->at = at + 1;
    *len = (size_t)(at - start);
    return plain ? start : unescape(start, at, len);
}

static json_t *read_number(struct reader *in)
{
    const char *start = in->at;
    const char *digits = start + (*start == '-');
    const char *at = digits;
    int64_t value = 0;

    for (; at < in->end && at - digits < MOST_DIGITS && *at >= '0' && *at <= '9'; at++)
        value = value * 10 + (*at - '0');

    bool plain = at > digits && (*digits != '0' || at == digits + 1);
    for (; at < in->end && *at && strchr("0123456789+-.eE", *at); at++)
        plain = false;
    in->at = at;
    return plain ? json_integer(digits > start ? -value : value)
                 : json_loadb(start, (size_t)(at - start), JSON_DECODE_ANY, NULL);
}

static json_t *read_word(struct reader *in, const char *word, json_t *value)
{
    size_t len = strlen(word);

    if ((size_t)(in->end - in->at) < len || memcmp(in->at, word, len) != 0)
        return NULL;
    in->at += len;
    return value;
}

static json_t *read_value(struct reader *in, int depth);

static bool read_member(struct reader *in, json_t *object, int depth)
{
    char room[SHORT_TEXT];
    size_t len = 0;
    const char *bytes = take(in, '"') ? read_string(in, &len) : NULL;

    if (!bytes || !take(in, ':'))
        return false;

    char *key = memcpy(len < sizeof room ? room : scope_alloc(len + 1), bytes, len);
    key[len] = '\0';
    return json_object_set_new_nocheck(object, key, read_value(in, depth)) == 0;
}

static json_t *read_items(struct reader *in, bool is_object, int depth)
{
    json_t *items = is_object ? json_object() : json_array();
    char closing = is_object ? '}' : ']';

    in->at++;
    if (take(in, closing))
        return items;
    do {
        if (is_object ? !read_member(in, items, depth)
                      : json_array_append_new(items, read_value(in, depth)) != 0)
            return NULL;
    } while (take(in, ','));
    return take(in, closing) ? items : NULL;
}

static json_t *read_value(struct reader *in, int depth)
{
    const char *text = NULL;
    size_t len = 0;

    switch (peek(in)) {
    case '{':
    case '[':
        return depth < MOST_DEPTH ? read_items(in, *in->at == '{', depth + 1) : NULL;
    case '"':
        in->at++;
        text = read_string(in, &len);
        return text ? json_stringn_nocheck(text, len) : NULL;
    case 't':
        return read_word(in, "true", json_true());
    case 'f':
        return read_word(in, "false", json_false());
    case 'n':
        return read_word(in, "null", json_null());
    case '\0':
        return NULL;
    default:
        return read_number(in);
    }
}

json_t *json_fast_read(const char *bytes, size_t len)
{
    struct reader in = {bytes, bytes + len};
    json_t *value = text_valid_prefix(bytes, len) == len ? read_value(&in, 0) : NULL;

    return value && !peek(&in) ? value : NULL;
}

/* Starts on the stack, and moves to the heap if it must. It has no ceiling of its own, since the
 * text is at most six times the size of a value that is already in memory. */
struct writer {
    char *start, *at, *end;
    bool on_heap;
};

static void grow(struct writer *out, size_t more)
{
    size_t len = (size_t)(out->at - out->start);
    size_t room = 2 * (len + more);
    char *start = must(realloc(out->on_heap ? out->start : NULL, room));

    if (!out->on_heap)
        memcpy(start, out->start, len);
    *out = (struct writer){start, start + len, start + room, true};
}

static inline void put(struct writer *out, const char *bytes, size_t len)
{
    if ((size_t)(out->end - out->at) < len)
        grow(out, len);
    out->at = mempcpy(out->at, bytes, len);
}

static void write_string(struct writer *out, const char *at, size_t len)
{
    const char *end = at + len;

    put(out, "\"", 1);
    for (const char *special; (special = next_special(at, end)) < end; at = special + 1) {
        const char *simple = *special ? strchr(escaped, *special) : NULL;
        char code[] = {
            '\\', 'u', '0', '0', "01"[*special >> 4 & 1], "0123456789ABCDEF"[*special & 15]};

        if (simple)
            code[1] = escapes[simple - escaped];
        put(out, at, (size_t)(special - at));
        put(out, code, simple ? 2 : sizeof code);
    }
    put(out, at, (size_t)(end - at));
    put(out, "\"", 1);
}

static void write_integer(struct writer *out, int64_t number)
{
    char digits[20];
    char *first = digits + sizeof digits;
    uint64_t left = number < 0 ? -(uint64_t)number : (uint64_t)number;

    do
        *--first = (char)('0' + left % 10);
    while ((left /= 10) > 0);
    if (number < 0)
        *--first = '-';
    put(out, first, (size_t)(digits + sizeof digits - first));
}

static void write_value(struct writer *out, const json_t *value);

static void write_object(struct writer *out, json_t *object)
{
    const char *before = "{";

    for (void *member = json_object_iter(object); member;
         member = json_object_iter_next(object, member)) {
        const char *key = json_object_iter_key(member);

        put(out, before, 1);
        write_string(out, key, strlen(key));
        put(out, ":", 1);
        write_value(out, json_object_iter_value(member));
        before = ",";
    }
    if (*before == '{')
        put(out, "{", 1);
    put(out, "}", 1);
}

static void write_value(struct writer *out, const json_t *value)
{
    char real[SHORT_TEXT];

    switch (json_typeof(value)) {
    case JSON_OBJECT:
        write_object(out, (json_t *)value);
        break;
    case JSON_ARRAY:
        put(out, "[", 1);
        EACH (item, value) {
            put(out, ",", item_index > 0);
            write_value(out, item);
        }
        put(out, "]", 1);
        break;
    case JSON_STRING:
        write_string(out, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER:
        write_integer(out, json_integer_value(value));
        break;
    case JSON_REAL:
        put(out, real, json_dumpb(value, real, sizeof real, JSON_DUMP_FLAGS));
        break;
    case JSON_FALSE:
        put(out, "false", 5);
        break;
    default:
        put(out, json_is_true(value) ? "true" : "null", 4);
    }
}

char *json_fast_text(const json_t *value)
{
    char room[FIRST_ROOM];
    struct writer out = {room, room, room + sizeof room};

    write_value(&out, value);

    char *text = text_copy(out.start, (size_t)(out.at - out.start));
    if (out.on_heap)
        free(out.start);
    return text;
}
