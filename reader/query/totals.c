/* totals.c - finds the rows that would count an amount twice; see table.h.
 *
 * A label is not enough, since Total is also a petrol company. The row must add up those above it,
 * or lack the details that a row of data has. */
#include <ctype.h>
#include <string.h>

#include "lib/text.h"
#include "reader/query/table.h"

#define MOST_SECTIONS 64
#define MOST_LABEL_BYTES 80

enum label { LABEL_NONE, LABEL_WITHIN, LABEL_ALONE };

static const char *const total_words[] = {
    "total",         "totals",        "subtotal",  "subtotals",      "sub-total",
    "sub total",     "grand total",   "sum",       "summe",          "gesamt",
    "zwischensumme", "gesamtsumme",   "insgesamt", "gesamtergebnis", "ergebnis",
    "sous-total",    "total général", "totale",    "subtotale",      "totaal",
    "subtotaal",     "suma",          "summa",     "razem",          "Итого",
    "ИТОГО",         "Всего",         "合計",      "小計",           "合计",
    "小计",          "总计",
};

/* The sum of a column's data so far, and what it was at the start and where sections began. */
struct running {
    struct decimal sum, at[MOST_SECTIONS];
};

struct search {
    struct table *table;
    struct running *columns;
    size_t count_at[MOST_SECTIONS]; /* of the rows of data */
    size_t sections;
    size_t details; /* how many cells that are not numbers the last row of data had */
};

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80;
}

static enum label label_of(const char *text)
{
    enum label label = LABEL_NONE;

    text += strspn(text, " *-=");
    size_t len = strnlen(text, MOST_LABEL_BYTES);
    while (len > 0 && strchr(" *-=:.", text[len - 1]))
        len--;
    for (size_t at = 0; at < len && len < MOST_LABEL_BYTES; at++) {
        if (at > 0 && in_word(text[at - 1]))
            continue;
        for (size_t i = 0; i < COUNT(total_words); i++) {
            if ((text[at] | 0x20) != (*total_words[i] | 0x20))
                continue;

            size_t size = strlen(total_words[i]);
            if (size > len - at || strncasecmp(text + at, total_words[i], size) != 0 ||
                in_word(text[at + size]))
                continue;
            if (size == len)
                return LABEL_ALONE;
            label = LABEL_WITHIN;
        }
    }
    return label;
}

/* The first place is kept for the table's start. The others hold the latest sections. */
static void start_section(struct search *search)
{
    size_t place = 1 + search->sections++ % (MOST_SECTIONS - 1);

    search->count_at[place] = search->table->data_count;
    for (size_t i = 0; i < search->table->column_count; i++)
        search->columns[i].at[place] = search->columns[i].sum;
}

/* The most rows that one of this row's amounts is the sum of. */
static size_t rows_added_up(const struct search *search, const struct sheet_row *row)
{
    const struct table *table = search->table;
    size_t most = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        const struct running *running = &search->columns[i];
        struct amount amount;

        if (!column_is_numeric(&table->columns[i]) ||
            !column_amount(&table->columns[i], row, &amount) || amount.value.digits == 0)
            continue;
        for (size_t place = 0; place < MOST_SECTIONS && place <= search->sections; place++)
            if (table->data_count - search->count_at[place] > most &&
                decimal_equal(decimal_add(running->at[place], amount.value), running->sum))
                most = table->data_count - search->count_at[place];
    }
    return most;
}

struct looks {
    enum label label;
    const char *label_text;
    size_t amounts, details; /* cells that are numbers, and cells that are not */
    bool adds_column, misfit, has_date, has_text;
};

static struct looks looks_of(const struct table *table, const struct sheet_row *row)
{
    struct looks looks = {0};

    for (const struct column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        const struct cell *cell = sheet_cell(row, column->place);
        struct amount amount;
        char date[DATE_ROOM];

        looks.adds_column |= cell->adds_column;
        if (cell->kind == CELL_EMPTY)
            continue;
        if (cell->kind == CELL_UNCOMPUTED ||
            (column_is_numeric(column) && column_amount(column, row, &amount))) {
            looks.amounts++;
            continue;
        }
        looks.details++;
        looks.has_text |= column->type == COLUMN_TEXT;
        if (column->type == COLUMN_DATE && column_date(column, row, date)) {
            looks.has_date = true;
            continue;
        }

        enum label label = label_of(cell->text);
        looks.misfit |= column->type != COLUMN_TEXT && !is_placeholder(cell->text);
        if (label > looks.label) {
            looks.label = label;
            looks.label_text = cell->text;
        }
    }
    return looks;
}

static bool is_total(const struct search *search, const struct looks *looks, size_t added)
{
    bool sparse = looks->details < search->details;
    bool bare = looks->details == 1;

    if (looks->adds_column)
        return true;
    if (looks->amounts == 0)
        return false;
    if (looks->label == LABEL_NONE)
        return sparse && looks->details == 0 && added > 1;
    return added > 1 || (added == 1 && (sparse || bare)) ||
           (bare && (sparse || looks->misfit || looks->label == LABEL_ALONE));
}

/* Words alone in a column of numbers or dates, a line by itself, or units below the names. */
static bool is_remark(const struct table *table, const struct looks *looks, bool first, bool alone)
{
    if (looks->amounts > 0 || looks->has_date || table->column_count == 1)
        return false;
    return (first && !looks->has_text) ||
           (looks->details == 1 && (looks->misfit || (table->column_count > 2 && alone)));
}

static void count_in(struct search *search, const struct sheet_row *row)
{
    struct table *table = search->table;
    struct amount amount;

    table->data_count++;
    for (size_t i = 0; i < table->column_count; i++)
        if (column_is_numeric(&table->columns[i]) &&
            column_amount(&table->columns[i], row, &amount))
            search->columns[i].sum = decimal_add(search->columns[i].sum, amount.value);
}

static void note(struct table *table, const struct mentions *rows, const char *before,
                 const char *after)
{
    if (rows->count > 0)
        PUSH(table->notes, strf("%s %s.%s", before, mentioned(rows), after));
}

void rows_set_aside(struct table *table)
{
    struct search search = {table, scope_alloc((table->column_count + 1) * sizeof(struct running))};
    struct mentions totals = {0}, unequal = {0}, suspects = {0}, remarks = {0};

    for (size_t i = 0; i < table->row_count; i++) {
        const struct sheet_row *row = &table->rows[i];
        struct looks looks = looks_of(table, row);
        bool after_gap = i > 0 && row->number > row[-1].number + 1;
        bool ends = i + 1 == table->row_count || row[1].number > row->number + 1;
        size_t added =
            looks.label || looks.details < search.details ? rows_added_up(&search, row) : 0;

        if (table->kinds[i] == ROW_HEADER) {
            mention(&remarks, row, row->cells[0].text);
        } else if (is_total(&search, &looks, added)) {
            table->kinds[i] = ROW_TOTAL;
            mention(&totals, row, looks.label_text);
            if (!added && !looks.adds_column)
                mention(&unequal, row, NULL);
        } else if (is_remark(table, &looks, i == 0, (after_gap || i == 0) && ends)) {
            table->kinds[i] = ROW_NOTE;
            mention(&remarks, row, row->cells[row->count - 1].text);
        } else {
            if (after_gap || looks.amounts == 0)
                start_section(&search);
            if (looks.amounts > 0 && (looks.label || added > 2))
                mention(&suspects, row, looks.label_text);
            count_in(&search, row);
            search.details = looks.amounts > 0 ? looks.details : search.details;
            continue;
        }
        start_section(&search);
    }

    const char *all = strf(" The table %s has every row, with its " KIND_COLUMN ".",
                           sql_name(strf("%s" ALL_SUFFIX, table->name)));
    note(table, &totals, "Left out as totals, so that nothing is counted twice:", all);
    note(table, &unequal, "The stated total is not the sum of the rows above it in", "");
    note(table, &suspects, "Counted as data, but check that no total is among", "");
    note(table, &remarks, "Left out as remarks or repeated headers:", totals.count ? "" : all);
}
