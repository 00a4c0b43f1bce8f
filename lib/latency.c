#include "lib/latency.h"

#include <math.h>
#include <stdlib.h>

#include "lib/order.h"

static json_t *percentile(const int64_t *sorted, size_t count, size_t percent)
{
    size_t rank = (count * percent + 99) / 100;

    return count ? json_real((double)sorted[rank - 1] / 1000) : NULL;
}

json_t *latency_summary(const json_t *micros)
{
    size_t count = json_array_size(micros);
    int64_t *sorted = scope_alloc((count + 1) * sizeof *sorted);
    double sum = 0;

    for (size_t i = 0; i < count; i++) {
        sorted[i] = json_integer_value(json_array_get(micros, i));
        sum += (double)sorted[i];
    }
    qsort(sorted, count, sizeof *sorted, order_int64);
    return OBJECT(KV("samples", (int64_t)count),
                  KV("mean_ms", count ? json_real(round(sum / (double)count) / 1000) : NULL),
                  KV("p50_ms", percentile(sorted, count, 50)),
                  KV("p95_ms", percentile(sorted, count, 95)),
                  KV("p99_ms", percentile(sorted, count, 99)));
}
