/* sheet.c - finds where a sheet's table starts. */
#include "reader/sheet.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"

#define MOST_TITLE_ROWS 40
#define SAMPLED_ROWS 200

const struct cell *sheet_cell(const struct sheet_row *row, size_t column)
{
    static const struct cell empty = {.text = ""};

    return column < row->count ? &row->cells[column] : &empty;
}

const char *sheet_column_letters(size_t column)
{
    const char *letters = "";

    for (column++; column > 0; column = (column - 1) / 26)
        letters = strf("%c%s", (char)('A' + (column - 1) % 26), letters);
    return letters;
}

/* An amount or a date, however it is written: mostly digits, and not a name such as Q1. */
static bool is_figure(const struct cell *cell)
{
    size_t digits = 0, letters = 0;

    if (cell->kind != CELL_TEXT)
        return cell->kind != CELL_EMPTY;
    for (const unsigned char *at = (const unsigned char *)cell->text; *at; at++) {
        digits += isdigit(*at) != 0;
        letters += isalpha(*at) || (*at >= 0xC3 && *at != 0xE2);
    }
    return digits > 0 && (letters == 0 || (digits > letters + 1 && letters <= 3));
}

/* A year or a date, which may well name a column. */
static bool is_period(const struct cell *cell)
{
    const char *text = cell->text;

    return cell->kind == CELL_DATE || (*text && strpbrk(text + 1, "-/")) ||
           (strlen(text) == 4 && (text_starts(text, "19") || text_starts(text, "20")));
}

static bool is_filled(const struct cell *cell)
{
    return cell->kind != CELL_EMPTY;
}

static size_t count_of(const struct sheet_row *row, bool (*test)(const struct cell *))
{
    size_t count = 0;

    for (size_t i = 0; i < row->count; i++)
        count += test(&row->cells[i]);
    return count;
}

/* How many cells a row of the table fills, going by the middle one of some that are well down. */
static size_t usual_width(const struct sheet *sheet)
{
    size_t rows_with[MOST_SHEET_COLUMNS + 1] = {0};
    size_t end = sheet->count < SAMPLED_ROWS ? sheet->count : SAMPLED_ROWS;
    size_t sampled = 0, seen = 0, width = 0;

    for (size_t i = end / 2; i < end; i++) {
        size_t filled = count_of(&sheet->rows[i], is_filled);

        rows_with[filled] += filled > 1;
        sampled += filled > 1;
    }
    while (sampled > 0 && seen * 2 < sampled)
        seen += rows_with[++width];
    return width;
}

/* A few names may be missing: those of an index, or of notes beside the table. */
static bool is_wide(const struct sheet_row *row, size_t width)
{
    size_t filled = count_of(row, is_filled);

    return filled >= width || (filled + 1 == width && !is_filled(row->cells)) ||
           (filled > 2 && filled * 4 >= width * 3);
}

/* Whether this row gives names to the figures below it. */
static bool heads_figures(const struct sheet *sheet, size_t at)
{
    const struct sheet_row *row = &sheet->rows[at];
    size_t named = 0, periods = 0;

    for (size_t i = 0; i < row->count; i++) {
        const struct cell *cell = &row->cells[i];
        const struct cell *below = at + 1 < sheet->count ? sheet_cell(row + 1, i) : cell;

        if (is_figure(cell) && is_period(cell) && !is_period(below))
            periods++;
        else if (is_figure(cell) && is_figure(below) && below != cell)
            continue;
        else
            named += is_filled(cell) && !is_figure(cell) && is_figure(below);
    }
    return named + periods > 0 && count_of(row, is_figure) <= periods + named / 2;
}

/* Whether a row looks like "Account:, 1234" or a caption, above the names in `header`. */
static bool is_preamble(const struct sheet_row *row, const struct sheet_row *header)
{
    return text_ends(row->cells[0].text, ":") || text_starts(row->cells[0].text, "#") ||
           count_of(row, is_filled) < count_of(header, is_filled);
}

size_t sheet_start(const struct sheet *sheet, bool *named)
{
    const struct sheet_row *rows = sheet->rows;
    size_t end = sheet->count < MOST_TITLE_ROWS ? sheet->count : MOST_TITLE_ROWS;
    size_t width = usual_width(sheet), first = 0;

    while (first < end && !is_wide(&rows[first], width))
        first++;
    *named = false;
    if (first == end)
        return 0;

    /* What is as wide as the table may still be a preamble, if a better header follows. */
    for (size_t at = first; at < end; at++) {
        if (!is_wide(&rows[at], width) || !heads_figures(sheet, at))
            continue;

        bool below_titles = true;
        for (size_t i = first; i < at; i++)
            below_titles &= is_preamble(&rows[i], &rows[at]);
        bool after_gap = at > first && rows[at].number > rows[at - 1].number + 1 &&
                         count_of(&rows[at], is_figure) == 0 &&
                         count_of(&rows[at], is_filled) >= count_of(&rows[first], is_filled);
        *named = below_titles || after_gap || width == 0;
        if (*named)
            return at;
        break;
    }
    *named = count_of(&rows[first], is_figure) == 0;
    return first;
}
