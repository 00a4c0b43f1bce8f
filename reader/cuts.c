#include "reader/cuts.h"

#include <stdlib.h>
#include <string.h>

#include "lib/text.h"

enum cut { IN_CHARACTER, IN_WORD, AFTER_WORD, AFTER_LINE, AFTER_SENTENCE, AFTER_PARAGRAPH };

static bool ends_sentence(const char *text, size_t len)
{
    static const char *const stops[] = {". ", "! ", "? ", ".\n", "!\n", "?\n", "。", "！", "？"};

    for (size_t i = 0; i < COUNT(stops); i++) {
        size_t size = strlen(stops[i]);
        if (len >= size && text[len - size] == *stops[i] &&
            memcmp(text + len - size, stops[i], size) == 0)
            return true;
    }
    return false;
}

static enum cut cut_at(const char *text, size_t at)
{
    if (((unsigned char)text[at] & 0xC0) == 0x80)
        return IN_CHARACTER;
    if (at >= 2 && text[at - 1] == '\n' && text[at - 2] == '\n')
        return AFTER_PARAGRAPH;
    if (ends_sentence(text, at))
        return AFTER_SENTENCE;
    if (text[at - 1] == '\n')
        return AFTER_LINE;
    return text[at - 1] == ' ' || text[at - 1] == '\t' ? AFTER_WORD : IN_WORD;
}

/* The best cut from `first` to `last`; of equals, the nearest to `aim`. */
static size_t best_cut(const char *text, size_t first, size_t last, size_t aim)
{
    size_t best = aim;
    enum cut kind = cut_at(text, aim);

    for (size_t at = first; at <= last; at++) {
        enum cut here = cut_at(text, at);

        if (here > kind ||
            (here == kind && labs((long)at - (long)aim) < labs((long)best - (long)aim))) {
            best = at;
            kind = here;
        }
    }
    return best;
}

size_t cut_end(const char *text, size_t len, size_t most)
{
    return len <= most ? len : best_cut(text, most * 2 / 3, most, most);
}

size_t cut_overlap(const char *text, size_t len)
{
    return best_cut(text, len * 68 / 100, len * 82 / 100, len * 3 / 4);
}
