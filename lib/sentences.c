#include "lib/sentences.h"

#include <ctype.h>
#include <string.h>

#include "lib/fields.h"
#include "lib/prose.h"
#include "lib/text.h"

/* Headings, quotations and bullets. A minus that touches its number is no bullet. */
static const char *after_opening_marks(const char *line)
{
    for (;;) {
        line += strspn(line, " \t");

        size_t marks = strspn(line, "#>-+*");
        if (!marks || line[marks] != ' ')
            return line;
        line += marks;
    }
}

/* It is never more than twice as long. */
static char *without_marks(const char *line)
{
    char *plain = scope_alloc(2 * strlen(line) + 1);
    size_t len = 0;

    for (const char *c = after_opening_marks(line); *c; c++) {
        bool after_gap = len == 0 || plain[len - 1] == ' ';
        bool multiplies =
            *c == '*' && len > 0 &&
            (after_gap ? c[1] == ' '
                       : isdigit((unsigned char)plain[len - 1]) && isdigit((unsigned char)c[1]));

        if (text_starts(c, "](") && strchr(c, ')')) {
            c = strchr(c, ')');
        } else if (*c == '|' && len > 0 && !text_blank(c + 1)) {
            len -= after_gap;
            plain[len++] = ',';
            plain[len++] = ' ';
        } else if ((unsigned char)*c <= ' ' || *c == '_') {
            plain[len] = ' ';
            len += !after_gap;
        } else if (multiplies || !strchr("*`[]|", *c)) {
            plain[len++] = *c;
        }
    }
    plain[len] = '\0';
    return plain;
}

/* Whether the word before a full stop is a title, an initial or the number of a list's item. */
static bool is_shortened(const char *text, size_t stop)
{
    size_t start = stop;

    while (start > 0 && isalnum((unsigned char)text[start - 1]))
        start--;
    return (start == 0 && stop > 0 && strspn(text, "0123456789") == stop) ||
           (stop - start == 1 && isalpha((unsigned char)text[start])) ||
           prose_starts(text + start,
                        CHOICES("Mr.", "Mrs.", "Ms.", "Dr.", "Prof.", "St.", "vs.")) ||
           (text_starts(text + start, "No. ") && isdigit((unsigned char)text[stop + 2]));
}

static size_t sentence_length(const char *text)
{
    size_t comma = 0;
    size_t space = 0;

    for (size_t at = 0; at < MOST_SENTENCE_BYTES; at++) {
        if (!text[at])
            return at;

        size_t wide = prose_starts(text + at, CHOICES("。", "！", "？", "।"));
        size_t end = at + (wide ? wide : 1 + strspn(text + at + 1, "\"')"));
        bool stops = strchr(".!?", text[at]) && text[end] == ' ' &&
                     !islower((unsigned char)text[end + 1]) &&
                     !(text[at] == '.' && is_shortened(text, at));
        if ((wide || stops) && end <= MOST_SENTENCE_BYTES)
            return end;
        space = text[at] == ' ' ? at : space;
        comma = strchr(",;:", text[at]) && text[at + 1] == ' ' ? at + 1 : comma;
    }
    return comma > MOST_SENTENCE_BYTES / 3 ? comma
           : space                         ? space
                                           : text_boundary(text, MOST_SENTENCE_BYTES);
}

/* In UTF-8, punctuation and symbols begin with 0xC2 or 0xE2, and emoji with 0xEF or 0xF0. */
static bool has_word(const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (isalnum(*c) || (*c > 0xC2 && *c < 0xEF && *c != 0xE2))
            return true;
    return false;
}

json_t *sentences_of(const char *text)
{
    json_t *sentences = json_array();

    for (char *rest = strf("%s", text); rest;) {
        const char *line = text_trim(strsep(&rest, "\r\n"));

        if (text_starts(line, "```") && !strchr(line, ' '))
            continue;
        for (const char *at = without_marks(line); *at; at += strspn(at, " ")) {
            size_t len = sentence_length(at);
            const char *sentence = text_trim(text_copy(at, len));

            if (has_word(sentence))
                PUSH(sentences, sentence);
            at += len;
        }
    }
    return sentences;
}
