#include "sql/db.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>
#include <uthash.h>

#include "lib/layout.h"
#include "lib/money.h"
#include "lib/settings.h"
#include "lib/text.h"

#define BUSY_TIMEOUT_MS 5000

struct statement {
    const char *sql;
    sqlite3_stmt *prepared;
    UT_hash_handle hh;
};

struct db {
    sqlite3 *sqlite;
    struct statement *statements;
    int write_lock;
    bool locked, failed, worker_alert;
    struct error error;
};

static void note_failure(struct db *db)
{
    int code = sqlite3_errcode(db->sqlite) & 0xFF;
    int cause = sqlite3_system_errno(db->sqlite);

    if (db->failed)
        return;
    db->failed = true;
    if (code == SQLITE_FULL || (code == SQLITE_IOERR && (cause == ENOSPC || cause == EFBIG)))
        fail(&db->error, ERR_DISK_FULL,
             "The disk that holds the database is full. Nothing was changed. Free some space.");
    else
        fail(&db->error, code == SQLITE_BUSY ? ERR_UNAVAILABLE : ERR_INTERNAL,
             "The database failed: %s.", sqlite3_errmsg(db->sqlite));
}

void db_script(struct db *db, const char *sql)
{
    if (!db->failed && sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(db);
}

struct db *db_open(bool create, struct error *err)
{
    struct db *db = xalloc(sizeof *db);
    const char *path = setting_database();
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);

    db->write_lock = -1;
    if (sqlite3_open_v2(path, &db->sqlite, flags, NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS) != SQLITE_OK)
        note_failure(db);
    db_script(db, "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                  "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16777216;");
    if (db_check(db, err))
        return db;
    fail(err, err->kind, "Cannot open %s. %s", path, err->detail);
    db_close(db);
    return NULL;
}

void db_close(struct db *db)
{
    struct statement *statement = db->statements;

    db_rollback(db);
    HASH_CLEAR(hh, db->statements);
    while (statement) {
        struct statement *next = statement->hh.next;
        (void)sqlite3_finalize(statement->prepared);
        free(statement);
        statement = next;
    }
    (void)sqlite3_close(db->sqlite);
    if (db->write_lock >= 0)
        (void)close(db->write_lock);
    free(db);
}

bool db_is_sound(const struct db *db)
{
    return !db->failed;
}

bool db_check(struct db *db, struct error *err)
{
    if (!db->failed)
        return true;
    *err = db->error;
    db->failed = false;
    return false;
}

/* SQLite's own busy handler polls, and so can starve a writer for seconds. */
void db_begin(struct db *db)
{
    if (db->write_lock < 0)
        db->write_lock = open(LAYOUT_WRITE_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    db->locked = db->write_lock >= 0 && TEMP_FAILURE_RETRY(flock(db->write_lock, LOCK_EX)) == 0;
    if (!db->locked && !db->failed)
        db->failed = !fail_errno(&db->error, "Cannot lock " LAYOUT_WRITE_LOCK);
    db_exec(db, "BEGIN IMMEDIATE");
}

void db_begin_read(struct db *db)
{
    db_exec(db, "BEGIN");
}

void db_rollback(struct db *db)
{
    if (db->sqlite && !sqlite3_get_autocommit(db->sqlite) &&
        sqlite3_exec(db->sqlite, "ROLLBACK", NULL, NULL, NULL) != SQLITE_OK)
        note_failure(db);
    if (db->locked)
        (void)flock(db->write_lock, LOCK_UN);
    db->locked = false;
}

bool db_commit(struct db *db, struct error *err)
{
    db_exec(db, "COMMIT");
    db_rollback(db);
    return db_check(db, err);
}

void db_alert_workers(struct db *db)
{
    db->worker_alert = true;
}

bool db_take_worker_alert(struct db *db)
{
    bool alert = db->worker_alert;

    db->worker_alert = false;
    return alert;
}

struct db_arg db_arg_text(const char *text)
{
    return (struct db_arg){.text = text};
}

struct db_arg db_arg_json(const json_t *value)
{
    return db_arg_text(value && !json_is_null(value) ? json_text(value) : NULL);
}

struct db_arg db_arg_int(int64_t number)
{
    return db_int_if(true, number);
}

static sqlite3_stmt *prepare(struct db *db, const char *sql)
{
    struct statement *statement;
    sqlite3_stmt *prepared = NULL;

    HASH_FIND_PTR(db->statements, &sql, statement);
    if (statement)
        return statement->prepared;
    if (sqlite3_prepare_v3(db->sqlite, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL) !=
        SQLITE_OK) {
        note_failure(db);
        return NULL;
    }
    statement = xalloc(sizeof *statement);
    statement->sql = sql;
    statement->prepared = prepared;
    HASH_ADD_PTR(db->statements, sql, statement);
    return prepared;
}

static bool bind_all(sqlite3_stmt *prepared, const struct db_arg *query, int count)
{
    if (sqlite3_bind_parameter_count(prepared) != count - 1)
        fatal("%d arguments for: %s", count - 1, query[0].text);
    for (int i = 1; i < count; i++) {
        int status = query[i].text
                         ? sqlite3_bind_text(prepared, i, query[i].text, -1, SQLITE_STATIC)
                     : query[i].is_number ? sqlite3_bind_int64(prepared, i, query[i].number)
                                          : sqlite3_bind_null(prepared, i);
        if (status != SQLITE_OK)
            return false;
    }
    return true;
}

/* `form` is what follows the colon in the column's name, or NULL. Adds to *bytes. */
static json_t *read_column(sqlite3_stmt *row, int column, const char *form, size_t *bytes)
{
    int type = sqlite3_column_type(row, column);

    if (type == SQLITE_NULL)
        return json_null();
    if (type == SQLITE_FLOAT)
        return json_real(sqlite3_column_double(row, column));
    if (type == SQLITE_INTEGER) {
        int64_t number = sqlite3_column_int64(row, column);
        return !form                   ? json_integer(number)
               : text_is(form, "bool") ? json_boolean(number)
               : text_is(form, "time") ? json_time(number)
                                       : json_real(money_to_usd(number));
    }
    const char *text = must((void *)sqlite3_column_text(row, column));
    size_t len = (size_t)sqlite3_column_bytes(row, column);
    *bytes += len;
    return form ? json_read(text) : json_from_bytes(text, len);
}

static json_t *read_row(sqlite3_stmt *row, bool bare, size_t *bytes)
{
    json_t *object = bare ? NULL : json_object();

    for (int column = 0; column < sqlite3_column_count(row); column++) {
        const char *name = must((void *)sqlite3_column_name(row, column));
        const char *colon = strrchr(name, ':');
        json_t *value = read_column(row, column, colon ? colon + 1 : NULL, bytes);

        if (bare)
            return value;
        PUT(object, colon ? text_copy(name, (size_t)(colon - name)) : name, value);
    }
    return object;
}

json_t *db_run_rows(struct db *db, bool bare, size_t bytes, const struct db_arg *query, int count)
{
    json_t *rows = json_array();
    sqlite3_stmt *prepared = db->failed ? NULL : prepare(db, query[0].text);
    if (!prepared)
        return rows;

    size_t read = 0;
    int status = bind_all(prepared, query, count) ? sqlite3_step(prepared) : SQLITE_ERROR;
    while (status == SQLITE_ROW) {
        PUSH(rows, read_row(prepared, bare, &read));
        status = read >= bytes ? SQLITE_DONE : sqlite3_step(prepared);
    }
    if (status != SQLITE_DONE)
        note_failure(db);
    if (sqlite3_reset(prepared) != SQLITE_OK)
        note_failure(db);
    return db->failed ? json_array() : rows;
}

json_t *db_run_value(struct db *db, const struct db_arg *query, int count)
{
    json_t *value = json_array_get(db_run_rows(db, true, 0, query, count), 0);
    return json_is_null(value) ? NULL : value;
}

int64_t db_run_exec(struct db *db, const struct db_arg *query, int count)
{
    (void)db_run_rows(db, true, SIZE_MAX, query, count);
    return db->failed ? 0 : sqlite3_changes(db->sqlite);
}

int64_t db_run_insert(struct db *db, const struct db_arg *query, int count)
{
    return db_run_exec(db, query, count) ? sqlite3_last_insert_rowid(db->sqlite) : 0;
}
