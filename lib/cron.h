/* cron.h - cron expressions: when they fire, and what they say in words.
 *
 *     [second] minute hour day month weekday [year]
 *
 *   1. If both day and weekday are other than "*", a date needs to match only one of them.
 *   2. When clocks go forward, the times that are left out fire once, as the gap ends, unless the
 *      expression matches every hour.
 *   3. When they go back, a repeated time fires only once, unless the expression is an interval:
 *      it matches every hour, or its minute or hour starts with "*".
 *
 * Times are in milliseconds, as everywhere. */
#ifndef TP_CRON_H
#define TP_CRON_H

#include "lib/zone.h"

enum cron_field {
    CRON_SECOND,
    CRON_MINUTE,
    CRON_HOUR,
    CRON_DAY,
    CRON_MONTH,
    CRON_WEEKDAY,
    CRON_YEAR,
    CRON_FIELDS,
};

#define CRON_MOST_VALUES 130

struct cron_range {
    const char *title;
    int least, most;
    const char *const *names; /* of its values, or NULL */
};

extern const struct cron_range cron_ranges[CRON_FIELDS];

struct cron {
    bool has[CRON_FIELDS][CRON_MOST_VALUES]; /* from each field's least value */
    bool is_any[CRON_FIELDS];                /* it was written "*" or "?" */
    bool last_day, every_hour, is_interval;
    const struct zone *zone;
};

/* In scope. Refuses one that matches no date at all. On failure: NULL, and err names the fault. */
const struct cron *cron_parse(const char *text, const struct zone *zone, struct error *err);

/* The first firing later than a time; 0 if there is none. */
int64_t cron_next(const struct cron *cron, int64_t after);

/* The last firing up to `until`, given one that is no later than that. */
int64_t cron_latest(const struct cron *cron, int64_t known, int64_t until);

/* Such as "At 09:00 on Monday to Friday"; in scope. */
const char *cron_words(const struct cron *cron);

#endif
