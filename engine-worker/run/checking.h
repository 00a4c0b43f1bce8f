/* checking.h - holds a run's answer to its expectation (lib/expect.h). Pure.
 *
 *                check_start              check_result: passed
 *     answered --------------> checking -----------------------> finished, with the result
 *      ^   ^     interrupted    | | `------------- failed -----> finished, with the `error`
 *      |   `--------------------' |
 *      `---- more turns <---------' handed_back, with the `text` that the model then reads
 *
 * A check changes nothing, so an interrupted one is simply made again. Its record is
 * {try, outcome, checks: [{type, subject, passed, detail?}], text?, error?}, where a type is file,
 * contains, schema or command.
 *
 * An answer that misses only a lenient schema is handed back too, but never fails. When there are
 * no more tries the outcome is `warned`, and it is the result, as it was written. The keeper stores
 * the same outcome if it can grant no model call for the next try. */
#ifndef TP_CHECKING_H
#define TP_CHECKING_H

#include "engine-worker/run/state.h"

/* The latest turn's report, or else its text, as the run's result. In scope, or borrowed. */
const char *checking_answer(const struct run_state *state);

/* The check_start that must come before that is the result; NULL if none must. */
json_t *checking_intent(const struct run_state *state);

/* The check_result for what an act found: {checks, refused?}, or {text} if it could not look. */
json_t *checking_record(const struct run_state *state, const json_t *found);

/* The check_result to store if the next model call cannot be made; NULL if the run must then end.
 */
json_t *checking_otherwise(const struct run_state *state);

/* Takes a check_start or a check_result. */
void checking_apply(struct run_state *state, const json_t *record);

#endif
