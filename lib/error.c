#include "lib/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/text.h"

#define REPLACEMENT "\xEF\xBF\xBD"

static const struct {
    int status;
    const char *slug;
} kinds[] = {
#define X(name, status, slug) [name] = {status, slug},
    ERROR_KINDS(X)
#undef X
};

/* An error may quote any bytes, or be cut inside a character. This is text_repair without a scope.
 */
static void copy_as_text(char *out, size_t size, const char *bytes)
{
    size_t len = strnlen(bytes, size - 1);
    size_t used = 0;

    for (size_t at = 0; at < len; at++) {
        size_t good = text_valid_prefix(
            bytes + at, (size_t)min64((int64_t)(len - at), (int64_t)(size - 1 - used)));

        memcpy(out + used, bytes + at, good);
        used += good;
        at += good;
        if (at == len || size - used <= sizeof REPLACEMENT)
            break;
        memcpy(out + used, REPLACEMENT, sizeof REPLACEMENT);
        used += strlen(REPLACEMENT);
    }
    out[used] = '\0';
}

PRINTF(3, 0)
static void fill(struct error *err, enum error_kind kind, const char *format, va_list args)
{
    char detail[sizeof err->detail]; /* the arguments may point into err */

    (void)vsnprintf(detail, sizeof detail, format, args);
    *err = (struct error){.kind = kind};
    copy_as_text(err->detail, sizeof err->detail, detail);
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
    copy_as_text(err->field, sizeof err->field, pointer);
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
