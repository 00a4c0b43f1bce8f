#include "reader/charset.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <uchardet/uchardet.h>

#include "lib/arena.h"
#include "lib/text.h"

#define UTF8 "UTF-8"
#define WESTERN "WINDOWS-1252"
#define REPLACEMENT "\xEF\xBF\xBD"
#define MOST_GUESSED_BYTES MIB

/* What browsers take these names to mean, which is mostly a larger set than the one named. */
static const struct {
    const char *names, *meant;
} labels[] = {
    {" utf-8 utf8 ", UTF8},
    {" iso-8859-1 iso8859-1 latin1 latin-1 ascii us-ascii cp1252 windows-1252 ", WESTERN},
    {" iso-8859-9 latin5 ", "WINDOWS-1254"},
    {" iso-8859-8-i ", "ISO-8859-8"},
    {" tis-620 iso-8859-11 windows-874 ", "CP874"},
    {" gb2312 gbk x-gbk ", "GB18030"},
    {" big5 ", "BIG5-HKSCS"},
    {" shift_jis shift-jis sjis x-sjis ", "CP932"},
    {" euc-kr ks_c_5601-1987 windows-949 ", "CP949"},
    {" x-mac-cyrillic ", "MAC-CYRILLIC"},
    {" utf-16 unicode ", "UTF-16LE"},
};

const char *charset_named(const char *text, const char *key)
{
    const char *value = text ? strcasestr(text, key) : NULL;

    if (!value)
        return NULL;
    value += strlen(key);
    value += strspn(value, " \t=\"'");
    return text_copy(value, strcspn(value, " \t\r\n;\"'?>"));
}

static const char *meaning_of(const char *label)
{
    for (size_t i = 0; i < COUNT(labels); i++)
        if (strcasestr(labels[i].names, strf(" %s ", label)))
            return labels[i].meant;
    return label;
}

/* NULL if iconv does not know the charset. Bytes that it does not have become U+FFFD. */
static const char *convert(const struct document *document, const char *charset)
{
    iconv_t converter = iconv_open(UTF8, charset);
    if ((intptr_t)converter == -1)
        return NULL;

    char *in = (char *)document->bytes;
    size_t left = document->len;
    size_t room = left * 4 + sizeof REPLACEMENT;
    char *text = scope_alloc_raw(room);
    char *out = text;

    while (iconv(converter, &in, &left, &out, &room) == (size_t)-1 && errno != E2BIG &&
           room >= sizeof REPLACEMENT && left > 0) {
        out = mempcpy(out, REPLACEMENT, sizeof REPLACEMENT - 1);
        room -= sizeof REPLACEMENT - 1;
        in++;
        left--;
    }
    (void)iconv(converter, NULL, NULL, &out, &room); /* some charsets hold a last letter back */
    (void)iconv_close(converter);
    return text_repair(text, (size_t)(out - text));
}

static const char *guess(const struct document *document)
{
    uchardet_t detector = must(uchardet_new());
    const char *name = "";

    if (uchardet_handle_data(detector, document->bytes,
                             (size_t)min64((int64_t)document->len, MOST_GUESSED_BYTES)) == 0) {
        uchardet_data_end(detector);
        name = strf("%s", uchardet_get_charset(detector));
    }
    uchardet_delete(detector);

    /* The two differ in little but capitals, and the first is all but unused. */
    return strcasestr(name, "MAC-CYRILLIC") ? "WINDOWS-1251" : name;
}

/* Above 0 if most of what is not ASCII reads as UTF-8, and below if most does not. */
static int64_t utf8_evidence(const struct document *document)
{
    int64_t evidence = 0;

    for (size_t at = 0; at < document->len; at++) {
        size_t end = at + text_valid_prefix(document->bytes + at, document->len - at);

        for (; at < end; at++)
            evidence += (unsigned char)document->bytes[at] >= 0xC0;
        evidence -= at < document->len && document->bytes[at];
    }
    return evidence;
}

static const char *by_name(const struct document *document, const char *label)
{
    if (text_blank(label))
        return NULL;

    /* Servers announce these two by default, whatever the file holds. */
    const char *charset = meaning_of(label);
    if ((text_is(charset, UTF8) && utf8_evidence(document) < 0) ||
        (text_is(charset, WESTERN) && utf8_evidence(document) > 0))
        return NULL;
    return convert(document, charset);
}

static const char *by_mark(const struct document *document)
{
    const char *bytes = document->bytes;

    if (document->len >= 4 &&
        (memcmp(bytes, "\xFF\xFE\0\0", 4) == 0 || memcmp(bytes, "\0\0\xFE\xFF", 4) == 0))
        return convert(document, "UTF-32");
    if (text_starts(bytes, "\xFF\xFE") || text_starts(bytes, "\xFE\xFF"))
        return convert(document, "UTF-16");
    return text_starts(bytes, "\xEF\xBB\xBF") ? convert(document, UTF8) : NULL;
}

static bool is_wide(const char *label)
{
    return label && strcasestr(meaning_of(label), "utf-16");
}

/* A stray NUL does not spoil a text. UTF-16 with no mark has many, and text_decode tells it apart.
 */
static bool seems_binary(const struct document *document)
{
    size_t controls = 0;

    for (size_t at = 0; at < document->len; at++)
        controls += (unsigned char)document->bytes[at] < '\t';
    return controls > 1 + document->len / 200 && memchr(document->bytes, 0, document->len);
}

const char *charset_decode(const struct document *document, const char *inside, struct error *err)
{
    const char *text = by_mark(document);

    if (!text && !is_wide(document->charset) && seems_binary(document)) {
        text = text_decode(document->bytes, document->len);
        if (!text)
            fail(err, ERR_MEDIA_TYPE, "It is binary, not text.");
        return text;
    }
    if (!text)
        text = by_name(document, document->charset);
    if (!text && !is_wide(inside)) /* it could not have been read, if that were true */
        text = by_name(document, inside);
    if (!text && !strstr(document->bytes, "\x1B$")) /* ISO-2022's escape: it would pass for ASCII */
        text = by_name(document, UTF8);
    if (!text)
        text = by_name(document, guess(document));
    if (!text)
        text = convert(document, WESTERN);
    text = text ? text_decode(text, strlen(text)) : NULL;
    if (!text)
        fail(err, ERR_MEDIA_TYPE, "It is not text in any charset that this system knows.");
    return text;
}

const char *charset_of_xml(const struct document *document)
{
    const char *start = document->bytes;
    const char *prolog = text_starts(start, "<?xml") ? text_copy(start, strcspn(start, ">")) : NULL;

    return charset_named(prolog, "encoding");
}

const char *read_text(const struct document *document, struct error *err)
{
    return charset_decode(document, charset_of_xml(document), err);
}
