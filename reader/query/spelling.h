/* spelling.h - amounts and dates as people write them.
 *
 * Each can be written in two ways, which the caller names. A text that reads both ways, but
 * differently, is ambiguous. */
#ifndef TP_SPELLING_H
#define TP_SPELLING_H

#include "reader/query/decimal.h"

#define DATE_ROOM 40

struct amount {
    struct decimal value;
    const char *currency; /* static; or NULL */
    bool has_decimals;
    bool is_code;   /* 007, or too long for an integer */
    bool is_credit; /* it is negative for ending in CR */
};

/* 1,234.50, (1 234,50 €), 1'234.50-, 12% (as 0.12) and the like. `mark` is the decimal mark. */
MUST_USE bool amount_read(const char *text, char mark, struct amount *out);

/* Writes it as 2024-01-31, with any time but midnight as 09:30:00, and then any zone. */
MUST_USE bool date_read(const char *text, bool day_first, char out[DATE_ROOM]);

/* Likewise for a spreadsheet's count of days that has lost its format, such as 45322.5. Only those
 * of the years 1950 to 2099. */
MUST_USE bool date_read_serial(const char *text, char out[DATE_ROOM]);

/* With ASCII for the full-width forms of East Asian keyboards. `room` is used only if need be. */
const char *narrowed(const char *text, char room[DECIMAL_ROOM]);

/* Whether it only says that there is no value: n/a, a dash, NULL. */
bool is_placeholder(const char *text);

#endif
