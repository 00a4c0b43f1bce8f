/* What libFuzzer calls. FUZZ_TARGET names the target. */
#include <stdlib.h>

#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len);

static const struct target *chosen(void)
{
    for (const struct target *target = targets; target->name; target++)
        if (text_is(target->name, getenv("FUZZ_TARGET")))
            return target;
    fatal("Set FUZZ_TARGET to the name of a folder in tests/fuzz/corpus.");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
    static const struct target *target;

    if (!target)
        target = chosen();
    target_run(target, bytes, len);
    return 0;
}
