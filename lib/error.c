#include "lib/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    int status;
    const char *slug;
} kinds[] = {
#define X(name, status, slug) [name] = {status, slug},
    ERROR_KINDS(X)
#undef X
};

PRINTF(3, 0)
static void fill(struct error *err, enum error_kind kind, const char *format, va_list args)
{
    struct error filled = {.kind = kind}; /* the arguments may point into err */

    (void)vsnprintf(filled.detail, sizeof filled.detail, format, args);
    *err = filled;
}

bool fail(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fill(err, kind, format, args);
    va_end(args);
    return false;
}

bool fail_field(struct error *err, const char *pointer, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fill(err, ERR_INVALID, format, args);
    va_end(args);
    (void)snprintf(err->field, sizeof err->field, "%s", pointer);
    return false;
}

static enum error_kind kind_of(int number)
{
    switch (number) {
    case ENOENT:
        return ERR_NOT_FOUND;
    case EACCES:
    case EPERM:
        return ERR_FORBIDDEN;
    case EISDIR:
    case ENOTDIR:
    case EEXIST:
    case ENOTEMPTY:
        return ERR_CONFLICT;
    case ENAMETOOLONG:
    case ELOOP:
        return ERR_BAD_REQUEST;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return ERR_DISK_FULL;
    default:
        return ERR_INTERNAL;
    }
}

bool fail_errno(struct error *err, const char *format, ...)
{
    int number = errno;
    char meaning[128];
    va_list args;

    va_start(args, format);
    fill(err, ERR_INTERNAL, format, args);
    va_end(args);
    return fail(err, kind_of(number), "%s: %s.", err->detail,
                strerror_r(number, meaning, sizeof meaning));
}

int error_status(enum error_kind kind)
{
    return kinds[kind].status;
}

const char *error_slug(enum error_kind kind)
{
    return kinds[kind].slug;
}
