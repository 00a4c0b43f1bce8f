#include "reader/query/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <string.h>

#include "lib/text.h"

#define MOST_MENTIONS 5
#define MOST_NAME_BYTES 120

void mention(struct mentions *mentions, const struct sheet_row *row, const char *detail)
{
    if (++mentions->count <= MOST_MENTIONS)
        mentions->text =
            strf("%s%u%s", mentions->text ? strf("%s, ", mentions->text) : "", row->number,
                 detail ? strf(" %s", quoted(text_clip(detail, 40))) : "");
}

const char *mentioned(const struct mentions *mentions)
{
    if (mentions->count == 1)
        return strf("row %s", mentions->text);
    return strf("%zu rows (%s%s)", mentions->count, mentions->text,
                mentions->count > MOST_MENTIONS ? ", …" : "");
}

const char *quoted(const char *text)
{
    char *made = must(sqlite3_mprintf("\"%w\"", text));
    const char *kept = strf("%s", made);

    sqlite3_free(made);
    return kept;
}

const char *sql_name(const char *name)
{
    bool plain = *name && !isdigit((unsigned char)*name);

    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        plain &= isalnum(*at) || *at == '_' || *at >= 0x80;
    return plain && !sqlite3_keyword_check(name, (int)strlen(name)) ? name : quoted(name);
}

/* With single spaces, whatever broke it over lines or padded it. */
static const char *tidy_name(const char *text)
{
    char *name = text_copy(text, text_boundary(text, MOST_NAME_BYTES));
    size_t len = 0;

    for (const char *at = name; *at; at++) {
        bool no_break = text_starts(at, "\xC2\xA0");

        at += no_break;
        if (!no_break && (unsigned char)*at > ' ')
            name[len++] = *at;
        else if (len > 0 && name[len - 1] != ' ')
            name[len++] = ' ';
    }
    name[len] = '\0';
    return name;
}

/* SQL does not tell names apart by their case. */
static const char *unused_name(json_t *taken, const char *wanted)
{
    char *key = strf("%s", wanted);

    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);

    int64_t uses = json_int(taken, key) + 1;
    PUT(taken, key, uses);
    return uses == 1 ? wanted : unused_name(taken, strf("%s_%" PRId64, wanted, uses));
}

static void name_columns(struct table *table, size_t width, json_t *taken)
{
    bool *filled = scope_alloc(width + 1);

    for (const struct sheet_row *row = table->rows; row < table->rows + table->row_count; row++)
        for (size_t i = 0; i < row->count; i++)
            filled[i] |= row->cells[i].kind != CELL_EMPTY;

    table->columns = scope_alloc((width + 1) * sizeof *table->columns);
    for (size_t i = 0; i < width; i++) {
        const char *name = table->header ? tidy_name(sheet_cell(table->header, i)->text) : "";

        if (*name || filled[i])
            table->columns[table->column_count++] =
                (struct column){.name = unused_name(taken, *name ? name : sheet_column_letters(i)),
                                .place = i,
                                .notes = json_array()};
    }
}

static bool repeats(const struct sheet_row *row, const struct sheet_row *header)
{
    bool same = header && row->count == header->count;

    for (size_t i = 0; same && i < row->count; i++)
        same = strcmp(row->cells[i].text, header->cells[i].text) == 0;
    return same;
}

static bool find_header(struct table *table, const struct sheet *sheet, int64_t wanted,
                        struct error *err)
{
    bool named = wanted > 0;
    size_t start = wanted < 0 ? sheet_start(sheet, &named) : 0;

    while (wanted > 0 && start < sheet->count && sheet->rows[start].number != wanted)
        start++;
    if (wanted > 0 && start == sheet->count)
        return fail(err, ERR_INVALID, "Row %" PRId64 " of %s is empty, so it cannot be the header.",
                    wanted, table->source);
    table->header = named ? &sheet->rows[start] : NULL;
    table->rows = sheet->rows + start + named;
    table->row_count = sheet->count - start - named;

    struct mentions titles = {0};
    for (size_t i = 0; i < start; i++)
        mention(&titles, &sheet->rows[i], NULL);
    if (start > 0)
        PUSH(table->notes, strf("The table starts at row %u. Left out as titles: %s.",
                                sheet->rows[start].number, mentioned(&titles)));
    if (!named && wanted < 0 && sheet->count > 0)
        PUSH(table->notes, "No row seems to name the columns, so they go by their letters. If one "
                           "does, give header_row.");
    return true;
}

/* An unquoted delimiter within a value moves all that follows it. */
static void note_long_rows(struct table *table, const struct sheet *sheet)
{
    struct mentions rows = {0};

    for (size_t i = 0; sheet->delimiter && table->header && i < table->row_count; i++)
        if (table->kinds[i] == ROW_DATA && table->rows[i].count > table->header->count)
            mention(&rows, &table->rows[i], NULL);
    if (rows.count > 0)
        PUSH(table->notes, strf("There are more cells than column names in %s. Values there may be "
                                "in the wrong columns: check them.",
                                mentioned(&rows)));
}

struct table *table_from_sheet(const struct sheet *sheet, const char *name, const char *source,
                               const struct table_options *options, struct error *err)
{
    struct table *table = scope_alloc(sizeof *table);
    json_t *taken = OBJECT(KV(ROW_COLUMN, 1), KV(KIND_COLUMN, 1));

    *table = (struct table){.name = name, .source = source, .notes = json_array()};
    if (!find_header(table, sheet, options->header_row, err))
        return NULL;
    table->kinds = scope_alloc((table->row_count + 1) * sizeof *table->kinds);
    for (size_t i = 0; i < table->row_count; i++)
        table->kinds[i] = repeats(&table->rows[i], table->header) ? ROW_HEADER : ROW_DATA;

    name_columns(table, sheet->width, taken);
    columns_settle(table, sheet, options);
    rows_set_aside(table);
    columns_note_faults(table);
    note_long_rows(table, sheet);
    for (struct column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (!column->strays_name)
            continue;
        column->strays_name = unused_name(taken, column->strays_name);
        PUSH(column->notes,
             strf("What those cells hold is in the column %s.", sql_name(column->strays_name)));
    }
    return table;
}
