/* errands.h - an errand is outbound or slow work outside any mission, which a worker does.
 *
 *   handler: a row (sql/store/errands.h) -> keeper: a lease (keeper/errands.h)
 *   -> worker: the work (engine-worker/errands/errand.h) -> keeper: the outcome, stored
 *
 * An errand may be begun more than once, so its work must be safe to repeat. Its outcome is a JSON
 * object. That of a failure has {error, code, status}, and `retry_ms` if another try may succeed.
 */
#ifndef TP_ERRANDS_H
#define TP_ERRANDS_H

#include "lib/json.h"

#define ERRAND_TRACE "trace"
#define ERRAND_SOURCE "source"
#define ERRAND_EXPORT "export"
#define ERRAND_SYNC "sync"
#define ERRAND_PULL "pull"
#define ERRAND_SEARCH "search"
#define ERRAND_BENCHMARK "benchmark"
#define ERRAND_MCP_TOOLS "mcp_tools"
#define ERRAND_DELIVERY "delivery"
#define ERRAND_EMBED "embed"
#define ERRAND_EMBED_QUERY "embed_query"
#define ERRAND_GIT "git"
#define ERRAND_DEPLOY "deploy"

/* Followed by an errand's id: where whoever waits for it hears. */
#define TOPIC_ERRAND "errand."

/* Name, HTTP status, error code. */
#define ERRAND_FAULTS(X)                                                                           \
    X(FAULT_NO_KEY, 400, "PROVIDER-NO-KEY")                                                        \
    X(FAULT_NO_ADDRESS, 400, "PROVIDER-NO-ADDRESS")                                                \
    X(FAULT_NO_MODEL, 400, "MODEL-NOT-FOUND")                                                      \
    X(FAULT_REPOSITORY, 400, "REPOSITORY-UNREADABLE")                                              \
    X(FAULT_REFUSED, 401, "PROVIDER-REFUSED")                                                      \
    X(FAULT_BUDGET, 402, "BUDGET-EXHAUSTED")                                                       \
    X(FAULT_PRIVACY, 403, "PRIVACY-BLOCKED")                                                       \
    X(FAULT_GONE, 404, "NOT-FOUND")                                                                \
    X(FAULT_CANCELLED, 409, "CANCELLED")                                                           \
    X(FAULT_TOO_LARGE, 413, "TOO-LARGE")                                                           \
    X(FAULT_TOO_LONG, 413, "AUDIO-TOO-LONG")                                                       \
    X(FAULT_INVALID, 422, "INVALID-FIELD")                                                         \
    X(FAULT_SILENT, 422, "AUDIO-SILENT")                                                           \
    X(FAULT_UNREADABLE, 422, "AUDIO-UNREADABLE")                                                   \
    X(FAULT_LOCKED, 423, "LOCKED")                                                                 \
    X(FAULT_QUOTA, 429, "PROVIDER-QUOTA")                                                          \
    X(FAULT_UNREACHABLE, 500, "PROVIDER-UNREACHABLE")                                              \
    X(FAULT_PROTOCOL, 500, "PROVIDER-PROTOCOL")                                                    \
    X(FAULT_PROVIDER, 500, "PROVIDER-FAILED")                                                      \
    X(FAULT_UNDELIVERED, 500, "UNDELIVERED")                                                       \
    X(FAULT_NOT_INSTALLED, 501, "ENGINE-MISSING")                                                  \
    X(FAULT_UNAVAILABLE, 503, "UNAVAILABLE")

enum errand_fault {
#define X(name, status, code) name,
    ERRAND_FAULTS(X)
#undef X
};

#define NO_WORKER                                                                                  \
    "No worker is running, and only workers call out. Start the engine with --workers 1 or more, " \
    "or try again in a moment."

/* A failure's outcome. `error` is a sentence for a person. */
json_t *errand_failure(enum errand_fault fault, const char *error);
bool errand_failed_with(const json_t *outcome, enum errand_fault fault);

/* The error kind with a failure's HTTP status. */
enum error_kind errand_error_kind(const json_t *failure);

/* A failure as problem details. */
json_t *errand_problem(const json_t *failure, const char *path);

#endif
