/* amounts.c - see spelling.h. */
#include <ctype.h>
#include <string.h>

#include "reader/query/spelling.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SPACES " ", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89"
#define MOST_INTEGER_DIGITS 18

static const char *const spaces[] = {SPACES, NULL};
static const char *const minuses[] = {"-", "−", "–", "—", NULL};
static const char *const separators[] = {",", ".", "'", "’", SPACES, NULL};

/* Where one starts another, the longer is first. */
static const char *const currencies[] = {
    "$",   "€",   "£",   "¥",   "₹",   "₩",   "₽", "₺",   "₪",   "₫",   "฿",   "₴",
    "₦",   "₱",   "￥",  "円",  "元",  "US$", "CA$", "AU$", "NZ$", "HK$", "MX$", "R$",
    "C$",  "A$",  "S$",  "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "CNY",
    "INR", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "BRL", "MXN", "ZAR", "SGD", "HKD",
    "KRW", "TRY", "AED", "RUB", "kr.", "kr",  "zł",  "Kč",  "Fr.", "Rs.", "Rs",  NULL};

/* Moves past whichever of the words is there, and returns it. */
static const char *skip(const char **at, const char *const *words)
{
    for (; **at && *words; words++) {
        if (**words == **at && strncmp(*at, *words, strlen(*words)) == 0) {
            *at += strlen(*words);
            return *words;
        }
    }
    return NULL;
}

struct trimmings {
    int signs, opened, closed, percents;
    bool negative, plus;
};

/* What may stand before or after the digits, in any order. */
static void skip_trimmings(const char **at, bool after, struct trimmings *seen, struct amount *out)
{
    while (**at && !isdigit((unsigned char)**at)) {
        const char *word;

        if (skip(at, minuses) || (!after && skip(at, WORDS("(")) && ++seen->opened)) {
            seen->signs++;
            seen->negative = true;
        } else if (!after && skip(at, WORDS("+"))) {
            seen->signs++;
            seen->plus = true;
        } else if (after && (word = skip(at, WORDS("CR", "Cr", "DR", "Dr")))) {
            seen->signs++;
            seen->negative = out->is_credit = *word == 'C';
        } else if (after && skip(at, WORDS(")"))) {
            seen->closed++;
        } else if (after && skip(at, WORDS("%"))) {
            seen->percents++;
        } else if (!out->currency && (word = skip(at, currencies))) {
            out->currency = word;
        } else if (!skip(at, spaces)) {
            return;
        }
    }
}

static size_t copy_digits(const char **at, char **plain)
{
    size_t count = 0;

    for (; isdigit((unsigned char)**at); count++)
        *(*plain)++ = *(*at)++;
    return count;
}

/* Groups are of three digits; in India, all but the last are of two. Returns how many, or -1. */
static int copy_whole_part(const char **at, char mark, char **plain)
{
    const char *first = *at, *used = NULL;
    size_t size = copy_digits(at, plain);
    int groups = 1;

    if (size == 0 || size > 3 || *first == '0')
        return size > 0;
    for (;; groups++) {
        const char *next = *at;
        const char *separator = *next == mark ? NULL : skip(&next, separators);

        if (!separator || !isdigit((unsigned char)*next))
            return groups == 1 || size == 3 ? groups : -1;
        *at = next;
        size = copy_digits(at, plain);
        if ((used && used != separator) || (size != 3 && !(size == 2 && *separator == ',')))
            return -1;
        used = separator;
    }
}

/* U+FF01 to U+FF5E stand for ! to ~. */
const char *narrowed(const char *text, char room[DECIMAL_ROOM])
{
    char *end = room;

    if (!strchr(text, '\xEF') || strnlen(text, DECIMAL_ROOM) == DECIMAL_ROOM)
        return text;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        int place = *at == 0xEF && (at[1] == 0xBC || at[1] == 0xBD) && at[2]
                        ? (at[1] - 0xBC) * 64 + at[2] - 0x80
                        : 0;
        bool wide = place > 0 && ' ' + place <= '~';

        *end++ = (char)(wide ? ' ' + place : *at);
        at += wide ? 2 : 0;
    }
    *end = '\0';
    return room;
}

bool amount_read(const char *text, char mark, struct amount *out)
{
    char plain[DECIMAL_ROOM], *end = plain, room[DECIMAL_ROOM] = {0};

    text = narrowed(text, room);

    const char *at = text + (*text == '\''); /* a spreadsheet's sign for "keep this as typed" */
    struct trimmings seen = {0};

    *out = (struct amount){0};
    if (strnlen(text, sizeof plain) == sizeof plain)
        return false;
    skip_trimmings(&at, false, &seen, out);

    int groups = copy_whole_part(&at, mark, &end);
    size_t whole_digits = (size_t)(end - plain);
    if (*at == mark && (isdigit((unsigned char)at[1]) || (at[1] == '-' && groups > 0))) {
        at += at[1] == '-' ? 2 : 1; /* 12,- is twelve exactly */
        *end++ = '.';
        (void)copy_digits(&at, &end);
        out->has_decimals = true;
    }
    /* 12E3, with neither decimals nor a sign, is likelier a code. */
    if ((*at == 'e' || *at == 'E') && (out->has_decimals || at[1] == '+' || at[1] == '-')) {
        *end++ = *at++;
        if (*at == '+' || *at == '-')
            *end++ = *at++;
        (void)copy_digits(&at, &end);
        out->has_decimals = true;
    }
    *end = '\0';
    skip_trimmings(&at, true, &seen, out);
    if (*at || groups < 0 || seen.signs > 1 || seen.opened != seen.closed || seen.percents > 1 ||
        !decimal_parse(plain, &out->value))
        return false;

    out->value.exponent -= 2 * seen.percents;
    out->has_decimals |= seen.percents > 0;
    out->is_code = !out->has_decimals && !out->currency &&
                   ((*plain == '0' && whole_digits > 1) || whole_digits > MOST_INTEGER_DIGITS ||
                    (seen.plus && whole_digits > 9)); /* a telephone number */
    if (seen.negative)
        out->value = decimal_negate(out->value);
    return true;
}

bool is_placeholder(const char *text)
{
    static const char *const words[] = {"n/a", "na", "n.a.", "null", "none", "nil", "nan", "\\N"};

    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    while (skip(&text, minuses) || skip(&text, spaces) || skip(&text, currencies))
        continue;
    return !*text;
}
