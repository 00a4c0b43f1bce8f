/* problem.h - an error as the body of an HTTP reply. Everything returned is in scope. */
#ifndef TP_PROBLEM_H
#define TP_PROBLEM_H

#include "lib/json.h"

#define PROBLEM_MEDIA_TYPE "application/problem+json"

/* The kind that has this HTTP status, or else ERR_INTERNAL. */
enum error_kind problem_kind(int64_t status);

/* Such as "NOT FOUND". */
const char *problem_title(enum error_kind kind);

/* RFC 9457 problem details. `instance` is the path that was asked for, or NULL. */
json_t *problem_details(const struct error *err, const char *instance);

/* The same in OpenAI's shape. With no `code`, it has the kind's. `pointer` is as in struct error.
 */
json_t *problem_openai(enum error_kind kind, const char *code, const char *message,
                       const char *pointer);

#endif
