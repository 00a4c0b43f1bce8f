/* benchmarks.h - the history of benchmark results, and the store's part in taking a sample. */
#ifndef TP_STORE_BENCHMARKS_H
#define TP_STORE_BENCHMARKS_H

#include "lib/benchmarks.h"
#include "sql/db.h"

/* Past either of these, the results that were stored first are dropped. */
#define MOST_RESULTS 1000
#define MOST_RESULTS_OF_A_TEST 100

/* Stores a result, which has a test_id, under its `id` or a new one. Returns it as it will be
 * listed, with null for each member that it lacks. NULL if the id is taken. */
json_t *benchmark_add(struct db *db, const json_t *result, int64_t created_at);

/* Newest first. A NULL test_id stands for all. */
json_t *benchmarks_list(struct db *db, const char *test_id, int64_t most);

/* An RFC 3339 time as milliseconds. 0 or less if it is not one since 1970. */
int64_t benchmark_read_time(struct db *db, const char *text);

/* The benchmark that is queued or running, as {test_id, done}; or NULL. */
json_t *benchmark_under_way(struct db *db);

/* Each of these takes one sample, in a transaction of its own, and sets *micros. The first changes
 * only the errand's row. The second is rolled back, so it changes nothing. */
MUST_USE bool benchmark_time_commit(struct db *db, const char *errand, int64_t *micros,
                                    struct error *err);
MUST_USE bool benchmark_time_rate_limit(struct db *db, int64_t *micros, struct error *err);

#endif
