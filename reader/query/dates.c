/* dates.c - see spelling.h. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/query/spelling.h"
#include "reader/sheet_values.h"

#define FIRST_YEAR_OF_1900S 50 /* of two digits */
#define MOST_WORD 16
#define SERIAL_OF_1950 18264
#define SERIAL_OF_2100 73051

/* In English, German, French, Spanish, Italian, Dutch and Portuguese. Three letters are enough. */
static const char *const months[] = {
    " january januar jänner janvier enero gennaio januari janeiro",
    " february februar février febrero febbraio februari fevereiro",
    " march märz mrz mars marzo maart mrt março",
    " april avril abril aprile",
    " may mai mayo maggio mei maio",
    " june juni juin junio giugno junho",
    " july juli juillet julio luglio julho",
    " august août agosto augustus",
    " september septembre septiembre settembre setembro",
    " october oktober octobre octubre ottobre outubro",
    " november novembre noviembre novembro",
    " december dezember décembre diciembre dicembre dezembro",
};
#define WEEKDAYS " monday tuesday wednesday thursday friday saturday sunday"
#define FILLERS " st nd rd th of de er 年 月 日 "

struct number {
    int value, digits;
};

struct date {
    struct number numbers[3];
    int count, month; /* the month, if it is named */
    char separator;
};

static struct number take_number(const char **at)
{
    struct number number = {0};

    for (; isdigit((unsigned char)**at) && number.digits < 9; (*at)++, number.digits++)
        number.value = number.value * 10 + (**at - '0');
    return number;
}

static bool is_letter(char c)
{
    return isalpha((unsigned char)c) || (unsigned char)c >= 0x80;
}

static bool take_word(const char **at, struct date *date)
{
    char word[MOST_WORD + 3] = " ";
    size_t len = 0;

    for (; is_letter(**at) && len < MOST_WORD; (*at)++)
        word[++len] = (char)tolower((unsigned char)**at);
    for (int i = 0; len >= 3 && !date->month && i < (int)COUNT(months); i++) {
        if (strstr(months[i], word)) {
            date->month = i + 1;
            return true;
        }
    }
    if (len >= 3 && strstr(WEEKDAYS, word))
        return true;
    word[len + 1] = ' ';
    return strstr(FILLERS, word);
}

static bool take_day(const char **at, struct date *date)
{
    while (date->count + (date->month > 0) < 3) {
        if (isdigit((unsigned char)**at)) {
            date->numbers[date->count++] = take_number(at);
            if (date->count == 1)
                date->separator = **at;
        } else if (**at && strchr(" ,./-", **at)) {
            (*at)++;
        } else if (!is_letter(**at) || !take_word(at, date)) {
            return false;
        }
    }
    if (strncmp(*at, "日", strlen("日")) == 0)
        *at += strlen("日");
    return true;
}

/* Appends to `out`. */
static bool take_time(const char *at, char *out, size_t room)
{
    struct number parts[3] = {0};
    int count = 0;

    at += strspn(at, " ,.T");
    if (!*at)
        return true;
    do
        parts[count++] = take_number(&at);
    while (count < 3 && *at == ':' && *++at);

    const char *fraction = at;
    at += *at == '.' ? 1 + strspn(at + 1, "0123456789") : 0;
    int fraction_len = (int)min64(at - fraction, 7);
    if ((int)strspn(fraction, ".0") >= fraction_len)
        fraction_len = 0;

    at += strspn(at, " \xC2\xA0\xE2\x80\xAF");
    if (strncasecmp(at, "am", 2) == 0 || strncasecmp(at, "pm", 2) == 0) {
        parts[0].value = parts[0].value % 12 + (tolower((unsigned char)*at) == 'p' ? 12 : 0);
        at += 2 + strspn(at + 2, " ");
    }

    size_t zone_len = strlen(at);
    bool offset = (*at == '+' || *at == '-') && (zone_len == 5 || zone_len == 6) &&
                  strspn(at + 1, "0123456789:") == zone_len - 1;
    if (count < 2 || parts[0].value > 23 || parts[1].digits != 2 || parts[1].value > 59 ||
        parts[2].value > 60 || (*at && !offset && strcmp(at, "Z") != 0 && strcmp(at, "UTC") != 0))
        return false;

    offset = offset && strspn(at + 1, "0:") != zone_len - 1;
    if (parts[0].value || parts[1].value || parts[2].value || fraction_len || offset)
        (void)snprintf(out, room, " %02d:%02d:%02d%.*s%.*s%s%s", parts[0].value, parts[1].value,
                       parts[2].value, fraction_len, fraction, offset ? 3 : 0, at,
                       offset ? ":" : "", offset ? at + zone_len - 2 : "");
    return true;
}

static int days_in(int month, int year)
{
    if (month == 2)
        return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

bool date_read(const char *text, bool day_first, char out[DATE_ROOM])
{
    struct date date = {0};
    const struct number *numbers = date.numbers;
    char room[DECIMAL_ROOM] = {0};

    text = narrowed(text, room);
    if (!take_day(&text, &date))
        return false;

    bool year_first = numbers[0].digits == 4;
    struct number year = numbers[year_first ? 0 : date.count - 1];
    struct number day = numbers[year_first ? date.count - 1 : !date.month && !day_first];
    struct number month =
        date.month ? (struct number){date.month, 2} : numbers[year_first || day_first];

    /* 1.2.10 is a version, and 1,2,2024 a list. */
    if (!date.month && (date.separator == ',' || date.separator == ' ' ||
                        (date.separator == '.' && year.digits + month.digits + day.digits < 6)))
        return false;
    if (year.digits == 2)
        year.value += year.value < FIRST_YEAR_OF_1900S ? 2000 : 1900;
    if ((year.digits != 2 && year.digits != 4) || year.value < 1000 || month.digits > 2 ||
        day.digits > 2 || month.value < 1 || month.value > 12 || day.value < 1 ||
        day.value > days_in(month.value, year.value))
        return false;

    size_t len =
        (size_t)snprintf(out, DATE_ROOM, "%d-%02d-%02d", year.value, month.value, day.value);
    return take_time(text, out + len, DATE_ROOM - len);
}

bool date_read_serial(const char *text, char out[DATE_ROOM])
{
    char date[VALUE_ROOM];
    long days = strspn(text, "0123456789") == strlen("45322") ? strtol(text, NULL, 10) : 0;

    return days >= SERIAL_OF_1950 && days < SERIAL_OF_2100 &&
           stored_number(text, (struct number_format){SHOWN_AS_DATE}, false, date) == CELL_DATE &&
           snprintf(out, DATE_ROOM, "%s", date) < DATE_ROOM;
}
