#include "lib/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/log.h"

void fatal(const char *format, ...)
{
    char line[512];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(line, sizeof line, format, args);
    va_end(args);
    log_error("%s", line);
    abort();
}

void *must(void *allocated)
{
    if (!allocated)
        fatal("out of memory");
    return allocated;
}

void *xalloc(size_t size)
{
    return must(calloc(1, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return text ? must(strdup(text)) : NULL;
}
