/* table.h - a sheet as a table: named columns with a type each, and rows that are data or are set
 * aside. Everything is in scope.
 *
 * Whatever had to be assumed, or could not be read, is said in a note. Which way a column writes
 * its numbers or dates is settled by the first of these that tells: the cell, the rest of its
 * column, the caller, the other columns, the file's manner. Failing all, the column is in doubt. */
#ifndef TP_QUERY_TABLE_H
#define TP_QUERY_TABLE_H

#include "lib/json.h"
#include "reader/query/spelling.h"
#include "reader/sheet.h"

#define ROW_COLUMN "_row"
#define KIND_COLUMN "_kind"
#define ALL_SUFFIX "_all"
#define STRAYS_SUFFIX "_text"

/* A set: a decimal point or the day first; a decimal comma or the month first. */
enum way {
    WAY_UNKNOWN,
    WAY_POINT = 1,
    WAY_DAY_FIRST = 1,
    WAY_COMMA = 2,
    WAY_MONTH_FIRST = 2,
    WAY_BOTH
};

struct table_options {
    enum way decimal_mark, date_order;
    int64_t header_row; /* as a spreadsheet counts; 0 for none, and -1 to find it */
};

enum column_type { COLUMN_TEXT, COLUMN_INTEGER, COLUMN_DECIMAL, COLUMN_DATE };

struct column {
    const char *name;
    size_t place; /* in the sheet */
    enum column_type type;
    enum way way;
    const char *doubt;       /* if it cannot be used until the caller says which way; else NULL */
    const char *strays_name; /* of the column for the cells that are not of its type; or NULL */
    json_t *notes;
    bool is_used; /* by the statement */
};

enum row_kind { ROW_DATA, ROW_TOTAL, ROW_HEADER, ROW_NOTE };

struct table {
    const char *name, *source;
    const struct sheet_row *header; /* or NULL */
    const struct sheet_row *rows;   /* those below it */
    enum row_kind *kinds;
    size_t row_count, data_count;
    struct column *columns;
    size_t column_count;
    json_t *notes;
};

/* On failure: NULL. */
struct table *table_from_sheet(const struct sheet *sheet, const char *name, const char *source,
                               const struct table_options *options, struct error *err);

/* A cell's value in a column of numbers, or of dates. False if it has none. */
MUST_USE bool column_amount(const struct column *column, const struct sheet_row *row,
                            struct amount *out);
MUST_USE bool column_date(const struct column *column, const struct sheet_row *row,
                          char out[DATE_ROOM]);

/* Its text; NULL if it is empty or a formula with no result. */
const char *column_text(const struct column *column, const struct sheet_row *row);

static inline bool column_is_numeric(const struct column *column)
{
    return column->type == COLUMN_INTEGER || column->type == COLUMN_DECIMAL;
}

/* In columns.c. The first settles types and ways; the second needs the rows' kinds. */
void columns_settle(struct table *table, const struct sheet *sheet,
                    const struct table_options *options);
void columns_note_faults(struct table *table);

/* In totals.c: finds the totals, and the remarks between rows. */
void rows_set_aside(struct table *table);

/* For notes: gathers the first few of many things. All zeroes is an empty one. */
struct mentions {
    const char *text;
    size_t count;
};

/* `detail` may be NULL. */
void mention(struct mentions *mentions, const struct sheet_row *row, const char *detail);

/* "row 4", or "9 rows (4, 7, 9, 12, 15, …)". */
const char *mentioned(const struct mentions *mentions);

/* A name as SQL must have it: in quotes only if it needs them. */
const char *sql_name(const char *name);

/* The text between such quotes, with those within it doubled. */
const char *quoted(const char *text);

#endif
