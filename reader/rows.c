/* rows.c - a CSV's or a workbook's sheets as tables that keep their rows' numbers; see reader.h. */
#include "lib/text.h"
#include "reader/sheet.h"

struct writer {
    struct buf text;
    json_t *numbers;
    size_t uncomputed;
};

static void write_title(struct writer *writer, const struct sheet_row *row)
{
    const char *gap = "";

    for (size_t i = 0; i < row->count; i++) {
        if (!*row->cells[i].text)
            continue;
        buf_puts(&writer->text, gap);
        contents_cell(&writer->text, row->cells[i].text);
        gap = "  ";
    }
    buf_puts(&writer->text, "\n");
}

/* With no row, the columns' letters. */
static void write_row(struct writer *writer, const struct sheet_row *row, size_t width)
{
    SCOPE;
    json_t *cells = json_array();

    for (size_t i = 0; i < width; i++) {
        PUSH(cells, row ? sheet_cell(row, i)->text : sheet_column_letters(i));
        writer->uncomputed += row && sheet_cell(row, i)->kind == CELL_UNCOMPUTED;
    }
    contents_row(&writer->text, cells, width);
}

static void write_sheet(struct writer *writer, const struct sheet *sheet)
{
    bool named = false;
    size_t at = sheet_start(sheet, &named);

    for (size_t i = 0; i < at; i++) {
        write_title(writer, &sheet->rows[i]);
        PUSH(writer->numbers, sheet->rows[i].number);
    }
    if (at > 0) {
        buf_puts(&writer->text, "\n");
        PUSH(writer->numbers, 0);
    }
    write_row(writer, named ? &sheet->rows[at] : NULL, sheet->width);
    PUSH(writer->numbers, sheet->rows[at].number);
    contents_rule(&writer->text, sheet->width);
    PUSH(writer->numbers, 0);
    for (at += named; at < sheet->count && !writer->text.full; at++) {
        write_row(writer, &sheet->rows[at], sheet->width);
        PUSH(writer->numbers, sheet->rows[at].number);
    }
}

static bool add_sheet(const struct sheet *sheet, struct contents *contents, struct error *err)
{
    struct writer writer = {BUF(MOST_CONTENTS_MIB * MIB), json_array()};

    if (sheet->count > 0)
        write_sheet(&writer, sheet);

    bool fits = !writer.text.full;
    struct part part = {.name = sheet->name ? strf("sheet \"%s\"", sheet->name) : NULL,
                        .text = buf_finish(&writer.text),
                        .numbers = writer.numbers,
                        .remark = sheet->count == 0 ? "empty"
                                  : sheet->hidden   ? "hidden"
                                                    : NULL};
    if (writer.uncomputed)
        PUSH(contents->notices,
             strf("In %s, formulas that were saved without a result are shown as written.",
                  text_or(part.name, "the sheet")));
    return fits ? contents_add(contents, part, err) : contents_too_large(err);
}

static bool add_sheets(const struct sheet *first, struct contents *contents, struct error *err)
{
    for (const struct sheet *sheet = first; sheet; sheet = sheet->next)
        if (!add_sheet(sheet, contents, err))
            return false;
    return first != NULL;
}

bool parse_csv(const struct document *document, struct contents *contents, struct error *err)
{
    return add_sheets(sheets_from_csv(document, err), contents, err);
}

bool parse_xlsx(const struct document *document, struct contents *contents, struct error *err)
{
    return add_sheets(sheets_from_xlsx(document, err), contents, err);
}
