/* verdicts.h - holds an answer to what an expectation says of its text. This needs PCRE2. */
#ifndef TP_VERDICTS_H
#define TP_VERDICTS_H

#include "lib/json.h"

/* One of a check_result's checks. `fault` is NULL if it passed. */
json_t *verdict_new(const char *type, const char *subject, const char *fault);

/* Adds one to `checks` for each of `contains`, and one for the schema. It may take seconds. */
void verdicts_on_answer(json_t *checks, const json_t *expect, const char *answer);

#endif
