/* latency.h - sums up how long something took, over many samples. */
#ifndef TP_LATENCY_H
#define TP_LATENCY_H

#include "lib/json.h"

/* From an array of whole microseconds, in any order: {samples, mean_ms, p50_ms, p95_ms, p99_ms}.
 * With no samples the times are null.
 *
 * A percentile is by nearest rank: the smallest sample that at least that share of them do not
 * exceed. So it is always a time that was measured. The mean is rounded to a microsecond. */
json_t *latency_summary(const json_t *micros);

#endif
