/* sheet.h - CSV and XLSX files as sheets of cells. Everything is in scope.
 *
 * A cell is what the file says it is, so all of a CSV's cells are text. */
#ifndef TP_SHEET_H
#define TP_SHEET_H

#include "reader/reader.h"

#define MOST_SHEET_COLUMNS 1000
#define MOST_FILE_CELLS 8000000

enum cell_kind {
    CELL_EMPTY,
    CELL_TEXT,
    CELL_NUMBER,     /* -1234.5, to the 15 digits that a spreadsheet shows */
    CELL_DATE,       /* 2024-01-31, 2024-01-31 09:30:00 or 09:30:00 */
    CELL_ERROR,      /* #DIV/0! */
    CELL_UNCOMPUTED, /* a formula that was saved without its result: =SUM(B2:B9) */
};

struct cell {
    const char *text; /* trimmed; never NULL */
    enum cell_kind kind;
    bool is_formula;
    bool adds_column; /* its formula adds up other cells of its own column */
};

struct sheet_row {
    struct cell *cells; /* from column A to the last that is not empty */
    uint32_t count;
    uint32_t number; /* from 1, as a spreadsheet shows it */
};

struct sheet {
    const char *name;       /* NULL in a CSV */
    struct sheet_row *rows; /* without the empty ones */
    size_t count;
    size_t width; /* of the longest row */
    bool hidden;
    char delimiter; /* of a CSV */
    struct sheet *next;
};

/* The first sheet, which may have no rows. On failure: NULL, and err says why. */
struct sheet *sheets_from_csv(const struct document *document, struct error *err);
struct sheet *sheets_from_xlsx(const struct document *document, struct error *err);

/* An empty cell beyond the row's end. */
const struct cell *sheet_cell(const struct sheet_row *row, size_t column);

/* The index in `rows` at which the table starts, below any titles. Sets *named if that row holds
 * the columns' names, rather than data. */
size_t sheet_start(const struct sheet *sheet, bool *named);

/* A, B, ... AA, for 0, 1, ... 26. */
const char *sheet_column_letters(size_t column);

#endif
