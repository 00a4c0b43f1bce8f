/* What libFuzzer calls. FUZZ_TARGET names the target. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t len, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t len, size_t most);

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

/* libFuzzer seldom writes a long number in digits. So one change in eight puts an extreme in place
 * of a number. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t len, size_t most, unsigned seed)
{
    static const char *const extremes[] = {"0",
                                           "-1",
                                           "65536",
                                           "2147483647",
                                           "-2147483648",
                                           "4294967296",
                                           "9223372036854775807",
                                           "-9223372036854775808",
                                           "99999999999999999999",
                                           "1e18",
                                           "1e308",
                                           "-1e308",
                                           "1e-320",
                                           "nan"};
    const char *extreme = extremes[seed / 8 % COUNT(extremes)];
    size_t width = strlen(extreme);
    size_t from = len ? seed / 8 / COUNT(extremes) % len : 0;

    while (from < len && !isdigit(bytes[from]))
        from++;
    if (seed % 8 || from == len || len + width > most)
        return LLVMFuzzerMutate(bytes, len, most);

    size_t to = from;
    while (to < len && isdigit(bytes[to]))
        to++;
    memmove(bytes + from + width, bytes + to, len - to);
    for (size_t i = 0; i < width; i++)
        bytes[from + i] = (uint8_t)extreme[i];
    return from + width + len - to;
}
