/* base.h - what every file needs: attributes, counting, and allocation that cannot fail.
 *
 * Running out of memory ends the process. Every program here is restarted by its supervisor and
 * keeps its truth in SQLite, so that is safer than a half-finished recovery path. */
#ifndef TP_BASE_H
#define TP_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TADPOLE_VERSION "2.0.0"

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define UNUSED __attribute__((unused))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Logs the cause and aborts. For broken invariants and exhausted memory only. */
_Noreturn void fatal(const char *format, ...) PRINTF(1, 2);

/* Returns its argument, unless a constructor that only fails for want of memory returned NULL. */
void *must(void *allocated) __attribute__((returns_nonnull));

/* Zeroed heap memory and heap copies. The caller frees them. xstrdup(NULL) is NULL. */
void *xalloc(size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text);

#endif
