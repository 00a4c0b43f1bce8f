/* error.h - errors are values: a kind, and a sentence that names the cause for a person. */
#ifndef TP_ERROR_H
#define TP_ERROR_H

#include "lib/base.h"

/* Name, HTTP status, slug. */
#define ERROR_KINDS(X)                                                                             \
    X(ERR_INTERNAL, 500, "internal-error")                                                         \
    X(ERR_BAD_REQUEST, 400, "bad-request")                                                         \
    X(ERR_UNAUTHORIZED, 401, "unauthorized")                                                       \
    X(ERR_BUDGET, 402, "budget-exhausted")                                                         \
    X(ERR_FORBIDDEN, 403, "forbidden")                                                             \
    X(ERR_NOT_FOUND, 404, "not-found")                                                             \
    X(ERR_METHOD, 405, "method-not-allowed")                                                       \
    X(ERR_CONFLICT, 409, "conflict")                                                               \
    X(ERR_GONE, 410, "gone")                                                                       \
    X(ERR_TOO_LARGE, 413, "too-large")                                                             \
    X(ERR_MEDIA_TYPE, 415, "unsupported-media-type")                                               \
    X(ERR_INVALID, 422, "invalid-field")                                                           \
    X(ERR_LOCKED, 423, "locked")                                                                   \
    X(ERR_RATE_LIMIT, 429, "rate-limit")                                                           \
    X(ERR_UNAVAILABLE, 503, "unavailable")                                                         \
    X(ERR_DISK_FULL, 507, "disk-full")

enum error_kind {
#define X(name, status, slug) name,
    ERROR_KINDS(X)
#undef X
};

/* Holds no pointers, so it may be copied across scopes and threads. */
struct error {
    enum error_kind kind;
    char detail[768];
    char field[128]; /* JSON pointer to the request field at fault, or empty */
};

/* These fill err and return false, so that a failing function can end with `return fail(...)`. */
bool fail(struct error *err, enum error_kind kind, const char *format, ...) PRINTF(3, 4);
bool fail_field(struct error *err, const char *pointer, const char *format, ...) PRINTF(3, 4);

/* As fail, adding the meaning of errno and taking the kind from it. */
bool fail_errno(struct error *err, const char *format, ...) PRINTF(2, 3);

int error_status(enum error_kind kind);
const char *error_slug(enum error_kind kind);

#endif
