#include "lib/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int64_t read_clock(clockid_t id)
{
    struct timespec now;

    if (clock_gettime(id, &now) != 0)
        abort();
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

int64_t clock_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t clock_steady(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

char *clock_stamp(int64_t at, char out[CLOCK_STAMP_SIZE])
{
    time_t seconds = at / SECOND;
    struct tm parts = {0};

    (void)gmtime_r(&seconds, &parts);
    size_t len = strftime(out, CLOCK_STAMP_SIZE, "%Y-%m-%dT%H:%M:%S", &parts);
    (void)snprintf(out + len, CLOCK_STAMP_SIZE - len, ".%03dZ", (int)(at % SECOND));
    return out;
}

int64_t clock_steady_micros(void)
{
    struct timespec now;

    (void)clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
