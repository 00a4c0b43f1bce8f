/* columns.c - works out each column's type, and which way it is written; see table.h. */
#include <ctype.h>
#include <string.h>

#include "lib/text.h"
#include "reader/query/table.h"

/* What a column's cells look like as one type. */
struct evidence {
    size_t count;
    enum way ways;                     /* in which some cell can only be read */
    const struct sheet_row *ambiguous; /* the first */
};

struct survey {
    struct evidence amounts, dates;
    size_t serials; /* of the amounts, those that could be dates */
    size_t others;
    bool has_decimals, has_codes;
};

static enum way amount_ways(const struct cell *cell, struct amount *out, bool *differ)
{
    struct amount other;
    bool by_point =
        (cell->kind == CELL_TEXT || cell->kind == CELL_NUMBER) && amount_read(cell->text, '.', out);

    *differ = false;
    if (cell->kind != CELL_TEXT || !strpbrk(cell->text, ".,"))
        return by_point ? WAY_BOTH : WAY_UNKNOWN;
    if (!amount_read(cell->text, ',', by_point ? &other : out))
        return by_point ? WAY_POINT : WAY_UNKNOWN;
    *differ = by_point && !decimal_equal(out->value, other.value);
    return by_point ? WAY_BOTH : WAY_COMMA;
}

static enum way date_ways(const struct cell *cell, bool *differ)
{
    char one[DATE_ROOM], other[DATE_ROOM];
    bool by_day = date_read(cell->text, true, one);
    bool by_month = by_day && strncmp(cell->text, one, strlen("2024-01-31")) == 0;

    *differ = false;
    if (by_month)
        return WAY_BOTH;
    by_month = date_read(cell->text, false, other);
    *differ = by_day && by_month && strcmp(one, other) != 0;
    return (by_day ? WAY_DAY_FIRST : WAY_UNKNOWN) | (by_month ? WAY_MONTH_FIRST : WAY_UNKNOWN);
}

static bool weigh(struct evidence *evidence, enum way ways, bool differ,
                  const struct sheet_row *row)
{
    evidence->count += ways != WAY_UNKNOWN;
    if (ways != WAY_BOTH)
        evidence->ways |= ways;
    if (differ && !evidence->ambiguous)
        evidence->ambiguous = row;
    return ways != WAY_UNKNOWN;
}

/* "Due date", "invoiceDate" or "Buchungsdatum"; but not "Paid to date" or "Mandate". */
static bool names_a_date(const char *name)
{
    for (const char *at = name; (at = strcasestr(at, "date")); at++) {
        bool starts = at == name || !isalpha((unsigned char)at[-1]) ||
                      (*at == 'D' && islower((unsigned char)at[-1]));
        const char *before = at - (at > name && !isalpha((unsigned char)at[-1]));

        if (starts && !islower((unsigned char)at[strlen("date")]) &&
            (before - name < 2 || strncasecmp(before - 2, "to", 2) != 0))
            return true;
    }
    return strcasestr(name, "datum") || strcasestr(name, "fecha");
}

static struct survey survey_of(const struct table *table, const struct column *column)
{
    struct survey survey = {0};
    bool is_dated = names_a_date(column->name);

    for (size_t i = 0; i < table->row_count; i++) {
        const struct sheet_row *row = &table->rows[i];
        const struct cell *cell = sheet_cell(row, column->place);
        struct amount amount = {0};
        char date[DATE_ROOM];
        bool differ;

        if (table->kinds[i] != ROW_DATA || !column_text(column, row) || cell->kind == CELL_ERROR)
            continue;

        enum way ways = amount_ways(cell, &amount, &differ);
        if (weigh(&survey.amounts, ways, differ, row)) {
            survey.has_decimals |= amount.has_decimals || differ || amount.currency;
            survey.has_codes |= amount.is_code;
            survey.serials += is_dated && date_read_serial(cell->text, date);
            continue;
        }
        ways = date_ways(cell, &differ);
        if (!weigh(&survey.dates, ways, differ, row))
            survey.others += !is_placeholder(cell->text) && row->count > 1;
    }
    return survey;
}

static enum column_type type_of(const struct survey *survey)
{
    size_t serials = survey->serials == survey->amounts.count ? survey->serials : 0;
    size_t amounts = survey->amounts.count - serials, dates = survey->dates.count + serials;

    if (dates > 0 && dates >= amounts + survey->others)
        return COLUMN_DATE;
    if (amounts == 0 || amounts < dates + survey->others)
        return COLUMN_TEXT;
    return survey->has_decimals ? COLUMN_DECIMAL : survey->has_codes ? COLUMN_TEXT : COLUMN_INTEGER;
}

static bool is_one_way(enum way ways)
{
    return ways != WAY_UNKNOWN && ways != WAY_BOTH;
}

static const char *reading_of(const struct column *column, const char *text, enum way way)
{
    char *out = scope_alloc(DECIMAL_ROOM);
    struct amount amount;

    if (column->type == COLUMN_DATE)
        return date_read(text, way == WAY_DAY_FIRST, out) ? out : text;
    return amount_read(text, way == WAY_POINT ? '.' : ',', &amount)
               ? decimal_text(amount.value, out)
               : text;
}

static void settle_way(struct column *column, const struct evidence *own, enum way given,
                       enum way elsewhere, const struct sheet *sheet)
{
    bool dates = column->type == COLUMN_DATE;

    column->way = is_one_way(own->ways) ? own->ways : given;
    if (column->way || !own->ambiguous)
        return;

    const char *text = sheet_cell(own->ambiguous, column->place)->text;
    const char *where = strf("%s in row %u", quoted(text), own->ambiguous->number);
    const char *option =
        dates ? "date_order as \"dmy\" or \"mdy\"" : "decimal_mark as \".\" or \",\"";

    /* Dates with dots have the day first, and a comma cannot be both delimiter and decimal mark
     * without quotes around every number. */
    if (!elsewhere && dates && text[strspn(text, "0123456789")] == '.')
        elsewhere = WAY_DAY_FIRST;
    if (!elsewhere && !dates && sheet->delimiter == ',' && strchr(text, '.'))
        elsewhere = WAY_POINT;
    if (is_one_way(elsewhere)) {
        column->way = elsewhere;
        PUSH(column->notes,
             strf("%s is ambiguous. It was read as %s, going by the rest of the file. To be sure, "
                  "give %s.",
                  where, reading_of(column, text, elsewhere), option));
    } else {
        column->doubt =
            strf("%s is ambiguous: it may be %s or %s. Give %s.", where,
                 reading_of(column, text, WAY_POINT), reading_of(column, text, WAY_COMMA), option);
    }
}

void columns_settle(struct table *table, const struct sheet *sheet,
                    const struct table_options *options)
{
    struct survey *surveys = scope_alloc((table->column_count + 1) * sizeof *surveys);
    enum way marks = WAY_UNKNOWN, orders = WAY_UNKNOWN;

    for (size_t i = 0; i < table->column_count; i++) {
        struct column *column = &table->columns[i];

        surveys[i] = survey_of(table, column);
        column->type = type_of(&surveys[i]);
        marks |= column_is_numeric(column) ? surveys[i].amounts.ways : WAY_UNKNOWN;
        orders |= column->type == COLUMN_DATE ? surveys[i].dates.ways : WAY_UNKNOWN;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        struct column *column = &table->columns[i];

        if (column->type == COLUMN_DATE)
            settle_way(column, &surveys[i].dates, options->date_order, orders, sheet);
        else if (column_is_numeric(column))
            settle_way(column, &surveys[i].amounts, options->decimal_mark, marks, sheet);
    }
}

const char *column_text(const struct column *column, const struct sheet_row *row)
{
    const struct cell *cell = sheet_cell(row, column->place);

    return cell->kind == CELL_EMPTY || cell->kind == CELL_UNCOMPUTED ? NULL : cell->text;
}

bool column_amount(const struct column *column, const struct sheet_row *row, struct amount *out)
{
    const struct cell *cell = sheet_cell(row, column->place);
    bool by_comma = column->way == WAY_COMMA && cell->kind == CELL_TEXT;

    return (cell->kind == CELL_TEXT || cell->kind == CELL_NUMBER) &&
           (amount_read(cell->text, by_comma ? ',' : '.', out) ||
            amount_read(cell->text, by_comma ? '.' : ',', out));
}

bool column_date(const struct column *column, const struct sheet_row *row, char out[DATE_ROOM])
{
    const char *text = column_text(column, row);
    bool day_first = column->way != WAY_MONTH_FIRST;

    return text && (date_read(text, day_first, out) || date_read(text, !day_first, out) ||
                    date_read_serial(text, out));
}

static void note_faults(const struct table *table, struct column *column)
{
    struct mentions strays = {0}, uncomputed = {0}, credits = {0}, serials = {0}, blanks = {0};
    json_t *currencies = json_array();
    bool dates = column->type == COLUMN_DATE;

    for (size_t i = 0; i < table->row_count; i++) {
        const struct sheet_row *row = &table->rows[i];
        const struct cell *cell = sheet_cell(row, column->place);
        struct amount amount = {0};
        char date[DATE_ROOM];

        if (table->kinds[i] != ROW_DATA || cell->kind == CELL_EMPTY)
            continue;
        if (cell->kind == CELL_UNCOMPUTED) {
            mention(&uncomputed, row, cell->text[1] ? cell->text : NULL);
        } else if (column->type == COLUMN_TEXT) {
            continue;
        } else if (dates ? column_date(column, row, date) : column_amount(column, row, &amount)) {
            if (amount.currency && !json_holds(currencies, amount.currency))
                PUSH(currencies, amount.currency);
            if (amount.is_credit)
                mention(&credits, row, NULL);
            if (dates && date_read_serial(cell->text, date))
                mention(&serials, row, cell->text);
        } else {
            mention(is_placeholder(cell->text) ? &blanks : &strays, row, cell->text);
        }
    }
    if (uncomputed.count > 0)
        PUSH(column->notes,
             strf("A formula was saved without its result, and is NULL here, in %s. "
                  "Open the file in a spreadsheet and save it, or work it out in SQL.",
                  mentioned(&uncomputed)));
    if (json_array_size(currencies) > 1)
        PUSH(column->notes,
             strf("It mixes currencies (%s), and none is converted.", json_join(currencies, ", ")));
    if (credits.count > 0)
        PUSH(column->notes, strf("CR is read as negative, in %s.", mentioned(&credits)));
    if (serials.count > 0)
        PUSH(column->notes,
             strf("A number is read as a spreadsheet's date, counted from 1900, in %s.",
                  mentioned(&serials)));
    if (blanks.count > 0)
        PUSH(column->notes, strf("It is NULL, for having no value, in %s.", mentioned(&blanks)));
    if (strays.count > 0) {
        column->strays_name = strf("%s" STRAYS_SUFFIX, column->name);
        PUSH(column->notes, strf("It is NULL, for not being a %s, in %s.",
                                 dates ? "date" : "number", mentioned(&strays)));
    }
}

void columns_note_faults(struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        note_faults(table, &table->columns[i]);
}
