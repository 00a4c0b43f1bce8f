/* written.h - tool calls that a model wrote into its answer as text. Pure.
 *
 * An answer may also merely quote a call, and that must not run. So a call counts only if:
 *   - nothing but other calls follows it, and all of them are to offered tools;
 *   - as bare or fenced JSON, nothing comes before it either;
 *   - in tags, it opens a line or a sentence, outside any code block;
 *   - it is not copied out of a tool's result. */
#ifndef TP_WRITTEN_H
#define TP_WRITTEN_H

#include "engine-worker/providers/ask.h"

/* Those of a run's tool results that might hold a call, joined, in scope. */
const char *written_in_results(const struct ask *ask);

/* Moves the calls in a model_reply's text to its `calls`. `results` is from the above. False if
 * the model set out to write a call, and garbled it. */
MUST_USE bool written_recover(json_t *record, const json_t *tools, const char *results);

/* For an answer that is still arriving: whether this beginning, or a tag here, may be a call. */
enum maybe { MAYBE_NOT, MAYBE_LATER, MAYBE_SO };
enum maybe written_opens_answer(const char *text);
enum maybe written_opens_tag(const char *at);

/* Whether `at` starts with a mark, or ends too soon to tell. */
enum maybe written_mark(const char *at, const char *mark);

/* Whether a code block is open at this place in a text. */
bool written_in_fence(const char *text, const char *at);

#endif
