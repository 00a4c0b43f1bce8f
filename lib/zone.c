/* A zone's file (RFC 8536) lists its changes, and ends with a POSIX rule for all later years. */
#include "lib/zone.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "lib/arena.h"
#include "lib/file.h"
#include "lib/text.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-"
#define HEADER_BYTES 44
#define TYPE_BYTES 6
#define HOUR_SECS 3600

/* A yearly change: on the nth weekday of a month, where the fifth is the last. */
struct change {
    int month, week, weekday;
    int64_t time;
};

struct zone {
    size_t count;
    const unsigned char *times, *type_of, *types;
    bool has_rule, has_summer;
    int64_t standard, summer;
    struct change start, end;
};

static int64_t signed_at(const unsigned char *bytes, size_t len)
{
    uint64_t value = bytes[0] & 0x80 ? UINT64_MAX : 0;

    for (size_t i = 0; i < len; i++)
        value = value << 8 | bytes[i];
    return (int64_t)value;
}

static int take_number(const char **text)
{
    int value = 0;

    for (int digits = 0; digits < 3 && isdigit((unsigned char)**text); digits++)
        value = value * 10 + *(*text)++ - '0';
    return value;
}

static bool take(const char **text, char wanted)
{
    bool found = **text == wanted;

    *text += found;
    return found;
}

static int64_t take_time(const char **text)
{
    int64_t sign = !take(text, '+') && take(text, '-') ? -1 : 1;
    int64_t secs = (int64_t)take_number(text) * HOUR_SECS;

    for (int64_t unit = 60; unit > 0 && take(text, ':'); unit /= 60)
        secs += take_number(text) * unit;
    return sign * secs;
}

static bool take_name(const char **text)
{
    const char *start = *text;

    if (take(text, '<')) {
        *text += strcspn(*text, ">");
        return take(text, '>');
    }
    while (isalpha((unsigned char)**text))
        ++*text;
    return *text > start;
}

static bool take_change(const char **text, struct change *change)
{
    if (!take(text, ',') || !take(text, 'M'))
        return false;
    change->month = take_number(text);
    change->week = take(text, '.') ? take_number(text) : 0;
    change->weekday = take(text, '.') ? take_number(text) : 0;
    change->time = take(text, '/') ? take_time(text) : (int64_t)2 * HOUR_SECS;
    return change->week > 0;
}

/* Such as "CET-1CEST,M3.5.0,M10.5.0/3". tzdata counts days in another way only to say that summer
 * time lasts all year, and then the last listed change holds. */
static void read_rule(struct zone *zone, const char *text)
{
    if (!take_name(&text))
        return;
    zone->standard = -take_time(&text);
    zone->has_summer = take_name(&text);
    zone->summer = *text == ',' ? zone->standard + HOUR_SECS : -take_time(&text);
    zone->has_rule =
        !zone->has_summer || (take_change(&text, &zone->start) && take_change(&text, &zone->end));
}

enum { UTC_FLAGS, STANDARD_FLAGS, LEAPS, CHANGES, TYPES, LETTERS, COUNTS };

/* The size of a header and its block, or 0 if they are broken or count leap seconds. */
static size_t read_header(const unsigned char *bytes, size_t len, size_t time_bytes, size_t *counts)
{
    if (len < HEADER_BYTES || memcmp(bytes, "TZif", 4) != 0)
        return 0;
    for (size_t i = 0; i < COUNTS; i++)
        if ((counts[i] = (size_t)signed_at(bytes + 20 + 4 * i, 4)) > len)
            return 0;

    size_t size = HEADER_BYTES + counts[CHANGES] * (time_bytes + 1) + counts[TYPES] * TYPE_BYTES +
                  counts[LETTERS] + counts[STANDARD_FLAGS] + counts[UTC_FLAGS];
    return size < len && counts[TYPES] > 0 && counts[LEAPS] == 0 ? size : 0;
}

static bool read_zone(struct zone *zone, const unsigned char *bytes, size_t len)
{
    size_t counts[COUNTS];
    size_t old = read_header(bytes, len, 4, counts);
    size_t size = old ? read_header(bytes + old, len - old, 8, counts) : 0;

    if (!size)
        return false;
    zone->count = counts[CHANGES];
    zone->times = bytes + old + HEADER_BYTES;
    zone->type_of = zone->times + 8 * zone->count;
    zone->types = zone->type_of + zone->count;
    for (size_t i = 0; i < zone->count; i++)
        if (zone->type_of[i] >= counts[TYPES])
            return false;
    read_rule(zone, (const char *)bytes + old + size + 1);
    return true;
}

static const char *read_data(const char *name, size_t *len)
{
    const char *folder = text_or(getenv("TZDIR"), "/usr/share/zoneinfo");
    int fd = open(strf("%s/%s", folder, name), O_RDONLY | O_CLOEXEC);
    struct error ignored;

    if (fd < 0)
        return NULL;
    const char *bytes = file_read_fd(fd, name, MIB, len, &ignored);
    (void)close(fd);
    return bytes;
}

/* Browsers still say Asia/Calcutta, for which newer systems have no file, only a line in the list:
 * "L Asia/Kolkata Asia/Calcutta". */
static const char *present_name(const char *name)
{
    size_t len = 0;
    const char *list = read_data("tzdata.zi", &len);
    const char *end = list ? strstr(list, strf(" %s\n", name)) : NULL;
    const char *line = end ? memrchr(list, '\n', (size_t)(end - list)) : NULL;

    if (!line || end - line <= 3 || !text_starts(line, "\nL "))
        return NULL;
    return text_copy(line + 3, (size_t)(end - line - 3));
}

const struct zone *zone_load(const char *name, struct error *err)
{
    struct zone *zone = scope_alloc(sizeof *zone);
    const char *bytes = NULL;
    size_t len = 0;

    if (text_is(name, ZONE_UTC)) {
        zone->has_rule = true;
        return zone;
    }
    if (isupper((unsigned char)*name) && !name[strspn(name, NAME_LETTERS)]) {
        bytes = read_data(name, &len);
        const char *renamed = bytes ? NULL : present_name(name);
        if (renamed)
            bytes = read_data(renamed, &len);
    }
    if (bytes && read_zone(zone, (const unsigned char *)bytes, len))
        return zone;
    fail(err, ERR_BAD_REQUEST,
         "This machine's tzdata has no time zone \"%s\". Give a name such as Europe/Berlin or UTC.",
         text_clip(name, 100));
    return NULL;
}

static int64_t change_in(const struct change *change, int year, int64_t offset_before)
{
    struct tm first = {.tm_year = year, .tm_mon = change->month - 1, .tm_mday = 1};
    struct tm next = {.tm_year = year, .tm_mon = change->month, .tm_mday = 1};
    int64_t day = timegm(&first);

    day += ((change->weekday - first.tm_wday + 7) % 7 + 7 * (change->week - 1)) * DAY_SECS;
    if (day >= timegm(&next))
        day -= 7 * DAY_SECS;
    return day + change->time - offset_before;
}

/* The next change tells which of the two offsets holds until then. */
static int64_t offset_by_rule(const struct zone *zone, int64_t at, int64_t *until)
{
    int64_t offset = zone->standard;
    struct tm date;

    if (!zone->has_summer || !gmtime_r(&(time_t){at}, &date))
        return offset;
    for (int year = date.tm_year - 1; year <= date.tm_year + 1; year++)
        for (int ends = 0; ends < 2; ends++) {
            int64_t before = ends ? zone->summer : zone->standard;
            int64_t when = change_in(ends ? &zone->end : &zone->start, year, before);

            if (when > at && when < *until) {
                *until = when;
                offset = before;
            }
        }
    return offset;
}

int64_t zone_offset(const struct zone *zone, int64_t at, int64_t *until)
{
    size_t passed = zone->count;
    int64_t unwanted;

    until = until ? until : &unwanted;
    *until = INT64_MAX;
    while (passed > 0 && signed_at(zone->times + 8 * (passed - 1), 8) > at)
        *until = signed_at(zone->times + 8 * --passed, 8);
    if (passed == zone->count && zone->has_rule)
        return offset_by_rule(zone, at, until);
    return signed_at(zone->types + (size_t)TYPE_BYTES * (passed ? zone->type_of[passed - 1] : 0),
                     4);
}

const char *zone_format(const struct zone *zone, int64_t at, const char *format)
{
    int64_t offset = zone_offset(zone, at, NULL);
    char text[128];
    struct tm date;

    if (!gmtime_r(&(time_t){at + offset}, &date))
        return "";
    date.tm_gmtoff = offset;
    return text_copy(text, strftime(text, sizeof text, format, &date));
}
