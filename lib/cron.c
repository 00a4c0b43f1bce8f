#include "lib/cron.h"

#include <string.h>
#include <time.h>

#include "lib/arena.h"
#include "lib/clock.h"
#include "lib/text.h"

#define SPACES " \t\r\n"
#define SUNDAY_AGAIN 7

/* Leap days can be eight years apart. */
#define YEARS_SEARCHED 9

static const char *const months[] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
static const char *const weekdays[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                       "Thursday", "Friday", "Saturday"};

const struct cron_range cron_ranges[CRON_FIELDS] = {
    {"second", 0, 59},        {"minute", 0, 59},           {"hour", 0, 23},      {"day", 1, 31},
    {"month", 1, 12, months}, {"weekday", 0, 6, weekdays}, {"year", 1970, 2099},
};

static const char *const shorthands[][2] = {
    {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
};

static bool read_value(enum cron_field field, const char *text, int64_t *value, struct error *err)
{
    const struct cron_range *range = &cron_ranges[field];
    int most = field == CRON_WEEKDAY ? SUNDAY_AGAIN : range->most;

    for (int i = 0; range->names && i <= range->most - range->least; i++)
        if (strlen(text) >= 3 && strncasecmp(text, range->names[i], strlen(text)) == 0) {
            *value = range->least + i;
            return true;
        }
    if (text_to_int(text, value) && *value >= range->least && *value <= most)
        return true;
    return fail(err, ERR_BAD_REQUEST, "The schedule's %s cannot be \"%s\". Use %d to %d%s.",
                range->title, text_clip(text, 40), range->least, most,
                range->names ? strf(", or a name such as %.3s", range->names[0]) : "");
}

/* "*", "5" or "5-9", with or without a step. A range may wrap round, as in "fri-mon". */
static bool read_item(struct cron *cron, enum cron_field field, char *item, struct error *err)
{
    const struct cron_range *range = &cron_ranges[field];
    int64_t size = range->most - range->least + 1;
    int64_t from = range->least;
    int64_t to = range->most;
    int64_t step = 1;
    char *last = strsep(&item, "/");
    const char *first = strsep(&last, "-");

    if (item && (!text_to_int(item, &step) || step < 1 || step > size))
        return fail(err, ERR_BAD_REQUEST,
                    "The schedule's %s cannot have the step \"%s\". Use 1 to %d.", range->title,
                    text_clip(item, 40), (int)size);
    if (field == CRON_DAY && !item && !last && strcasecmp(first, "L") == 0) {
        cron->last_day = true;
        return true;
    }
    if (last || !text_is(first, "*")) {
        if (!read_value(field, first, &from, err) || (last && !read_value(field, last, &to, err)))
            return false;
        if (!last)
            to = item ? max64(to, from) : from;
    }
    if (to < from && field == CRON_YEAR)
        return fail(err, ERR_BAD_REQUEST, "The schedule's years run backwards.");
    for (int64_t value = from; value <= (to < from ? to + size : to); value += step)
        cron->has[field][(value - range->least) % size] = true;
    return true;
}

static bool read_field(struct cron *cron, enum cron_field field, const char *text,
                       struct error *err)
{
    cron->is_any[field] = text_is(text, "*") || text_is(text, "?");
    for (char *rest = strf("%s", cron->is_any[field] ? "*" : text); rest;)
        if (!read_item(cron, field, strsep(&rest, ","), err))
            return false;
    if (field == CRON_HOUR)
        cron->every_hour = !memchr(cron->has[field], false, 24);
    if (field == CRON_MINUTE || field == CRON_HOUR)
        cron->is_interval = cron->is_interval || *text == '*' || cron->every_hour;
    return true;
}

static bool has_year(const struct cron *cron, int year)
{
    const struct cron_range *range = &cron_ranges[CRON_YEAR];

    return cron->is_any[CRON_YEAR] || (year >= range->least && year <= range->most &&
                                       cron->has[CRON_YEAR][year - range->least]);
}

static bool has_day(const struct cron *cron, int64_t midnight, const struct tm *date)
{
    struct tm morrow;
    bool by_weekday = cron->has[CRON_WEEKDAY][date->tm_wday];
    bool by_day = cron->has[CRON_DAY][date->tm_mday - 1] ||
                  (cron->last_day && gmtime_r(&(time_t){midnight + DAY_SECS}, &morrow) &&
                   morrow.tm_mday == 1);

    return cron->is_any[CRON_DAY] || cron->is_any[CRON_WEEKDAY] ? by_day && by_weekday
                                                                : by_day || by_weekday;
}

/* The first second of a day that matches, from this one on; DAY_SECS if none does. */
static int64_t next_in_day(const struct cron *cron, int64_t second)
{
    while (second < DAY_SECS)
        if (!cron->has[CRON_HOUR][second / 3600])
            second += 3600 - second % 3600;
        else if (!cron->has[CRON_MINUTE][second / 60 % 60])
            second += 60 - second % 60;
        else if (!cron->has[CRON_SECOND][second % 60])
            second++;
        else
            break;
    return second;
}

/* The first match from a reading of the wall clock on, in seconds; -1 if there is none. */
static int64_t next_on_wall(const struct cron *cron, int64_t from)
{
    int64_t limit =
        from + (cron->is_any[CRON_YEAR] ? YEARS_SEARCHED : CRON_MOST_VALUES) * DAY_SECS * 366;
    struct tm date;

    for (from = max64(from, 0); from < limit && gmtime_r(&(time_t){from}, &date);) {
        int64_t midnight = from - from % DAY_SECS;

        if (!has_year(cron, date.tm_year + 1900) || !cron->has[CRON_MONTH][date.tm_mon]) {
            from = timegm(
                &(struct tm){.tm_year = date.tm_year, .tm_mon = date.tm_mon + 1, .tm_mday = 1});
            continue;
        }
        int64_t second =
            has_day(cron, midnight, &date) ? next_in_day(cron, from - midnight) : DAY_SECS;
        from = midnight + second;
        if (second < DAY_SECS)
            return from;
    }
    return -1;
}

static const char *spelled_out(const char *text)
{
    for (size_t i = 0; i < COUNT(shorthands); i++)
        if (strcasecmp(text, shorthands[i][0]) == 0)
            return shorthands[i][1];
    return text;
}

static bool read_fields(struct cron *cron, const char *text, struct error *err)
{
    const char *words[CRON_FIELDS + 1] = {"0"};
    size_t count = 0;
    char *rest = NULL;

    for (const char *word = strtok_r(strf("%s", spelled_out(text)), SPACES, &rest); word;
         word = strtok_r(NULL, SPACES, &rest))
        if (++count <= CRON_FIELDS)
            words[count] = word;
    if (count < 5 || count > CRON_FIELDS)
        return fail(err, ERR_BAD_REQUEST,
                    "\"%s\" is no schedule. Give five fields (minute, hour, day, month, weekday), "
                    "such as \"0 9 * * 1-5\", or @hourly, @daily, @weekly, @monthly or @yearly.",
                    text_clip(text, 100));
    for (enum cron_field field = 0; field < CRON_FIELDS; field++)
        if (!read_field(cron, field, text_or(words[field + (count > 5)], "*"), err))
            return false;
    return true;
}

const struct cron *cron_parse(const char *text, const struct zone *zone, struct error *err)
{
    struct cron *cron = scope_alloc(sizeof *cron);

    cron->zone = zone;
    if (!read_fields(cron, text_trim(text), err))
        return NULL;
    if (next_on_wall(cron, 0) >= 0)
        return cron;
    fail(err, ERR_BAD_REQUEST, "\"%s\" would never run, since there is no such date.",
         text_clip(text, 100));
    return NULL;
}

/* Whether the clocks have already shown what they show at this time. */
static bool is_repeat(const struct zone *zone, int64_t at, int64_t offset)
{
    int64_t earlier = zone_offset(zone, at - DAY_SECS, NULL);

    return earlier > offset && zone_offset(zone, at + offset - earlier, NULL) == earlier;
}

/* It searches one stretch of time with a single offset after another. */
int64_t cron_next(const struct cron *cron, int64_t after)
{
    int64_t from = after / SECOND + 1;
    int64_t until;
    int64_t offset = zone_offset(cron->zone, from - 1, &until);

    for (;;) {
        int64_t wall = next_on_wall(cron, from + offset);
        int64_t at = wall - offset;

        if (wall >= 0 && at < until) {
            if (cron->is_interval || !is_repeat(cron->zone, at, offset))
                return at * SECOND;
            from = at + 1;
            continue;
        }
        if (wall < 0 && until - from > DAY_SECS)
            return 0; /* else the clocks may yet go back to a match */
        from = until;
        offset = zone_offset(cron->zone, from, &until);
        if (wall >= 0 && wall < from + offset && !cron->every_hour)
            return from * SECOND;
    }
}

int64_t cron_latest(const struct cron *cron, int64_t known, int64_t until)
{
    while (known < until) {
        int64_t middle = known + (until - known) / 2;
        int64_t next = cron_next(cron, middle);

        if (next && next <= until)
            known = next;
        else
            until = middle;
    }
    return known;
}
