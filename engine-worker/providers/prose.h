/* prose.h - which part of a model's text is meant for people. Pure.
 *
 * Local servers may leave the model's thinking in it, between <think> and </think>, and the
 * model's template may have written the first of those. Tool calls may be in it too (written.h). */
#ifndef TP_PROSE_H
#define TP_PROSE_H

#include "lib/json.h"

/* Zero it, then set the first two members. */
struct prose {
    bool starts_thinking; /* the route's quirk */
    bool has_tools;

    enum { PROSE_OPENING, PROSE_THINKING, PROSE_STARTING, PROSE_FLOWING, PROSE_HELD } state;
    size_t passed; /* bytes of the text that have been shown or skipped */
    bool past_thinking, shown;
};

/* Given all the text so far: what more of it can be shown now, in scope. Perhaps nothing. */
const char *prose_news(struct prose *prose, const char *text);

/* What was held back, once the text has become this answer, with its calls left in it. */
const char *prose_rest(const struct prose *prose, const char *text, const char *answer);

/* Moves the thinking in a model_reply's text to its `reasoning`. */
void prose_split(const struct prose *prose, json_t *record);

#endif
