#include "engine-worker/providers/prose.h"

#include <string.h>

#include "engine-worker/providers/written.h"
#include "lib/text.h"

#define SPACE " \t\r\n"
#define OPEN "<think>"
#define CLOSE "</think>"

/* An opening that is still undecided after this many bytes is held to the end. */
#define MOST_OPENING_BYTES 256

/* Whether the first </think> of a text that opened none ends its thinking, or is being talked
 * about. */
static bool ends_thinking(const char *text, const char *close)
{
    if (close == text)
        return true;
    return !strchr("`\"'", close[-1]) && !(close[-1] == ' ' && close[strlen(CLOSE)] != '\n') &&
           !memmem(text, (size_t)(close - text), OPEN, strlen(OPEN)) &&
           !written_in_fence(text, close);
}

void prose_split(const struct prose *prose, json_t *record)
{
    const char *text = json_str(record, "text");
    const char *close = strstr(text, CLOSE);
    bool opened = text_starts(text, OPEN);
    bool apart = json_get(record, "reasoning") && close != text; /* the server has done this */
    bool unopened = close ? prose->starts_thinking || ends_thinking(text, close)
                          : prose->starts_thinking && json_bool(record, "cut_off");

    if (!opened && (apart || !unopened))
        return;

    const char *start = text + (opened ? strlen(OPEN) : 0);
    const char *thinking = text_trim(close ? text_copy(start, (size_t)(close - start)) : start);
    if (*thinking)
        PUT(record, "reasoning",
            strf("%s%s", text_or(json_str(record, "reasoning"), ""), thinking));
    PUT(record, "text", close ? text_trim(close + strlen(CLOSE)) : "");
}

/* Each of these passes what it can, and returns whether the state has changed. */

static bool pass_opening(struct prose *prose, const char *text)
{
    prose->passed += strspn(text + prose->passed, SPACE);

    enum maybe opens = written_mark(text + prose->passed, OPEN);
    if (opens == MAYBE_LATER)
        return false;
    prose->state = opens == MAYBE_SO || prose->starts_thinking ? PROSE_THINKING : PROSE_STARTING;
    return true;
}

static bool pass_thinking(struct prose *prose, const char *text)
{
    const char *at = text + prose->passed;
    const char *close = strstr(at, CLOSE);

    if (!close) {
        prose->passed += (size_t)max64((int64_t)strlen(at) - (int64_t)strlen(CLOSE), 0);
        return false;
    }
    prose->passed = (size_t)(close - text) + strlen(CLOSE);
    prose->past_thinking = true;
    prose->state = PROSE_STARTING;
    return true;
}

static bool pass_starting(struct prose *prose, const char *text)
{
    prose->passed += strspn(text + prose->passed, SPACE);

    const char *at = text + prose->passed;
    enum maybe call = !*at ? MAYBE_LATER : prose->has_tools ? written_opens_answer(at) : MAYBE_NOT;
    if (call == MAYBE_LATER && strnlen(at, MOST_OPENING_BYTES) < MOST_OPENING_BYTES)
        return false;
    prose->state = call == MAYBE_NOT ? PROSE_FLOWING : PROSE_HELD;
    return true;
}

/* Stops before a '<' that may begin a tag. */
static bool pass_flowing(struct prose *prose, const char *text)
{
    for (;; prose->passed++) {
        prose->passed += strcspn(text + prose->passed, "<");

        const char *at = text + prose->passed;
        enum maybe call = prose->has_tools ? written_opens_tag(at) : MAYBE_NOT;
        enum maybe close = prose->past_thinking ? MAYBE_NOT : written_mark(at, CLOSE);

        if (!*at || call == MAYBE_LATER || close == MAYBE_LATER ||
            (close == MAYBE_SO && !at[strlen(CLOSE)]))
            return false;
        prose->past_thinking = prose->past_thinking || close == MAYBE_SO;
        if (call == MAYBE_SO || (close == MAYBE_SO && ends_thinking(text, at))) {
            prose->state = call == MAYBE_SO ? PROSE_HELD : PROSE_THINKING;
            return true;
        }
    }
}

const char *prose_news(struct prose *prose, const char *text)
{
    static bool (*const passers[])(struct prose *, const char *) = {pass_opening, pass_thinking,
                                                                    pass_starting, pass_flowing};
    const char *news = "";

    for (bool changed = true; changed && prose->state != PROSE_HELD;) {
        bool flowing = prose->state == PROSE_FLOWING;
        size_t from = prose->passed;

        changed = passers[prose->state](prose, text);

        /* What led up to a </think> was thinking after all. */
        if (flowing)
            news =
                prose->state == PROSE_THINKING ? "" : text_copy(text + from, prose->passed - from);
    }
    prose->shown = prose->shown || *news;
    return news;
}

const char *prose_rest(const struct prose *prose, const char *text, const char *answer)
{
    const char *rest = text + prose->passed;

    return !prose->shown ? answer : text_ends(answer, text_trim(rest)) ? rest : "";
}
