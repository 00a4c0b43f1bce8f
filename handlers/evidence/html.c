#include "handlers/evidence/html.h"

#include <string.h>

#include "lib/text.h"

#define MOST_ROWS 2000
#define MOST_GROWTH 12 /* for a control character, in bytes */

/* The code point at `text` if it is one to spell out, else 0. Sets *len if so. */
static unsigned hidden_at(const unsigned char *text, size_t *len)
{
    unsigned point = text[0];

    *len = 1;
    if (point < ' ' || point == 0x7F)
        return point == '\n' || point == '\t' || (point == '\r' && text[1] == '\n') ? 0 : point;
    if (point != 0xE2 || !text[1] || !text[2])
        return 0;
    point = 0x2000 | (text[1] & 0x3FU) << 6 | (text[2] & 0x3FU);
    if (!(point >= 0x202A && point <= 0x202E) && !(point >= 0x2066 && point <= 0x2069))
        return 0;
    *len = 3;
    return point;
}

const char *html_text(const char *text)
{
    text = text_or(text, "");

    struct buf out = BUF(strlen(text) * MOST_GROWTH + 1);
    for (size_t len = 0; *text; text += len) {
        unsigned hidden = hidden_at((const unsigned char *)text, &len);

        if (hidden)
            buf_printf(&out, "⟨U+%04X⟩", hidden);
        else if (strchr("&<>\"'", *text))
            buf_printf(&out, "&#%d;", *text);
        else
            buf_add(&out, text, 1);
    }
    return buf_finish(&out);
}

static void add_row(struct buf *page, const struct column *columns, const json_t *row)
{
    SCOPE;

    buf_puts(page, "<tr>");
    for (const struct column *column = columns; column->title; column++) {
        const json_t *value = column->member ? json_get(row, column->member) : NULL;
        const char *text = json_is_number(value) ? json_text(value) : json_string_value(value);

        buf_printf(page, "<td%s>%s</td>", column->style ? strf(" class=\"%s\"", column->style) : "",
                   column->cell ? column->cell(row) : html_text(text));
    }
    buf_puts(page, "</tr>\n");
}

void html_table(struct buf *page, const char *title, const char *about,
                const struct column *columns, const json_t *rows)
{
    size_t count = json_array_size(rows);

    if (count == 0)
        return;
    buf_printf(page, "<section>\n<h2>%s</h2>\n", title);
    if (about)
        buf_printf(page, "<p class=\"muted\">%s</p>\n", about);
    buf_printf(page, "<div class=\"wide\" tabindex=\"0\"><table aria-label=\"%s\">\n<thead><tr>",
               title);
    for (const struct column *column = columns; column->title; column++)
        buf_printf(page, "<th>%s</th>", column->title);
    buf_puts(page, "</tr></thead>\n");
    for (size_t i = 0; i < count && i < MOST_ROWS; i++)
        add_row(page, columns, json_array_get(rows, i));
    buf_puts(page, "</table></div>\n");
    if (count > MOST_ROWS)
        buf_printf(page,
                   "<p class=\"muted\">And %zu more, which the pack's other files list.</p>\n",
                   count - MOST_ROWS);
    buf_puts(page, "</section>\n");
}
