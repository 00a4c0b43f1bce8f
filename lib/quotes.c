#include "lib/quotes.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wctype.h>

#include "lib/accents.h"
#include "lib/arena.h"
#include "lib/text.h"

#define MOST_LEFT_OUT 600 /* folded bytes, for each ellipsis */
#define MOST_TRIES 1000   /* of a shortened quote's first part */
#define MOST_LINK_BYTES 2048
#define SHORT_GAP 40
#define PROBES 8
#define MOST_ANCHORS 8 /* places tried for each */
#define LEAST_PROBES 4
#define LEAST_PROBE_BYTES 3
#define ENDS ".,;:!?"
#define ELLIPSIS "..."
#define FIRST_UNSPACED 0x2E80 /* from here on, scripts put no spaces between words */

struct fold_mark {
    uint32_t at;  /* where its character starts in the original */
    uint8_t size; /* and how long that is */
    bool joined;  /* it goes on with the word before it */
};

static const char *const ligatures[] = {"ff", "fi", "fl", "ffi", "ffl", "st", "st"};

static locale_t letters;

static void load_letters(void)
{
    letters = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Loaded only once a text needs it. NULL if the system has none. */
static locale_t alphabet(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    return pthread_once(&once, load_letters) == 0 ? letters : NULL;
}

static size_t decode(const char *text, uint32_t *code)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t len = 1;

    *code = *bytes < 0xC0 ? *bytes : *bytes & (*bytes < 0xE0 ? 0x1F : *bytes < 0xF0 ? 0x0F : 0x07);
    while (*bytes >= 0xC0 && len < 4 && (bytes[len] & 0xC0) == 0x80)
        *code = *code << 6 | (bytes[len++] & 0x3F);
    return len;
}

static void encode(uint32_t code, char out[5])
{
    size_t len = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

    out[len] = '\0';
    for (size_t i = len - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3F));
    out[0] = (char)(len == 1 ? code : (0xF00U >> len & 0xFF) | code);
}

static bool within(uint32_t code, uint32_t first, uint32_t last)
{
    return code >= first && code <= last;
}

/* The ASCII character that stands for its whole kind, if it has one; 0 if it is invisible. */
static uint32_t simplest(uint32_t code)
{
    if (within(code, 0xFF01, 0xFF5E))
        code -= 0xFF01 - '!';
    if (code < 0x80)
        return code <= ' ' ? ' ' : (uint32_t)tolower((int)code);
    if (code == 0xAD || code == 0xFEFF || code == 0x2060 || within(code, 0x200B, 0x200F) ||
        within(code, 0x300, 0x36F))
        return 0;
    if (code == 0xA0 || code == 0x202F || code == 0x3000 || code == 0x2022 ||
        within(code, 0x2000, 0x200A) || within(code, 0x2028, 0x2029))
        return ' ';
    if (within(code, 0x2010, 0x2013) || code == 0x2212)
        return '-';
    if (within(code, 0x2014, 0x2015))
        return '\t'; /* a dash that joins no words and is no minus */
    if (within(code, 0x2018, 0x201B) || code == 0x2BC || code == 0x2032 || code == 0xB4)
        return '\'';
    if (within(code, 0x201C, 0x201F) || within(code, 0x2039, 0x203A) ||
        within(code, 0x300C, 0x300F) || code == 0xAB || code == 0xBB || code == 0x2033)
        return '"';
    if (code == 0x3002)
        return '.';
    if (accent_base(code))
        return (uint32_t)accent_base(code);
    return alphabet() ? towlower_l(code, alphabet()) : code;
}

static bool is_wordy(uint32_t code)
{
    if (code < 0x80)
        return isalnum((int)code);
    return within(code, 0xFB00, 0xFB06) ||
           (code < FIRST_UNSPACED && (!alphabet() || iswalnum_l(code, alphabet())));
}

static bool is_digit(char c)
{
    return isdigit((unsigned char)c);
}

/* The length of what nobody would quote: a link's target, a footnote's number, a page's mark. */
static size_t furniture(const char *at, bool starts_line)
{
    if (*at == ']' && at[1] == '(') {
        for (size_t len = 2, depth = 1; (unsigned char)at[len] > ' '; len++) {
            depth += (size_t)(at[len] == '(') - (size_t)(at[len] == ')');
            if (depth == 0 || len == MOST_LINK_BYTES)
                return depth == 0 ? len + 1 : 0;
        }
    }
    if (*at != '[')
        return starts_line && *at == '>';
    if (starts_line && text_starts(at, "[Page "))
        return strcspn(at, "\n");

    size_t digits = strspn(at + 1, "0123456789");
    return digits > 0 && digits < 4 && strchr("]\\", at[1 + digits]) ? 1 + digits : 0;
}

struct folding {
    struct folded out;
    uint32_t last; /* the character that was kept last */
    char gap;      /* what has been dropped since: nothing, a space, or a hyphen */
    bool spaced;   /* that parts two words */
};

static void emit(struct folding *folding, const char *bytes, size_t at, size_t size, bool joined)
{
    for (; *bytes; bytes++, joined = true) {
        folding->out.marks[folding->out.len] =
            (struct fold_mark){(uint32_t)at, (uint8_t)size, joined};
        folding->out.text[folding->out.len++] = *bytes;
    }
}

static bool is_minus(const struct folding *folding, const char *after)
{
    return (folding->spaced || !is_wordy(folding->last)) &&
           !(folding->last < 0x80 && is_digit((char)folding->last)) &&
           (is_digit(*after) || (*after == '$' && is_digit(after[1])));
}

/* Returns whether the character is dropped. A word goes on past a hyphen, even at the end of a
 * line, and past an apostrophe unless that is a possessive's. */
static bool drop(struct folding *folding, uint32_t code, const char *after)
{
    if (code == '-' && !is_minus(folding, after)) {
        folding->gap = '-';
    } else if (code == '\'') {
        folding->spaced |= *after == 's' && !isalpha((unsigned char)after[1]);
    } else if (code && code < 0x80 && strchr(" \t\"*_`#|[]\\", (int)code)) {
        folding->spaced |= folding->gap != '-' || after[-1] != '\n';
        if (!folding->gap)
            folding->gap = ' ';
    } else {
        return code == 0;
    }
    return true;
}

static void keep(struct folding *folding, uint32_t code, size_t at, size_t size)
{
    const struct folded *out = &folding->out;
    bool after_digit = out->len > 0 && is_digit(out->text[out->len - 1]);
    bool digit = code < 0x80 && is_digit((char)code);
    bool joined = !folding->spaced && is_wordy(folding->last) && is_wordy(code);
    char bytes[5];

    if (digit && after_digit && folding->gap)
        emit(folding, folding->gap == '-' ? "-" : " ", at, 0, joined);
    if (code == '.' || code == ',')
        joined = after_digit && !folding->gap && is_digit(out->original[at + size]);
    else if (digit && !folding->gap && out->len > 0)
        joined |= folding->last == '-' || out->marks[out->len - 1].joined;
    encode(code, bytes);
    emit(folding,
         code == 0x2026                 ? ELLIPSIS
         : within(code, 0xFB00, 0xFB06) ? ligatures[code - 0xFB00]
                                        : bytes,
         at, size, joined);
    *folding = (struct folding){*out, code};
}

struct folded quote_fold(const char *text)
{
    size_t room = 2 * strlen(text) + sizeof(uint32_t); /* a lower-case letter may be the longer */
    struct folding folding = {
        {text, scope_alloc_raw(room), 0, scope_alloc_raw(room * sizeof(struct fold_mark))}};

    for (size_t at = 0, size = 0; text[at]; at += size) {
        uint32_t code = 0;

        size = furniture(text + at, at == 0 || text[at - 1] == '\n');
        if (size > 0)
            continue;
        size = decode(text + at, &code);
        code = simplest(code);
        if (!drop(&folding, code, text + at + size))
            keep(&folding, code, at, size);
    }
    folding.out.text[folding.out.len] = '\0';
    folding.out.marks[folding.out.len] = (struct fold_mark){0};
    return folding.out;
}

/* Folded bytes. */
struct piece {
    const char *text;
    size_t len;
};

static struct piece trimmed(const char *text, size_t len)
{
    for (; len > 0 && strchr(ENDS, *text) && !(*text == '.' && is_digit(text[1])); len--)
        text++;
    while (len > 0 && strchr(ENDS, text[len - 1]))
        len--;
    return (struct piece){text, len};
}

/* The first place from `from` to `last` where the piece stands as whole words; or NULL. */
static const char *find_piece(const struct folded *source, struct piece piece, size_t from,
                              size_t last)
{
    size_t end = last + piece.len < source->len ? last + piece.len : source->len;

    for (const char *at;
         from < end && (at = memmem(source->text + from, end - from, piece.text, piece.len));) {
        from = (size_t)(at - source->text);
        if (!source->marks[from].joined && !source->marks[from + piece.len].joined)
            return at;
        from++;
    }
    return NULL;
}

static struct stretch stretch_of(const struct folded *source, size_t from, size_t to)
{
    return (struct stretch){source->marks[from].at,
                            (size_t)source->marks[to - 1].at + source->marks[to - 1].size};
}

/* "is ... safe" does not quote "is not safe". */
static bool hides_a_denial(const struct folded *source, size_t from, size_t to)
{
    if (to == from || to - from > SHORT_GAP)
        return false;

    struct stretch gap = stretch_of(source, from, to);
    const char *words = strf(" %.*s ", (int)(gap.to - gap.from), source->original + gap.from);
    return strcasestr(words, "not ") || strcasestr(words, " no ") || strcasestr(words, " never ");
}

/* Where the pieces after the first end, if they follow on from `at`; else 0. */
static size_t follow(const char *rest, const struct folded *source, size_t at)
{
    while (*rest) {
        const char *next = strstr(rest + strspn(rest, "."), ELLIPSIS);
        size_t len = next ? (size_t)(next - rest) : strlen(rest);
        size_t dots = strspn(rest, ".");
        struct piece piece = trimmed(rest + dots, len - dots);
        const char *found = piece.len ? find_piece(source, piece, at, at + MOST_LEFT_OUT) : NULL;

        if (piece.len && (!found || hides_a_denial(source, at, (size_t)(found - source->text))))
            return 0;
        at = found ? (size_t)(found - source->text) + piece.len : at;
        rest += len;
    }
    return at;
}

static bool find_shortened(struct piece whole, const struct folded *source, struct stretch *found)
{
    const char *rest = memmem(whole.text, whole.len, ELLIPSIS, strlen(ELLIPSIS));
    struct piece first = trimmed(whole.text, rest ? (size_t)(rest - whole.text) : 0);
    size_t from = 0;

    for (int tries = 0; rest && first.len > 0 && tries < MOST_TRIES; tries++, from++) {
        const char *at = find_piece(source, first, from, source->len);
        if (!at)
            break;
        from = (size_t)(at - source->text);

        size_t end = follow(rest, source, from + first.len);
        if (end > 0) {
            *found = stretch_of(source, from, end);
            found->shortened = true;
            return true;
        }
    }
    return false;
}

static struct piece whole_of(const struct folded *quote)
{
    size_t dots = text_starts(quote->text, ELLIPSIS) ? strspn(quote->text, ".") : 0;

    return trimmed(quote->text + dots, quote->len - dots);
}

bool quote_find(const struct folded *quote, const struct folded *source, struct stretch *found)
{
    struct piece whole = whole_of(quote);
    const char *at = whole.len ? find_piece(source, whole, 0, source->len) : NULL;

    if (!at)
        return find_shortened(whole, source, found);

    size_t from = (size_t)(at - source->text);
    *found = stretch_of(source, from, from + whole.len);
    return true;
}

/* How many of the quote's eighths are about where they would be if it began at `origin`, and the
 * whole words that those cover. */
static int score_at(struct piece quote, const struct folded *source, int64_t origin,
                    struct stretch *found)
{
    int64_t size = (int64_t)quote.len / PROBES, slack = 2 * size, from = 0, to = 0;
    int score = 0;

    for (int64_t offset = 0; offset < PROBES * size; offset += size) {
        int64_t start = max64(to, origin + offset - slack);
        int64_t end = min64(origin + offset + size + slack, (int64_t)source->len);
        const char *at = start < end ? memmem(source->text + start, (size_t)(end - start),
                                              quote.text + offset, (size_t)size)
                                     : NULL;
        if (!at)
            continue;
        to = at - source->text + size;
        from = score++ == 0 ? to - size : from;
    }
    if (score < LEAST_PROBES)
        return 0;
    while (from > 0 && source->marks[from].joined)
        from--;
    while (source->marks[to].joined)
        to++;
    *found = stretch_of(source, (size_t)from, (size_t)to);
    return score;
}

int quote_nearest(const struct folded *quote, const struct folded *source, struct stretch *found)
{
    struct piece whole = whole_of(quote);
    size_t size = whole.len / PROBES;
    const char *end = source->text + source->len;
    int best = 0;

    for (size_t offset = 0; size >= LEAST_PROBE_BYTES && offset < PROBES * size; offset += size) {
        const char *at = source->text;

        for (int tries = 0; tries < MOST_ANCHORS &&
                            (at = memmem(at, (size_t)(end - at), whole.text + offset, size));
             tries++, at++) {
            struct stretch near = {0};
            int score = score_at(whole, source, at - source->text - (int64_t)offset, &near);

            if (score > best) {
                best = score;
                *found = near;
            }
        }
    }
    return best;
}
