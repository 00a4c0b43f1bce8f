/* quotes.h - finds a quote in a text, however either was typeset.
 *
 * Both are first folded. What does not count: case, accents, ligatures, spacing, hyphens, quote
 * marks, Markdown's own marks, and the punctuation at a quote's ends. What does: every letter and
 * digit, all other punctuation, a minus sign, and whatever parts two numbers. A match starts and
 * ends where words do, so "5%" is not in "15%", nor "refundable" in "non-refundable". */
#ifndef TP_QUOTES_H
#define TP_QUOTES_H

#include "lib/base.h"

/* In scope. It borrows the original. */
struct folded {
    const char *original;
    char *text;
    size_t len;
    struct fold_mark *marks; /* one for each byte */
};

struct folded quote_fold(const char *text);

/* Bytes of the original. */
struct stretch {
    size_t from, to;
    bool shortened; /* the quote leaves some of it out, with an ellipsis */
};

MUST_USE bool quote_find(const struct folded *quote, const struct folded *source,
                         struct stretch *found);

/* For a quote that is not there: how many eighths of it some stretch has, or 0 if under four. */
int quote_nearest(const struct folded *quote, const struct folded *source, struct stretch *found);

#endif
