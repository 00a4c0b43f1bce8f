/* zone.h - IANA time zones, read from the system's tzdata (TZDIR, or /usr/share/zoneinfo).
 *
 * The C library knows one zone for the whole process. Here a zone is a value, so any thread may use
 * any. Times are seconds since the Unix epoch, and offsets are seconds east of UTC. */
#ifndef TP_ZONE_H
#define TP_ZONE_H

#include "lib/error.h"

#define ZONE_UTC "UTC"
#define DAY_SECS ((int64_t)86400)

struct zone;

/* In scope. ZONE_UTC needs no file. On failure: NULL, and err names the zone. */
const struct zone *zone_load(const char *name, struct error *err);

/* The offset at a time. It holds until just before *until, if that is not NULL. */
int64_t zone_offset(const struct zone *zone, int64_t at, int64_t *until);

/* What the zone's clocks show at a time, by a strftime format; in scope. */
const char *zone_format(const struct zone *zone, int64_t at, const char *format);

#endif
