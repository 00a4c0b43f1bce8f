#include "lib/words.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"

#define MOST_WORD_BYTES 80

static const char commonest[] =
    " a about am an and any are as at be been but by can could did do does for from had has have he"
    " her his how i if in into is it its me my of on or our s she should so t than that the their"
    " them then there these they this those to us was we were what when where which who why will"
    " with would you your ";

/* How many bytes part two words here. Beyond ASCII: a no-break space, or U+2000 to U+203F, which
 * has the dashes and curly quotes. */
static size_t gap_at(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return !isalnum((unsigned char)*at);
    return text_starts(at, "\xC2\xA0") ? 2 : text_starts(at, "\xE2\x80") && at[2] ? 3 : 0;
}

json_t *words_to_search(const char *text, size_t most)
{
    json_t *telling = json_array(), *common = json_array();

    for (const char *at = text; *at && json_array_size(telling) < most;) {
        size_t len = 0;

        while (!gap_at(at + len))
            len++;
        if (len > 0 && len <= MOST_WORD_BYTES) {
            char *word = text_copy(at, len);

            for (char *c = word; *c; c++)
                *c = (char)tolower((unsigned char)*c);
            json_t *list = strstr(commonest, strf(" %s ", word)) ? common : telling;
            if (!json_holds(list, word) && json_array_size(list) < most)
                PUSH(list, word);
        }
        at += len ? len : gap_at(at);
    }
    return json_array_size(telling) ? telling : common;
}
