#include "reader/sheet_draft.h"

#include <stdalign.h>
#include <string.h>

#include "lib/arena.h"

#define BLOCK (64 * KIB)
#define NO_BREAK_SPACE "\xC2\xA0"

static void *take(struct sheet_draft *draft, size_t size)
{
    size = (size + alignof(struct cell) - 1) / alignof(struct cell) * alignof(struct cell);
    if (size > BLOCK / 4)
        return scope_alloc_raw(size);
    if (size > draft->spare_len) {
        draft->spare = scope_alloc_raw(BLOCK);
        draft->spare_len = BLOCK;
    }
    draft->spare_len -= size;
    return draft->spare + draft->spare_len;
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

const char *sheet_draft_text(struct sheet_draft *draft, const char *bytes, size_t len)
{
    for (size_t cut = 1; len > 0 && cut > 0; bytes += cut, len -= cut)
        cut = len > 1 && memcmp(bytes, NO_BREAK_SPACE, 2) == 0 ? 2 : is_space(bytes[0]);
    for (size_t cut = 1; len > 0 && cut > 0; len -= cut)
        cut = len > 1 && memcmp(bytes + len - 2, NO_BREAK_SPACE, 2) == 0 ? 2
                                                                         : is_space(bytes[len - 1]);
    if (len == 0)
        return "";

    char *text = memcpy(take(draft, len + 1), bytes, len);
    text[len] = '\0';
    return text;
}

bool sheet_draft_cell(struct sheet_draft *draft, size_t column, struct cell cell, struct error *err)
{
    if (!*cell.text)
        return true;
    if (column >= MOST_SHEET_COLUMNS)
        return fail(err, ERR_TOO_LARGE, "It has more than %d columns.", MOST_SHEET_COLUMNS);
    while (draft->row_width <= column)
        draft->row[draft->row_width++] = (struct cell){.text = ""};
    draft->row[column] = cell;
    return true;
}

bool sheet_draft_end_row(struct sheet_draft *draft, uint32_t number, struct error *err)
{
    size_t count = draft->row_width;

    if (count == 0)
        return true;
    draft->row_width = 0;
    draft->cells += count;
    if (draft->cells > MOST_FILE_CELLS)
        return fail(err, ERR_TOO_LARGE, "It has more than %d cells. Split it.", MOST_FILE_CELLS);
    if (count > draft->width)
        draft->width = count;

    size_t size = count * sizeof(struct cell);
    struct sheet_row row = {memcpy(take(draft, size), draft->row, size), (uint32_t)count, number};
    draft->rows.ceiling = (MOST_FILE_CELLS + 1) * sizeof row;
    buf_add(&draft->rows, &row, sizeof row);
    return true;
}

struct sheet *sheet_draft_end_sheet(struct sheet_draft *draft)
{
    struct sheet *sheet = scope_alloc(sizeof *sheet);

    sheet->count = draft->rows.len / sizeof *sheet->rows;
    sheet->rows = (void *)buf_finish(&draft->rows);
    sheet->width = draft->width;
    draft->width = 0;
    draft->row_width = 0;
    return sheet;
}
