#include "lib/order.h"

#include <stdlib.h>
#include <string.h>

int order_int64(const void *one, const void *other)
{
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;

    return (a > b) - (a < b);
}

static int by_bytes(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

json_t *order_texts(const json_t *texts)
{
    size_t count = json_array_size(texts);
    const char **all = scope_alloc((count + 1) * sizeof *all);
    json_t *ordered = json_array();

    EACH (text, texts)
        all[text_index] = json_string_value(text);
    qsort(all, count, sizeof *all, by_bytes);
    for (size_t i = 0; i < count; i++)
        PUSH(ordered, all[i]);
    return ordered;
}
