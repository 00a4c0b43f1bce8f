#include "reader/query/load.h"

#include "lib/text.h"

static const char *const declared[] = {
    [COLUMN_TEXT] = "TEXT",
    [COLUMN_INTEGER] = "INTEGER",
    [COLUMN_DECIMAL] = "REAL",
    [COLUMN_DATE] = "TEXT",
};

static const char *const kind_names[] = {
    [ROW_DATA] = "data",
    [ROW_TOTAL] = "total",
    [ROW_HEADER] = "header",
    [ROW_NOTE] = "remark",
};

static json_t *definitions(const struct table *table, bool all)
{
    json_t *columns = json_array();

    PUSH(columns, ROW_COLUMN " INTEGER");
    if (all)
        PUSH(columns, KIND_COLUMN " TEXT");
    for (const struct column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        PUSH(columns, strf("%s %s", quoted(column->name), declared[column->type]));
        if (column->strays_name)
            PUSH(columns, strf("%s TEXT", quoted(column->strays_name)));
    }
    return columns;
}

/* Returns whether the cell is of its column's type. If not, nothing is bound. */
static bool bind_value(sqlite3_stmt *insert, int at, struct exact *exact,
                       const struct column *column, const struct sheet_row *row, int *faults)
{
    struct amount amount;
    char date[DATE_ROOM];
    int64_t whole;

    if (column->type == COLUMN_TEXT)
        *faults |= sqlite3_bind_text(insert, at, column_text(column, row), -1, SQLITE_STATIC);
    else if (column->type == COLUMN_DATE && column_date(column, row, date))
        *faults |= sqlite3_bind_text(insert, at, date, -1, SQLITE_TRANSIENT);
    else if (column->type == COLUMN_DATE || !column_amount(column, row, &amount))
        return false;
    else if (column->type == COLUMN_INTEGER && decimal_to_int(amount.value, &whole))
        *faults |= sqlite3_bind_int64(insert, at, whole);
    else
        *faults |= sqlite3_bind_double(insert, at, exact_store(exact, amount.value));
    return true;
}

static bool insert_row(sqlite3_stmt *insert, struct exact *exact, const struct table *table,
                       size_t index, bool all)
{
    const struct sheet_row *row = &table->rows[index];
    bool is_data = table->kinds[index] == ROW_DATA;
    int at = 1, faults = sqlite3_clear_bindings(insert);

    faults |= sqlite3_bind_int64(insert, at++, row->number);
    if (all)
        faults |=
            sqlite3_bind_text(insert, at++, kind_names[table->kinds[index]], -1, SQLITE_STATIC);
    for (const struct column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        /* A total's label stays where it was, even in a column of dates. */
        if (!bind_value(insert, at, exact, column, row, &faults) &&
            (column->strays_name || !is_data))
            faults |= sqlite3_bind_text(insert, at + is_data, column_text(column, row), -1,
                                        SQLITE_STATIC);
        at += column->strays_name ? 2 : 1;
    }
    return faults == SQLITE_OK && sqlite3_step(insert) == SQLITE_DONE &&
           sqlite3_reset(insert) == SQLITE_OK;
}

bool table_load(sqlite3 *db, struct exact *exact, const struct table *table, const char *name,
                bool all, struct error *err)
{
    const json_t *columns = definitions(table, all);
    json_t *marks = json_array();
    sqlite3_stmt *insert = NULL;

    while (json_array_size(marks) < json_array_size(columns))
        PUSH(marks, "?");

    const char *create = strf("CREATE TABLE %s (%s)", quoted(name), json_join(columns, ", "));
    const char *fill = strf("INSERT INTO %s VALUES (%s)", quoted(name), json_join(marks, ", "));
    bool loaded = sqlite3_exec(db, create, NULL, NULL, NULL) == SQLITE_OK &&
                  sqlite3_prepare_v2(db, fill, -1, &insert, NULL) == SQLITE_OK;
    for (size_t i = 0; loaded && i < table->row_count; i++)
        if (all || table->kinds[i] == ROW_DATA)
            loaded = insert_row(insert, exact, table, i, all);
    if (!loaded)
        fail(err, ERR_TOO_LARGE, "Cannot load %s: %s.", table->source, sqlite3_errmsg(db));
    (void)sqlite3_finalize(insert);
    return loaded;
}
