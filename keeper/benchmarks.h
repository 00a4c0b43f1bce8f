/* benchmarks.h - the keeper's side of a benchmark (see lib/benchmarks.h).
 *
 * The input is {test_id}, and the worker's outcome {micros[]}. Each step is stored as the errand's
 * progress, so its answer follows a durable commit, as an append's does. For the round trip that is
 * all, and the worker times it. The other samples need a transaction of their own: the keeper takes
 * one after the turn, and answers with {micros} or {error}. */
#ifndef TP_KEEPER_BENCHMARKS_H
#define TP_KEEPER_BENCHMARKS_H

#include "keeper/errands.h"

extern const struct errand_rules benchmark_rules;

void benchmarks_free(void);

#endif
