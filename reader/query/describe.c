/* describe.c - tells a model what the tables hold; see query.h. */
#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "reader/query/query.h"

#define SAMPLE_ROWS 3
#define MOST_FIELD_BYTES 500
#define MOST_SAMPLE_BYTES 60

static const char *const type_names[] = {
    [COLUMN_TEXT] = "text",
    [COLUMN_INTEGER] = "integer",
    [COLUMN_DECIMAL] = "decimal",
    [COLUMN_DATE] = "date",
};

const char *table_heading(const struct table *table)
{
    return strf("%s (%s): %zu row%s", sql_name(table->name), table->source, table->data_count,
                table->data_count == 1 ? "" : "s");
}

void table_add_notes(struct buf *out, const struct table *table, bool all_columns)
{
    EACH (note, table->notes)
        buf_printf(out, "- %s\n", json_string_value(note));
    for (const struct column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        if (!all_columns && !column->is_used)
            continue;
        if (column->doubt)
            buf_printf(out, "- %s: %s\n", sql_name(column->name), column->doubt);
        if (json_array_size(column->notes) > 0)
            buf_printf(out, "- %s: %s\n", sql_name(column->name), json_join(column->notes, " "));
    }
}

void add_field(struct buf *out, bool first, const char *text)
{
    if (text)
        text = text_clip(text, MOST_FIELD_BYTES);
    if (text && (strpbrk(text, ",\"\n") || text_is(text, "NULL")))
        text = quoted(text);
    buf_printf(out, "%s%s", first ? "" : ",", text ? text : "NULL");
}

static const char *sample_of(const struct column *column, const struct sheet_row *row)
{
    const char *text = column_text(column, row);
    char *room = scope_alloc(DECIMAL_ROOM);
    struct amount amount;

    if (!text || column->type == COLUMN_TEXT || column->doubt)
        return text ? text_clip(text, MOST_SAMPLE_BYTES) : NULL;
    if (column->type == COLUMN_DATE)
        return column_date(column, row, room) ? room : NULL;
    return column_amount(column, row, &amount) ? decimal_text(amount.value, room) : NULL;
}

static void describe_table(struct buf *out, const struct table *table)
{
    buf_printf(out, "Table %s\nColumns:", table_heading(table));
    for (size_t i = 0; i < table->column_count; i++)
        buf_printf(out, "%s %s %s", i ? "," : "", sql_name(table->columns[i].name),
                   type_names[table->columns[i].type]);
    buf_puts(out, "\n");
    table_add_notes(out, table, true);
    for (size_t row = 0, shown = 0; row < table->row_count && shown < SAMPLE_ROWS; row++) {
        if (table->kinds[row] != ROW_DATA)
            continue;
        buf_puts(out, shown++ ? "" : "First rows:\n");
        for (size_t i = 0; i < table->column_count; i++)
            add_field(out, i == 0, sample_of(&table->columns[i], &table->rows[row]));
        buf_puts(out, "\n");
    }
    buf_puts(out, "\n");
}

static void describe_file(struct buf *out, const struct catalog *catalog,
                          const struct table_file *file)
{
    struct error err = {0};
    SCOPE;
    const struct sheet *sheets = catalog_read(file, &err);

    if (!sheets)
        buf_printf(out, "%s\n\n", err.detail);
    for (const struct sheet *sheet = sheets; sheet; sheet = sheet->next) {
        const struct table *table = catalog_table(catalog, file, sheets, sheet, &err);

        if (!table)
            buf_printf(out, "%s\n\n", err.detail);
        else if (out->len < MOST_ANSWER_BYTES)
            describe_table(out, table);
        else
            buf_printf(out, "Table %s\n", table_heading(table));
    }
}

const char *tables_describe(const struct catalog *catalog, int64_t deadline)
{
    struct buf out = BUF(MIB);
    json_t *rest = json_array();

    for (const struct table_file *file = catalog->files; file < catalog->files + catalog->count;
         file++) {
        if (!catalog_covers(catalog, file))
            continue;
        if (out.len < MOST_ANSWER_BYTES && clock_steady() < deadline)
            describe_file(&out, catalog, file);
        else
            PUSH(rest, file->path);
    }
    if (out.len == 0 && json_array_size(rest) == 0)
        return "The workspace has no CSV or XLSX files.";

    const char *tables = text_clip(buf_finish(&out), MOST_ANSWER_BYTES + 4 * KIB);
    if (json_array_size(rest) > 0)
        buf_printf(&out, "%zu%s more files are not described. Give one as filename: %s\n",
                   json_array_size(rest), catalog->is_partial ? " or" : "",
                   text_clip(json_join(rest, ", "), 2 * KIB));
    return strf("%s%sEvery table also has " ROW_COLUMN ", the row's number in its file.", tables,
                buf_finish(&out));
}
