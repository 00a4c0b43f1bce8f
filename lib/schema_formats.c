/* schema_formats.c - the values of "format" that are enforced. */
#include <arpa/inet.h>
#include <stdlib.h>

#include "lib/pattern.h"
#include "lib/schema_walk.h"
#include "lib/text.h"

#define DATE "\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])"
#define HOUR_AND_MINUTE "([01]\\d|2[0-3]):[0-5]\\d"
#define TIME HOUR_AND_MINUTE ":([0-5]\\d|60)(\\.\\d+)?([Zz]|[+-]" HOUR_AND_MINUTE ")"
#define ATOM "[\\w!#$%&'*+/=?^`{|}~-]+"
#define LABEL "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
#define HOST LABEL "(\\." LABEL ")*"
#define HEX "[0-9A-Fa-f]"

/* For text that starts with a DATE. */
static bool is_in_the_calendar(const char *text)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    long year = strtol(text, NULL, 10), month = strtol(text + 5, NULL, 10);
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

    return strtol(text + 8, NULL, 10) <= lengths[month - 1] + (month == 2 && leap);
}

static bool is_ipv4(const char *text)
{
    struct in_addr address;

    return inet_pton(AF_INET, text, &address) == 1;
}

static bool is_ipv6(const char *text)
{
    struct in6_addr address;

    return inet_pton(AF_INET6, text, &address) == 1;
}

static const struct format {
    const char *name, *pattern;
    bool (*fits)(const char *text);
} formats[] = {
    {"date", "^" DATE "$", is_in_the_calendar},
    {"time", "^" TIME "$"},
    {"date-time", "^" DATE "[Tt]" TIME "$", is_in_the_calendar},
    {"email", "^" ATOM "(\\." ATOM ")*@" HOST "$"},
    {"hostname", "^(?=.{1,253}$)" HOST "$"},
    {"uri", "^[A-Za-z][A-Za-z0-9+.-]*:([\\w.~:/?#[\\]@!$&'()*+,;=-]|%" HEX "{2})*$"},
    {"uuid", "^" HEX "{8}(-" HEX "{4}){3}-" HEX "{12}$"},
    {"ipv4", "", is_ipv4},
    {"ipv6", "", is_ipv6},
};

json_t *schema_formats(void)
{
    json_t *names = json_array();

    for (size_t i = 0; i < COUNT(formats); i++)
        PUSH(names, formats[i].name);
    return names;
}

bool schema_is_of_format(const char *format, const char *text)
{
    for (const struct format *row = formats; row < formats + COUNT(formats); row++)
        if (text_is(row->name, format))
            return pattern_find(row->pattern, text) == PATTERN_FOUND &&
                   (!row->fits || row->fits(text));
    return false;
}
