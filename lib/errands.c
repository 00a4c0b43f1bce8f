#include "lib/errands.h"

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
