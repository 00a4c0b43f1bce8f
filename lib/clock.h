/* clock.h - time, always in milliseconds. */
#ifndef TP_CLOCK_H
#define TP_CLOCK_H

#include <stdint.h>

#define SECOND ((int64_t)1000)
#define MINUTE (60 * SECOND)
#define DAY (MINUTE * 60 * 24)
#define CLOCK_STAMP_SIZE 32

/* Since the Unix epoch. For what is stored or shown. */
int64_t clock_now(void);

/* Since boot, sleep included; never steps back. For leases and time-outs. */
int64_t clock_steady(void);
int64_t clock_steady_micros(void); /* the one exception, for measuring */

/* Writes an RFC 3339 time in UTC and returns out. */
char *clock_stamp(int64_t at, char out[CLOCK_STAMP_SIZE]);

#endif
