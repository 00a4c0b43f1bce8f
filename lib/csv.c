#include "lib/csv.h"

#include <string.h>

#include "lib/text.h"

static bool looks_like_a_formula(const char *text)
{
    const char *at = text + strspn(text, " \t\r\n");
    bool is_number = *at == '-' && at[1] && !at[1 + strspn(at + 1, "0123456789.,")];

    return *text == '\t' || *text == '\r' || (*at && strchr("=+-@", *at) && !is_number);
}

static const char *text_of(const json_t *cell)
{
    return json_is_string(cell) ? json_string_value(cell)
           : json_is_null(cell) ? ""
           : json_is_real(cell) ? strf("%.15g", json_real_value(cell))
                                : json_text(cell);
}

void csv_add_row(struct buf *table, const json_t *cells)
{
    /* Every cell is quoted: where ';' parts the cells, one inside the text could start a formula.
     */
    EACH (cell, cells) {
        const char *text = text_of(cell);

        buf_printf(table, "%s\"%s", cell_index ? "," : "",
                   json_is_string(cell) && looks_like_a_formula(text) ? "'" : "");
        for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
            buf_add(table, text, (size_t)(quote - text));
            buf_puts(table, "\"\"");
        }
        buf_printf(table, "%s\"", text);
    }
    buf_puts(table, "\r\n");
}
