#include "lib/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "lib/clock.h"

static const char *program_name = "tadpole";

void log_name(const char *program)
{
    program_name = program;
}

void log_line(const char *level, const char *format, ...)
{
    char text[1024];
    char stamp[CLOCK_STAMP_SIZE];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);

    /* Messages quote users and models, who must not be able to forge a line. */
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    (void)fprintf(stderr, "%s %s %s: %s\n", clock_stamp(clock_now(), stamp), level, program_name,
                  text);
}
