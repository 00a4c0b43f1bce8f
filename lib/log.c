#include "lib/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"

#define MOST_LINE 1024

static const char *program_name = "tadpole";

void log_name(const char *program)
{
    program_name = program;
}

/* Allocates nothing, since a thread may have no scope. The text has no control characters. */
static void write_json(const char *stamp, const char *level, const char *text)
{
    char escaped[2 * MOST_LINE];
    size_t len = 0;

    while (*text) {
        for (size_t valid = text_valid_prefix(text, strlen(text)); valid > 0; valid--) {
            if (*text == '"' || *text == '\\')
                escaped[len++] = '\\';
            escaped[len++] = *text++;
        }
        if (*text) {
            escaped[len++] = '?';
            text++;
        }
    }
    (void)fprintf(stderr,
                  "{\"time\":\"%s\",\"level\":\"%s\",\"service\":\"%s\",\"pid\":%d,"
                  "\"message\":\"%.*s\"}\n",
                  stamp, level, program_name, (int)getpid(), (int)len, escaped);
}

void log_line(const char *level, const char *format, ...)
{
    char text[MOST_LINE];
    char stamp[CLOCK_STAMP_SIZE];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);

    /* Messages quote users and models, who must not be able to forge a line. */
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    clock_stamp(clock_now(), stamp);
    if (text_is(setting_text(SET_LOG_FORMAT), "json"))
        write_json(stamp, level, text);
    else
        (void)fprintf(stderr, "%s %s %s: %s\n", stamp, level, program_name, text);
}
