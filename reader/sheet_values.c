#include "reader/sheet_values.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lib/text.h"

#define SHOWN_DIGITS 15
#define DAY_SECS 86400
#define LAST_SERIAL 2958465 /* 9999-12-31 */
#define SERIAL_OF_1970 25569
#define DAYS_TO_1904 1462
#define FALSE_LEAP_DAY 60 /* spreadsheets count a 29 February 1900 */

static enum shown_as built_in(long id)
{
    if (id == 46)
        return SHOWN_AS_DURATION;
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || id == 45 || id == 47 ||
                   (id >= 50 && id <= 58)
               ? SHOWN_AS_DATE
               : SHOWN_AS_NUMBER;
}

static enum shown_as by_code(const char *at)
{
    for (; at && *at; at = at && *at ? at + 1 : NULL) {
        if (*at == '[' && at[1 + strspn(at + 1, "hHmMsS")] == ']')
            return SHOWN_AS_DURATION;
        if (*at == '"' || *at == '[')
            at = strchr(at + 1, *at == '[' ? ']' : '"');
        else if (strchr("\\_*", *at))
            at++;
        else if (strchr("dmyhsDMYHS", *at))
            return SHOWN_AS_DATE;
    }
    return SHOWN_AS_NUMBER;
}

struct number_format number_format_of(long id, const char *code)
{
    if (!code)
        return (struct number_format){built_in(id)};

    size_t zeros = strspn(code, "0");
    return (struct number_format){by_code(code), !code[zeros] && zeros < 20 ? (int)zeros : 0};
}

static void write_date(double serial, struct number_format format, bool from_1904, char *out)
{
    long long secs = llround(serial * DAY_SECS);
    struct tm parts;

    if (format.shown_as == SHOWN_AS_DURATION || secs < DAY_SECS) {
        (void)snprintf(out, VALUE_ROOM, "%02lld:%02lld:%02lld", secs / 3600, secs / 60 % 60,
                       secs % 60);
        return;
    }

    long long shift = from_1904 ? DAYS_TO_1904 : serial < FALSE_LEAP_DAY;
    time_t at = secs + (shift - SERIAL_OF_1970) * DAY_SECS;
    (void)strftime(out, VALUE_ROOM, secs % DAY_SECS ? "%F %T" : "%F", gmtime_r(&at, &parts));
}

/* 0.1 may be stored as 0.10000000000000001. What was typed is in the first 15 digits. */
static void write_number(double value, char *out)
{
    (void)snprintf(out, VALUE_ROOM, "%.*g", SHOWN_DIGITS, value == 0 ? 0 : value);

    const char *exponent = strchr(out, 'e');
    long power = exponent ? strtol(exponent + 1, NULL, 10) : 0;
    if (power >= 0 || power < -2L * SHOWN_DIGITS)
        return;

    int len = snprintf(out, VALUE_ROOM, "%.*f", (int)(SHOWN_DIGITS - 1 - power), value);
    while (out[len - 1] == '0')
        out[--len] = '\0';
}

enum cell_kind stored_number(const char *stored, struct number_format format, bool from_1904,
                             char out[VALUE_ROOM])
{
    char *end;
    double value = strtod(stored, &end);
    size_t digits = strspn(stored, "0123456789");

    if (end == stored || !text_blank(end) || !isfinite(value))
        return CELL_TEXT;
    if (format.shown_as != SHOWN_AS_NUMBER && value >= 0 && value <= LAST_SERIAL) {
        write_date(value, format, from_1904, out);
        return CELL_DATE;
    }
    if (stored[digits] || digits >= VALUE_ROOM) {
        write_number(value, out);
        return CELL_NUMBER;
    }

    int zeros = (int)max64(format.least_digits - (int64_t)digits, 0);
    (void)snprintf(out, VALUE_ROOM, "%.*d%s", zeros, 0, stored);
    return CELL_NUMBER;
}

const char *cell_reference(const char *text, size_t *column, uint32_t *row)
{
    size_t letters = 0, place = 0;
    char *end;

    for (text += *text == '$'; isupper((unsigned char)*text) && letters < 3; text++, letters++)
        place = place * 26 + (size_t)(*text - 'A') + 1;
    text += *text == '$';
    if (!letters || !isdigit((unsigned char)*text))
        return NULL;
    *column = place - 1;
    *row = (uint32_t)strtoul(text, &end, 10);
    return end;
}

/* SUM(C2:C9), SUBTOTAL(9,C2:C9) or C5+C9 in column C; or a table's own total. */
bool formula_adds_column(const char *formula, size_t column)
{
    const char *at = formula + (*formula == '+');
    size_t references = 0, other;
    uint32_t row;

    if (text_starts(at, "SUBTOTAL(") && strchr(at, '[') && !strstr(at, "This Row"))
        return true;
    if (text_starts(at, "ROUND("))
        at += strlen("ROUND(");
    while (*at) {
        const char *after = cell_reference(at, &other, &row);

        if (after && other != column)
            return false;
        references += after != NULL;
        if (after)
            at = after;
        else if (text_starts(at, "SUM(") || text_starts(at, "SUBTOTAL("))
            at = strchr(at, '(');
        else if (strchr("():+, ", *at) || isdigit((unsigned char)*at))
            at++;
        else
            return false;
    }
    return references > 1 || (references == 1 && strstr(formula, "SU"));
}
