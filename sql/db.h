/* db.h - the connection to SQLite. One thread uses one connection.
 *
 * Errors stick. After the first, every statement does nothing and returns nothing, until db_commit
 * or db_check reports it. So store functions do not return database errors one by one: a caller
 * checks once, and a transaction with a failed statement can never commit.
 *
 * Rows come back as JSON objects in scope. A column named "x:json", "x:bool", "x:time" or "x:usd"
 * is converted and called "x". NULL is null. */
#ifndef TP_DB_H
#define TP_DB_H

#include "lib/json.h"

struct db;

/* Opens the data folder's database. Unless `create`, it must exist. One that a newer version made
 * is refused untouched. On failure: NULL. */
struct db *db_open(bool create, struct error *err);
struct db *db_open_file(const char *path, bool create, struct error *err);
void db_close(struct db *db);

/* Starts a transaction. Writers take turns, in order, through a lock file. */
void db_begin(struct db *db);
void db_begin_read(struct db *db);

/* True once the transaction is on disk. On failure it is rolled back and err is set. */
MUST_USE bool db_commit(struct db *db, struct error *err);

/* The same, but another write transaction begins before any other writer has a turn. */
MUST_USE bool db_commit_so_far(struct db *db, struct error *err);

/* Rolls back any open transaction. An error still sticks. */
void db_rollback(struct db *db);

/* A part of a write transaction, which can fail alone. Ending one keeps its writes if `keep`, and
 * else undoes them. If a statement in it failed, they are undone, err is set and the result is
 * false. The error is then cleared, unless it has cost the whole transaction. */
void db_begin_part(struct db *db);
MUST_USE bool db_end_part(struct db *db, bool keep, struct error *err);

/* Whether no error is waiting to be reported, so that an empty result really is empty. */
bool db_is_sound(const struct db *db);

/* Reports and clears the error, if there is one. */
MUST_USE bool db_check(struct db *db, struct error *err);

/* Notes that a running run was ended or sent mail, so workers should be told once this commits. */
void db_alert_workers(struct db *db);
bool db_take_worker_alert(struct db *db);

/* The rest is for sql/ alone. Statements are cached by address, so sql must be a literal. */

struct db_arg {
    const char *text; /* else a number, if is_number; else NULL */
    int64_t number;
    bool is_number;
    bool is_bytes; /* then `number` is their length */
};

struct db_arg db_arg_text(const char *text);
struct db_arg db_arg_json(const json_t *value);
struct db_arg db_arg_int(int64_t number);

static inline struct db_arg db_arg_bytes(const void *bytes, size_t len)
{
    return (struct db_arg){bytes, (int64_t)len, .is_bytes = true};
}

static inline struct db_arg db_arg_same(struct db_arg arg)
{
    return arg;
}

/* NULL unless the condition holds. */
static inline struct db_arg db_int_if(bool condition, int64_t number)
{
    return (struct db_arg){.number = number, .is_number = condition};
}

#define DB_ARG(x)                                                                                  \
    _Generic((x), char *: db_arg_text, const char *: db_arg_text, json_t *: db_arg_json,           \
             const json_t *: db_arg_json, struct db_arg: db_arg_same, default: db_arg_int)(x)

#define DB_1(x) DB_ARG(x)
#define DB_2(x, ...) DB_ARG(x), DB_1(__VA_ARGS__)
#define DB_3(x, ...) DB_ARG(x), DB_2(__VA_ARGS__)
#define DB_4(x, ...) DB_ARG(x), DB_3(__VA_ARGS__)
#define DB_5(x, ...) DB_ARG(x), DB_4(__VA_ARGS__)
#define DB_6(x, ...) DB_ARG(x), DB_5(__VA_ARGS__)
#define DB_7(x, ...) DB_ARG(x), DB_6(__VA_ARGS__)
#define DB_8(x, ...) DB_ARG(x), DB_7(__VA_ARGS__)
#define DB_9(x, ...) DB_ARG(x), DB_8(__VA_ARGS__)
#define DB_10(x, ...) DB_ARG(x), DB_9(__VA_ARGS__)
#define DB_11(x, ...) DB_ARG(x), DB_10(__VA_ARGS__)
#define DB_12(x, ...) DB_ARG(x), DB_11(__VA_ARGS__)
#define DB_13(x, ...) DB_ARG(x), DB_12(__VA_ARGS__)
#define DB_14(x, ...) DB_ARG(x), DB_13(__VA_ARGS__)
#define DB_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, count, ...) count
#define DB_COUNT(...) DB_PICK(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define DB_PASTE(count) DB_##count
#define DB_MAP(count) DB_PASTE(count)

/* The SQL, then its arguments. */
#define DB_QUERY(...)                                                                              \
    (const struct db_arg[]){DB_MAP(DB_COUNT(__VA_ARGS__))(__VA_ARGS__)}, DB_COUNT(__VA_ARGS__)

/* The number of rows changed. */
#define db_exec(db, ...) db_run_exec(db, DB_QUERY(__VA_ARGS__))
/* The new row's id. */
#define db_insert(db, ...) db_run_insert(db, DB_QUERY(__VA_ARGS__))
/* All rows; the first column of each. Never NULL. */
#define db_rows(db, ...) db_run_rows(db, false, SIZE_MAX, DB_QUERY(__VA_ARGS__))
#define db_column(db, ...) db_run_rows(db, true, SIZE_MAX, DB_QUERY(__VA_ARGS__))
/* As those, but stopping at the row that brings the text read past `bytes`. */
#define db_page(db, bytes, ...) db_run_rows(db, false, bytes, DB_QUERY(__VA_ARGS__))
#define db_column_page(db, bytes, ...) db_run_rows(db, true, bytes, DB_QUERY(__VA_ARGS__))
/* The first row, or NULL; its first column, or NULL or 0. */
#define db_row(db, ...) json_array_get(db_run_rows(db, false, 0, DB_QUERY(__VA_ARGS__)), 0)
#define db_value(db, ...) db_run_value(db, DB_QUERY(__VA_ARGS__))
#define db_int(db, ...) ((int64_t)json_integer_value(db_value(db, __VA_ARGS__)))
#define db_text(db, ...) json_string_value(db_value(db, __VA_ARGS__))

/* For the hottest queries, which cannot afford an object for each row: calls fn, which must not use
 * the connection, with each row's cells. Returns whether there were any. Text is in scope, or NULL.
 */
#define db_each(db, fn, context, ...) db_run_each(db, fn, context, DB_QUERY(__VA_ARGS__))

struct db_cells;
typedef void db_each_fn(void *context, struct db_cells *cells);
int64_t db_cell_int(struct db_cells *cells, int column);
const char *db_cell_text(struct db_cells *cells, int column);
/* Copies a blob, if it is of exactly this length. */
MUST_USE bool db_cell_bytes(struct db_cells *cells, int column, void *out, size_t len);

bool db_run_each(struct db *db, db_each_fn *fn, void *context, const struct db_arg *query,
                 int count);
int64_t db_run_exec(struct db *db, const struct db_arg *query, int count);
int64_t db_run_insert(struct db *db, const struct db_arg *query, int count);
json_t *db_run_rows(struct db *db, bool bare, size_t bytes, const struct db_arg *query, int count);
json_t *db_run_value(struct db *db, const struct db_arg *query, int count);

/* Borrowed, for adding functions to SQL. */
struct sqlite3 *db_sqlite(struct db *db);

/* See memo.h. */
struct memo *db_memo(struct db *db);

/* Several statements, uncached. */
void db_script(struct db *db, const char *sql);

#endif
