/* sheet_values.h - what an XLSX cell's number, format and formula mean. */
#ifndef TP_SHEET_VALUES_H
#define TP_SHEET_VALUES_H

#include "reader/sheet.h"

#define VALUE_ROOM 64

enum shown_as { SHOWN_AS_NUMBER, SHOWN_AS_DATE, SHOWN_AS_DURATION };

struct number_format {
    enum shown_as shown_as;
    int least_digits; /* of a code that is shown with zeros in front */
};

/* `code` is NULL for a built-in format. */
struct number_format number_format_of(long id, const char *code);

/* Writes a stored number as sheet.h says. CELL_TEXT, with nothing written, if it is no number. */
enum cell_kind stored_number(const char *stored, struct number_format format, bool from_1904,
                             char out[VALUE_ROOM]);

/* Reads a reference such as $B$7, from 0 and from 1. Returns what follows it, or NULL. */
const char *cell_reference(const char *text, size_t *column, uint32_t *row);

bool formula_adds_column(const char *formula, size_t column);

#endif
