/* sheet_draft.h - gathers the cells of one file into sheets, for the readers of sheet.h. */
#ifndef TP_SHEET_DRAFT_H
#define TP_SHEET_DRAFT_H

#include "lib/buf.h"
#include "reader/sheet.h"

/* All zeroes is an empty draft. */
struct sheet_draft {
    struct cell row[MOST_SHEET_COLUMNS];
    size_t row_width, width, cells;
    struct buf rows;
    char *spare; /* small things are cut from large blocks */
    size_t spare_len;
};

/* A copy in scope, without the spaces around it. */
const char *sheet_draft_text(struct sheet_draft *draft, const char *bytes, size_t len);

/* Puts a cell in the row under way. One with no text is left out. */
MUST_USE bool sheet_draft_cell(struct sheet_draft *draft, size_t column, struct cell cell,
                               struct error *err);

MUST_USE bool sheet_draft_end_row(struct sheet_draft *draft, uint32_t number, struct error *err);

/* Call it after a failure too: it frees the heap's share. The draft can then take another sheet. */
struct sheet *sheet_draft_end_sheet(struct sheet_draft *draft);

#endif
