/* table.c - a table as Markdown; see markdown.h. Every value stays under its own heading: a cell
 * that spans rows or columns is repeated in each. */
#include <string.h>

#include "lib/arena.h"
#include "lib/buf.h"
#include "lib/json.h"
#include "lib/text.h"
#include "reader/markdown.h"

#define MOST_COLUMNS 100
#define MOST_REPEATED_BYTES 80

/* What a column's last cell leaves for the rows below. */
struct span {
    const char *text;
    int64_t rows;
};

static bool is_layout(const GumboNode *table)
{
    static const GumboTag blocks[] = {GUMBO_TAG_TABLE, GUMBO_TAG_PRE, GUMBO_TAG_H1, GUMBO_TAG_H2};

    for (size_t i = 0; i < COUNT(blocks); i++)
        if (node_find(table, blocks[i]))
            return true;
    return text_is(node_attribute(table, "role"), "presentation");
}

static int64_t span_of(const GumboNode *cell, const char *name)
{
    int64_t span = 0;
    return text_to_int(text_or(node_attribute(cell, name), ""), &span) && span > 1 ? span : 1;
}

static const char *cell_text(const GumboNode *cell, struct style style)
{
    struct buf text = BUF(MOST_MARKDOWN_BYTES);

    for (const char *c = markdown_of(cell, style); *c; c++) {
        if (*c == '|')
            buf_puts(&text, "\\");
        buf_add(&text, c, 1);
    }
    return buf_finish(&text);
}

/* The row's cells, or NULL if there are too many. */
static json_t *read_row(const GumboNode *row, struct span *spans, struct style style)
{
    json_t *cells = json_array();
    size_t column = 0;
    size_t width = 0;

    for (size_t i = 0; node_child(row, i); i++) {
        const GumboNode *cell = node_child(row, i);
        if ((node_tag(cell) != GUMBO_TAG_TD && node_tag(cell) != GUMBO_TAG_TH) ||
            node_is_unseen(cell))
            continue;

        const char *text = cell_text(cell, style);
        while (column < MOST_COLUMNS && spans[column].rows > 0)
            column++;
        for (int64_t left = span_of(cell, "colspan"); left > 0; left--) {
            if (column == MOST_COLUMNS)
                return NULL;
            spans[column++] = (struct span){text, span_of(cell, "rowspan")};
            text = text_clip(text, MOST_REPEATED_BYTES);
        }
    }
    for (column = 0; column < MOST_COLUMNS; column++)
        if (spans[column].rows > 0)
            width = column + 1;
    for (struct span *span = spans; span < spans + width; span++) {
        PUSH(cells, span->rows > 0 ? span->text : "");
        if (span->rows > 0 && --span->rows > 0)
            span->text = text_clip(span->text, MOST_REPEATED_BYTES);
    }
    return cells;
}

static void write_row(struct buf *out, const json_t *cells, size_t width, const char *filler)
{
    buf_puts(out, out->len ? "\n|" : "|");
    for (size_t i = 0; i < width; i++)
        buf_printf(out, " %s |", text_or(json_string_value(json_array_get(cells, i)), filler));
}

const char *markdown_table(const GumboNode *table, struct style style)
{
    struct span *spans = scope_alloc(MOST_COLUMNS * sizeof *spans);
    const GumboNode *caption = node_find(table, GUMBO_TAG_CAPTION);
    json_t *rows = json_array();
    size_t width = 0;

    if (is_layout(table))
        return NULL;
    style.one_line = true;
    for (const GumboNode *node = table; node;
         node = node_next(node, table, node_tag(node) != GUMBO_TAG_TR && !node_is_unseen(node))) {
        if (node_tag(node) != GUMBO_TAG_TR || node_is_unseen(node))
            continue;

        json_t *cells = read_row(node, spans, style);
        if (!cells)
            return NULL;
        if (json_array_size(cells) > width)
            width = json_array_size(cells);
        if (*json_join(cells, ""))
            PUSH(rows, cells);
    }
    if (width < 2 || json_array_size(rows) < 2)
        return NULL;

    struct buf out = BUF(MOST_MARKDOWN_BYTES);
    if (caption)
        buf_printf(&out, "%s\n", markdown_of(caption, style));
    EACH (cells, rows) {
        write_row(&out, cells, width, "");
        if (cells_index == 0)
            write_row(&out, NULL, width, "---");
    }
    bool fits = !out.full;
    const char *text = buf_finish(&out);
    return fits ? text : NULL;
}
