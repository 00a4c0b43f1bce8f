/* cron_words.c - says what an expression does, from the values that it matches. */
#include <ctype.h>

#include "lib/cron.h"
#include "lib/json.h"
#include "lib/text.h"

#define MOST_CLOCK_TIMES 6

struct values {
    int count, at[CRON_MOST_VALUES];
    int step; /* if they divide the whole range evenly from its start; else 0 */
};

static struct values values_of(const struct cron *cron, enum cron_field field)
{
    const struct cron_range *range = &cron_ranges[field];
    int size = range->most - range->least + 1;
    struct values values = {0};

    for (int i = 0; i < size; i++)
        if (cron->has[field][i])
            values.at[values.count++] = range->least + i;
    if (values.count > 1 && size % values.count == 0)
        values.step = size / values.count;
    for (int i = 0; i < values.count; i++)
        if (values.at[i] != range->least + i * values.step)
            values.step = 0;
    return values;
}

/* "a, b and c" */
static const char *listed(json_t *items)
{
    size_t count = json_array_size(items);
    const char *last = text_or(json_string_value(json_array_get(items, count - 1)), "");

    if (count < 2)
        return last;
    (void)json_array_remove(items, count - 1);
    return strf("%s and %s", json_join(items, ", "), last);
}

static const char *named(enum cron_field field, int value)
{
    const struct cron_range *range = &cron_ranges[field];
    static const char *const endings[] = {"th", "st", "nd", "rd"};

    if (field == CRON_DAY)
        return strf("%d%s", value, endings[value % 10 > 3 || value / 10 == 1 ? 0 : value % 10]);
    return range->names ? range->names[value - range->least] : strf("%d", value);
}

/* A field's values, with those in a row as one: "Monday to Friday". */
static json_t *spans(const struct cron *cron, enum cron_field field)
{
    struct values values = values_of(cron, field);
    json_t *items = json_array();

    for (int i = 0; i < values.count; i++) {
        int first = values.at[i];
        int last = i;

        while (last + 1 < values.count && values.at[last + 1] == values.at[last] + 1)
            last++;
        if (field == CRON_HOUR || last - i > 1)
            i = last;
        if (field == CRON_HOUR)
            PUSH(items, strf("from %02d:00 to %02d:59", first, values.at[i]));
        else if (values.at[i] > first)
            PUSH(items, strf("%s to %s", named(field, first), named(field, values.at[i])));
        else
            PUSH(items, named(field, first));
    }
    return items;
}

static const char *every(enum cron_field field, int step)
{
    const char *unit = cron_ranges[field].title;

    return step == 1 ? strf("every %s", unit) : strf("every %d %ss", step, unit);
}

/* "at 09:00 and 17:00"; NULL if there are too many. */
static const char *clock_times(const struct values *of)
{
    const struct values *hours = &of[CRON_HOUR];
    const struct values *minutes = &of[CRON_MINUTE];
    int second = of[CRON_SECOND].at[0];
    json_t *items = json_array();

    if (of[CRON_SECOND].count > 1 || hours->count * minutes->count > MOST_CLOCK_TIMES)
        return NULL;
    for (int hour = 0; hour < hours->count; hour++)
        for (int minute = 0; minute < minutes->count; minute++)
            PUSH(items, strf("%02d:%02d%s", hours->at[hour], minutes->at[minute],
                             second ? strf(":%02d", second) : ""));
    return strf("at %s", listed(items));
}

/* From the smallest unit up, leaving out what goes without saying. */
static const char *intervals(const struct cron *cron, const struct values *of)
{
    json_t *parts = json_array();
    bool repeats = false;

    for (enum cron_field field = CRON_SECOND; field <= CRON_HOUR; field++) {
        const struct values *values = &of[field];
        bool is_first = json_array_size(parts) == 0;

        if ((is_first && values->count == 1 && values->at[0] == 0 && field != CRON_HOUR) ||
            (repeats && values->step == 1))
            continue;
        if (field == CRON_HOUR && !values->step && is_first)
            PUSH(parts, "on the hour");
        if (values->step && !repeats)
            PUSH(parts, every(field, values->step));
        else if (field == CRON_HOUR)
            PUSH(parts, listed(spans(cron, field)));
        else
            PUSH(parts, strf("%s %s%s %s", repeats ? "during" : "at", cron_ranges[field].title,
                             values->count > 1 ? "s" : "", listed(spans(cron, field))));
        repeats = values->step > 0;
    }
    return json_join(parts, ", ");
}

/* "" for every day. */
static const char *days(const struct cron *cron)
{
    bool any_day = cron->is_any[CRON_DAY];
    bool any_weekday = cron->is_any[CRON_WEEKDAY];
    json_t *dates = spans(cron, CRON_DAY);
    const char *weekdays = strf(" on %s", listed(spans(cron, CRON_WEEKDAY)));

    if ((any_day && any_weekday) || (!any_day && values_of(cron, CRON_DAY).step == 1) ||
        (!any_weekday && values_of(cron, CRON_WEEKDAY).step == 1))
        return "";
    if (any_day)
        return weekdays;
    if (cron->last_day)
        PUSH(dates, "last day");
    return strf(" on the %s of the month%s", listed(dates),
                any_weekday ? "" : strf(" and also%s", weekdays));
}

static const char *within(const struct cron *cron, enum cron_field field)
{
    return values_of(cron, field).step == 1 ? "" : strf(", in %s", listed(spans(cron, field)));
}

const char *cron_words(const struct cron *cron)
{
    const struct values of[] = {values_of(cron, CRON_SECOND), values_of(cron, CRON_MINUTE),
                                values_of(cron, CRON_HOUR)};
    const char *times = clock_times(of);
    const char *on = days(cron);
    char *words =
        strf("%s%s%s%s%s", times && !*on ? "every day " : "", times ? times : intervals(cron, of),
             on, within(cron, CRON_MONTH), within(cron, CRON_YEAR));

    words[0] = (char)toupper((unsigned char)words[0]);
    return words;
}
