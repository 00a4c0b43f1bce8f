/* select.c - runs a model's statement in a database that exists only in memory; see query.h.
 *
 * The database starts empty. Each time that SQLite misses a table, that one is loaded and the
 * statement is tried again, so only the files that it names are read. */
#include <math.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "reader/query/load.h"
#include "reader/query/query.h"
#include "reader/query/rewrite.h"

#define MOST_TABLES 64
#define MOST_ROWS_SHOWN 200
#define MOST_SQL_BYTES (32 * KIB)
#define MOST_HEAP_MIB 512
#define STEPS_BETWEEN_CHECKS 10000
#define MISSING_TABLE "no such table: "

struct query {
    sqlite3 *db;
    struct catalog *catalog;
    struct exact exact;
    struct {
        const char *name; /* as the statement has it */
        struct table *table;
        bool all;
    } loaded[MOST_TABLES];
    size_t count;
    int64_t deadline;
    bool is_loading, was_refused, is_inexact;
};

static void note_use(struct query *query, const char *table_name, const char *column_name)
{
    for (size_t i = 0; i < query->count; i++) {
        struct table *table = query->loaded[i].table;

        for (size_t j = 0; text_is(query->loaded[i].name, table_name) && j < table->column_count;
             j++)
            table->columns[j].is_used |= text_is(table->columns[j].name, column_name);
    }
}

static int authorise(void *context, int action, const char *first, const char *second,
                     UNUSED const char *schema, UNUSED const char *view)
{
    struct query *query = context;

    if (query->is_loading || action == SQLITE_SELECT || action == SQLITE_RECURSIVE ||
        (action == SQLITE_FUNCTION && !text_is(second, "load_extension") &&
         !text_is(second, "fts3_tokenizer")))
        return SQLITE_OK;
    if (action == SQLITE_READ && !text_starts(first, "sqlite_")) {
        note_use(query, first, second);
        return SQLITE_OK;
    }
    query->was_refused = true;
    return SQLITE_DENY;
}

static int is_late(void *context)
{
    const struct query *query = context;

    return !query->is_loading && clock_steady() > query->deadline;
}

static bool open_database(struct query *query, struct error *err)
{
    (void)sqlite3_hard_heap_limit64((int64_t)(MOST_HEAP_MIB * MIB));

    /* By default, a misspelt "column" would be taken for a string. */
    if (sqlite3_open(":memory:", &query->db) != SQLITE_OK ||
        sqlite3_db_config(query->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL) != SQLITE_OK ||
        sqlite3_exec(query->db, "PRAGMA temp_store = MEMORY; PRAGMA journal_mode = OFF; BEGIN",
                     NULL, NULL, NULL) != SQLITE_OK ||
        !exact_install(query->db, &query->exact) ||
        sqlite3_set_authorizer(query->db, authorise, query) != SQLITE_OK)
        return fail(err, ERR_INTERNAL, "Cannot start SQLite: %s.", sqlite3_errmsg(query->db));
    (void)sqlite3_limit(query->db, SQLITE_LIMIT_LENGTH, (int)(16 * MIB));
    (void)sqlite3_limit(query->db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_progress_handler(query->db, STEPS_BETWEEN_CHECKS, is_late, query);
    return true;
}

static bool load(struct query *query, const char *name, struct error *err)
{
    struct error why = {0};

    for (size_t i = 0; i < query->count; i++)
        if (text_is(query->loaded[i].name, name))
            return fail(err, ERR_INVALID, "Write that table as %s.",
                        sql_name(query->loaded[i].table->name));
    if (query->count == MOST_TABLES)
        return fail(err, ERR_TOO_LARGE, "A statement may read at most %d tables.", MOST_TABLES);

    struct table *table = catalog_find(query->catalog, name, &why);
    bool all = !table && why.kind == ERR_NOT_FOUND && text_ends(name, ALL_SUFFIX);
    if (all)
        table =
            catalog_find(query->catalog, text_copy(name, strlen(name) - strlen(ALL_SUFFIX)), &why);
    if (!table && why.kind == ERR_NOT_FOUND)
        return fail(err, why.kind, "There is no table %s. %s", quoted(text_clip(name, 200)),
                    why.detail);
    if (!table)
        return fail(err, why.kind, "%s", why.detail);

    query->loaded[query->count].name = name;
    query->loaded[query->count].table = table;
    query->loaded[query->count++].all = all;
    query->is_loading = true;
    bool loaded = table_load(query->db, &query->exact, table, name, all, err);
    query->is_loading = false;
    return loaded;
}

static const char *columns_known(const struct query *query)
{
    const char *text = "";

    for (size_t i = 0; i < query->count; i++) {
        const struct table *table = query->loaded[i].table;

        text = strf("%s %s has " ROW_COLUMN, text, sql_name(query->loaded[i].name));
        for (size_t j = 0; j < table->column_count; j++)
            text = strf("%s, %s", text, sql_name(table->columns[j].name));
        text = strf("%s.", text);
    }
    return text_clip(text, 500);
}

static bool explain(const struct query *query, struct error *err)
{
    const char *message = sqlite3_errmsg(query->db);
    int code = sqlite3_errcode(query->db);

    message = text_clip(text_repair(message, strlen(message)), 200);
    if (query->was_refused)
        return fail(err, ERR_FORBIDDEN,
                    "Only a SELECT from the files' tables is allowed. Leave out sql to list them.");
    if (code == SQLITE_INTERRUPT)
        return fail(err, ERR_TOO_LARGE,
                    "The statement ran out of time. Check its joins' conditions.");
    if (code == SQLITE_NOMEM)
        return fail(err, ERR_TOO_LARGE, "The statement needs more than %d MiB.", MOST_HEAP_MIB);
    if (text_starts(message, "no such column"))
        return fail(err, ERR_INVALID, "SQLite says: %s. Text goes in 'single quotes'.%s", message,
                    columns_known(query));
    return fail(err, ERR_INVALID, "SQLite says: %s.", message);
}

static bool is_all(const struct query *query, const char *rest)
{
    sqlite3_stmt *more = NULL;
    bool none = sqlite3_prepare_v2(query->db, rest, -1, &more, NULL) == SQLITE_OK && !more;

    (void)sqlite3_finalize(more);
    return none;
}

/* The caller finalizes *statement, even on failure. */
static bool prepare(struct query *query, const char *sql, sqlite3_stmt **statement,
                    struct error *err)
{
    const char *rest;

    if (strlen(sql) > MOST_SQL_BYTES)
        return fail(err, ERR_TOO_LARGE, "The statement is longer than %zu bytes.", MOST_SQL_BYTES);
    while (sqlite3_prepare_v2(query->db, sql, -1, statement, &rest) != SQLITE_OK) {
        const char *message = sqlite3_errmsg(query->db);

        if (query->was_refused || !text_starts(message, MISSING_TABLE))
            return explain(query, err);
        if (!load(query, strf("%s", message + strlen(MISSING_TABLE)), err))
            return false;
    }
    if (!*statement || !is_all(query, rest))
        return fail(err, ERR_INVALID, "Give exactly one statement.");
    query->was_refused = !sqlite3_stmt_readonly(*statement) || sqlite3_stmt_isexplain(*statement);
    return !query->was_refused || explain(query, err);
}

/* The authoriser is not told of the columns that only USING or NATURAL joins on. */
static bool check_doubts(struct query *query, const char *sql, struct error *err)
{
    const char *using = strcasestr(sql, "using");

    for (size_t i = 0; i < query->count; i++) {
        struct table *table = query->loaded[i].table;

        for (struct column *column = table->columns; column < table->columns + table->column_count;
             column++) {
            column->is_used |=
                strcasestr(sql, "natural ") || (using && strcasestr(using, column->name));
            if (column->is_used && column->doubt)
                return fail(err, ERR_INVALID, "In %s, column %s: %s", table->source,
                            sql_name(column->name), column->doubt);
        }
    }
    return true;
}

static const char *value_at(const struct query *query, sqlite3_stmt *statement, int i)
{
    if (sqlite3_column_type(statement, i) == SQLITE_FLOAT &&
        isfinite(sqlite3_column_double(statement, i)))
        return decimal_text(exact_load(&query->exact, sqlite3_column_double(statement, i)),
                            scope_alloc(DECIMAL_ROOM));

    const char *text = (const char *)sqlite3_column_text(statement, i);
    return text ? text_repair(text, strnlen(text, KIB)) : NULL;
}

/* The names come from the statement as it was written. */
static bool add_rows(struct buf *out, struct query *query, sqlite3_stmt *written,
                     sqlite3_stmt *statement, struct error *err)
{
    int width = sqlite3_column_count(written), step;
    size_t count = 0, shown = 0;

    for (int i = 0; i < width; i++)
        add_field(out, i == 0, sqlite3_column_name(written, i));
    buf_puts(out, "\n");
    for (; (step = sqlite3_step(statement)) == SQLITE_ROW; count++) {
        if (shown == MOST_ROWS_SHOWN || out->len > MOST_ANSWER_BYTES)
            continue;
        for (int i = 0; i < width; i++)
            add_field(out, i == 0, value_at(query, statement, i));
        buf_puts(out, "\n");
        shown++;
    }
    if (count == 0)
        buf_puts(out, "(No rows match.)\n");
    if (shown < count)
        buf_printf(out,
                   "(These are the first %zu of %zu rows. Aggregate them, or go on with OFFSET.)\n",
                   shown, count);
    return step == SQLITE_DONE || explain(query, err);
}

static void add_sources(struct buf *out, const struct query *query)
{
    for (size_t i = 0; i < query->count; i++) {
        const struct table *table = query->loaded[i].table;

        buf_printf(out, "Read %s.\n", table_heading(table));
        if (query->loaded[i].all)
            buf_printf(out, "- %s adds the %zu that are left out of it.\n",
                       sql_name(query->loaded[i].name), table->row_count - table->data_count);
        table_add_notes(out, table, false);
    }
    if (query->exact.dropped_remainder)
        buf_puts(out,
                 "Dividing whole numbers dropped a remainder. To keep it, write 1.0 * a / b.\n");
    if (query->exact.rounded)
        buf_printf(out, "Some numbers were rounded, after their first %d digits.\n", DOUBLE_DIGITS);
    if (query->is_inexact)
        buf_puts(out, "The operators in this statement ran in binary floating point, which may be "
                      "off in the last digits. Put its conditions in brackets.\n");
}

const char *tables_select(struct catalog *catalog, const char *sql, int64_t deadline,
                          struct error *err)
{
    struct query query = {.catalog = catalog, .deadline = deadline};
    sqlite3_stmt *written = NULL, *exact = NULL;
    struct buf rows = BUF(2 * MIB), sources = BUF(MIB);
    bool ran = open_database(&query, err) && prepare(&query, sql, &written, err) &&
               check_doubts(&query, sql, err);

    if (ran) {
        const char *rewritten = rewrite_arithmetic(sql);

        query.is_inexact =
            !rewritten || sqlite3_prepare_v2(query.db, rewritten, -1, &exact, NULL) != SQLITE_OK;
        ran = add_rows(&rows, &query, written, exact ? exact : written, err);
        add_sources(&sources, &query);
    }
    (void)sqlite3_finalize(written);
    (void)sqlite3_finalize(exact);
    (void)sqlite3_close(query.db);
    exact_free(&query.exact);

    const char *answer = strf("%s\n%s", text_clip(buf_finish(&rows), MOST_ANSWER_BYTES + 3 * KIB),
                              text_clip(buf_finish(&sources), 4 * KIB));
    return ran ? answer : NULL;
}
