/* csv.h - writes tables that a spreadsheet opens as they were meant. */
#ifndef TP_CSV_H
#define TP_CSV_H

#include "lib/buf.h"
#include "lib/json.h"

/* Goes first, so that the text is read as UTF-8. */
#define CSV_START "\xEF\xBB\xBF"

/* Adds a row of JSON values. Text that would be taken for a formula gets an apostrophe first. */
void csv_add_row(struct buf *table, const json_t *cells);

#endif
