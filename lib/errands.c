#include "lib/errands.h"

#include "lib/problem.h"
#include "lib/text.h"

static const struct {
    int status;
    const char *code;
} faults[] = {
#define X(name, status, code) [name] = {status, code},
    ERRAND_FAULTS(X)
#undef X
};

json_t *errand_failure(enum errand_fault fault, const char *error)
{
    return OBJECT(KV("error", error), KV("code", faults[fault].code),
                  KV("status", faults[fault].status));
}

bool errand_failed_with(const json_t *outcome, enum errand_fault fault)
{
    return text_is(json_str(outcome, "code"), faults[fault].code);
}

enum error_kind errand_error_kind(const json_t *failure)
{
    return problem_kind(json_int(failure, "status"));
}

json_t *errand_problem(const json_t *failure, const char *path)
{
    struct error err = {errand_error_kind(failure)};
    json_t *problem = problem_details(&err, path);

    /* No kind of error has this status, which is 1.x's. */
    if (errand_failed_with(failure, FAULT_NOT_INSTALLED))
        json_merge(problem, OBJECT(KV("type", "https://tadpole.os/errors/not-implemented"),
                                   KV("title", "NOT IMPLEMENTED"), KV("severity", "ERROR"),
                                   KV("status", faults[FAULT_NOT_INSTALLED].status)));
    return json_merge(problem, OBJECT(KV("detail", json_get(failure, "error")),
                                      KV("error_code", json_get(failure, "code"))));
}
