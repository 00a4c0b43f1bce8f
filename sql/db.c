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
#include "sql/acting.h"
#include "sql/memo.h"
#include "sql/migrate.h"

#define BUSY_TIMEOUT_MS 5000

enum form { FORM_PLAIN, FORM_JSON, FORM_BOOL, FORM_TIME, FORM_USD };

struct column {
    const char *name;
    enum form form;
};

struct statement {
    const char *sql;
    sqlite3_stmt *prepared;
    struct column *columns;
    int column_count;
    bool changes_setup;
    UT_hash_handle hh;
};

struct db {
    sqlite3 *sqlite;
    struct statement *statements;
    struct arena memory; /* holds them */
    bool *preparing;     /* the changes_setup of the one being prepared */
    struct memo *memo;
    struct acting acting;
    int64_t data_version;
    int write_lock;
    bool locked, in_part, failed, worker_alert;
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
    memo_forget(db->memo);
    if (!db->failed && sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(db);
}

/* SQLite names every table that a statement can change, cascades included, as it prepares it. */
static int note_table(void *context, int action, const char *table, UNUSED const char *column,
                      UNUSED const char *database, UNUSED const char *trigger)
{
    struct db *db = context;

    if (db->preparing &&
        (action == SQLITE_INSERT || action == SQLITE_UPDATE || action == SQLITE_DELETE))
        *db->preparing = *db->preparing || memo_depends_on(table);
    return SQLITE_OK;
}

/* Before SQLite's first use. Counting its memory takes a lock at every allocation, and each of its
 * short-lived tables would start by allocating twenty pages. */
__attribute__((constructor)) static void configure_sqlite(void)
{
    (void)sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    (void)sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
}

static void give_reach(sqlite3_context *call, UNUSED int count, UNUSED sqlite3_value **arguments)
{
    const struct db *db = sqlite3_user_data(call);

    sqlite3_result_text(call, db->acting.reach, -1, SQLITE_STATIC);
}

struct acting db_act(struct db *db, struct acting acting)
{
    struct acting before = db->acting;

    db->acting = acting;
    return before;
}

struct acting db_acting(const struct db *db)
{
    return db->acting;
}

struct db *db_open(bool create, struct error *err)
{
    return db_open_file(setting_database(), create, err);
}

struct db *db_open_file(const char *path, bool create, struct error *err)
{
    struct db *db = xalloc(sizeof *db);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);

    db->write_lock = -1;
    db->memo = memo_new();
    if (sqlite3_open_v2(path, &db->sqlite, flags, NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS) != SQLITE_OK ||
        sqlite3_set_authorizer(db->sqlite, note_table, db) != SQLITE_OK ||
        /* "Deterministic" has it called once in each run of a statement, and not for each row. */
        sqlite3_create_function(db->sqlite, "reach", 0, SQLITE_UTF8 | SQLITE_DETERMINISTIC, db,
                                give_reach, NULL, NULL) != SQLITE_OK ||
        /* Otherwise some statements are planned afresh for each value bound. */
        sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL) != SQLITE_OK)
        note_failure(db);
    db_script(db, "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                  "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16777216;"
                  "PRAGMA wal_autocheckpoint = 4000; PRAGMA secure_delete = ON;");

    int64_t schema = db_schema(db);
    if (!db_check(db, err))
        fail(err, err->kind, "Cannot open %s. %s", path, err->detail);
    else if (schema > db_latest_schema())
        fail(err, ERR_CONFLICT,
             "%s was made by a newer Tadpole OS, and has been left as it is. Upgrade, or restore "
             "the backup that the newer one made in the data folder's " LAYOUT_BACKUPS "/.",
             path);
    else
        return db;
    if (db->sqlite)
        (void)sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    db_close(db);
    return NULL;
}

void db_close(struct db *db)
{
    db_rollback(db);
    for (const struct statement *each = db->statements; each; each = each->hh.next)
        (void)sqlite3_finalize(each->prepared);
    HASH_CLEAR(hh, db->statements);
    arena_free(&db->memory);
    memo_free(db->memo);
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

/* The version changes whenever another connection has committed. */
static void open_memo(struct db *db)
{
    int64_t version = db_int(db, "PRAGMA data_version");

    if (version != db->data_version)
        memo_forget(db->memo);
    db->data_version = version;
    memo_open(db->memo);
}

struct sqlite3 *db_sqlite(struct db *db)
{
    return db->sqlite;
}

struct memo *db_memo(struct db *db)
{
    return db->memo;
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
    open_memo(db);
}

void db_begin_read(struct db *db)
{
    db_exec(db, "BEGIN");
    open_memo(db);
}

void db_rollback(struct db *db)
{
    bool is_open = db->sqlite && !sqlite3_get_autocommit(db->sqlite);

    bool wrote = is_open && sqlite3_txn_state(db->sqlite, NULL) == SQLITE_TXN_WRITE;

    if (is_open && !wrote)
        db_exec(db, "ROLLBACK"); /* every read ends here, so it is worth having prepared */
    if (is_open && !sqlite3_get_autocommit(db->sqlite) &&
        sqlite3_exec(db->sqlite, "ROLLBACK", NULL, NULL, NULL) != SQLITE_OK)
        note_failure(db);
    if (db->failed || wrote)
        memo_forget(db->memo);
    memo_close(db->memo);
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

bool db_commit_so_far(struct db *db, struct error *err)
{
    db_exec(db, "COMMIT");
    db_exec(db, "BEGIN IMMEDIATE");
    if (db->failed)
        db_rollback(db);
    return db_check(db, err);
}

void db_begin_part(struct db *db)
{
    db_exec(db, "SAVEPOINT part");
    db->in_part = !db->failed;
}

bool db_end_part(struct db *db, bool keep, struct error *err)
{
    bool sound = !db->failed;

    if (!sound)
        *err = db->error;
    /* After some errors, such as a full disk, SQLite rolls everything back by itself. */
    if (db->in_part && !sqlite3_get_autocommit(db->sqlite))
        db->failed = false;
    db->in_part = false;
    if (!keep || !sound) {
        db_exec(db, "ROLLBACK TO part");
        memo_forget(db->memo);
    }
    db_exec(db, "RELEASE part");
    return sound;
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

static struct column describe(struct db *db, const char *title)
{
    static const char *const forms[] = {
        [FORM_JSON] = "json", [FORM_BOOL] = "bool", [FORM_TIME] = "time", [FORM_USD] = "usd"};
    char *name = arena_strdup(&db->memory, must((void *)title));
    char *colon = strrchr(name, ':');

    for (enum form form = 0; colon && form < COUNT(forms); form++) {
        if (text_is(colon + 1, forms[form])) {
            *colon = '\0';
            return (struct column){name, form};
        }
    }
    return (struct column){name, FORM_PLAIN};
}

static struct statement *prepare(struct db *db, const char *sql)
{
    struct statement made = {sql};
    struct statement *statement;

    HASH_FIND_PTR(db->statements, &sql, statement);
    if (statement)
        return statement;

    db->preparing = &made.changes_setup;
    int status =
        sqlite3_prepare_v3(db->sqlite, sql, -1, SQLITE_PREPARE_PERSISTENT, &made.prepared, NULL);
    db->preparing = NULL;
    if (status != SQLITE_OK) {
        note_failure(db);
        return NULL;
    }
    made.column_count = sqlite3_column_count(made.prepared);
    made.columns = arena_alloc(&db->memory, (size_t)made.column_count * sizeof *made.columns);
    for (int i = 0; i < made.column_count; i++)
        made.columns[i] = describe(db, sqlite3_column_name(made.prepared, i));
    statement = memcpy(arena_alloc(&db->memory, sizeof made), &made, sizeof made);
    HASH_ADD_PTR(db->statements, sql, statement);
    return statement;
}

static bool bind_all(sqlite3_stmt *prepared, const struct db_arg *query, int count)
{
    if (sqlite3_bind_parameter_count(prepared) != count - 1)
        fatal("%d arguments for: %s", count - 1, query[0].text);
    for (int i = 1; i < count; i++) {
        int status =
            query[i].is_bytes
                ? sqlite3_bind_blob(prepared, i, query[i].text, (int)query[i].number, SQLITE_STATIC)
            : query[i].text      ? sqlite3_bind_text(prepared, i, query[i].text, -1, SQLITE_STATIC)
            : query[i].is_number ? sqlite3_bind_int64(prepared, i, query[i].number)
                                 : sqlite3_bind_null(prepared, i);
        if (status != SQLITE_OK)
            return false;
    }
    return true;
}

/* Adds to *bytes. */
static json_t *read_column(sqlite3_stmt *row, int column, enum form form, size_t *bytes)
{
    int type = sqlite3_column_type(row, column);

    if (type == SQLITE_NULL)
        return json_null();
    if (type == SQLITE_FLOAT)
        return json_real(sqlite3_column_double(row, column));
    if (type == SQLITE_INTEGER) {
        int64_t number = sqlite3_column_int64(row, column);
        return !form               ? json_integer(number)
               : form == FORM_BOOL ? json_boolean(number)
               : form == FORM_TIME ? json_time(number)
                                   : json_real(money_to_usd(number));
    }
    const char *text = must((void *)sqlite3_column_text(row, column));
    size_t len = (size_t)sqlite3_column_bytes(row, column);
    *bytes += len;
    return form ? json_read_own(text) : json_from_bytes(text, len);
}

static json_t *read_row(const struct statement *row, bool bare, size_t *bytes)
{
    json_t *object = bare ? NULL : json_object();

    for (int column = 0; column < row->column_count; column++) {
        json_t *value = read_column(row->prepared, column, row->columns[column].form, bytes);

        if (bare)
            return value;
        PUT(object, row->columns[column].name, value);
    }
    return object;
}

/* Takes the first step, and sets *status. NULL if the statement could not be run. */
static const struct statement *start(struct db *db, const struct db_arg *query, int count,
                                     int *status)
{
    const struct statement *statement = db->failed ? NULL : prepare(db, query[0].text);

    if (!statement)
        return NULL;
    *status = bind_all(statement->prepared, query, count) ? sqlite3_step(statement->prepared)
                                                          : SQLITE_ERROR;
    if (statement->changes_setup)
        memo_forget_setup(db->memo);
    return statement;
}

static bool finish(struct db *db, const struct statement *statement, int status)
{
    if (statement && status != SQLITE_DONE && status != SQLITE_ROW)
        note_failure(db);
    if (statement && sqlite3_reset(statement->prepared) != SQLITE_OK)
        note_failure(db);
    return !db->failed;
}

json_t *db_run_rows(struct db *db, bool bare, size_t bytes, const struct db_arg *query, int count)
{
    json_t *rows = json_array();
    size_t read = 0;
    int status = SQLITE_DONE;
    const struct statement *statement = start(db, query, count, &status);

    while (status == SQLITE_ROW) {
        PUSH(rows, read_row(statement, bare, &read));
        status = read >= bytes ? SQLITE_DONE : sqlite3_step(statement->prepared);
    }
    return finish(db, statement, status) ? rows : json_array();
}

bool db_run_each(struct db *db, db_each_fn *fn, void *context, const struct db_arg *query,
                 int count)
{
    int status = SQLITE_DONE;
    const struct statement *statement = start(db, query, count, &status);
    bool any = status == SQLITE_ROW;

    while (status == SQLITE_ROW) {
        fn(context, (struct db_cells *)statement->prepared);
        status = sqlite3_step(statement->prepared);
    }
    return finish(db, statement, status) && any;
}

int64_t db_cell_int(struct db_cells *cells, int column)
{
    return sqlite3_column_int64((sqlite3_stmt *)cells, column);
}

const char *db_cell_text(struct db_cells *cells, int column)
{
    const char *text = (const char *)sqlite3_column_text((sqlite3_stmt *)cells, column);

    return text ? text_copy(text, strlen(text)) : NULL;
}

bool db_cell_bytes(struct db_cells *cells, int column, void *out, size_t len)
{
    const void *bytes = sqlite3_column_blob((sqlite3_stmt *)cells, column);

    return bytes && (size_t)sqlite3_column_bytes((sqlite3_stmt *)cells, column) == len &&
           memcpy(out, bytes, len);
}

json_t *db_run_value(struct db *db, const struct db_arg *query, int count)
{
    size_t read = 0;
    int status = SQLITE_DONE;
    const struct statement *statement = start(db, query, count, &status);
    json_t *value = status == SQLITE_ROW ? read_row(statement, true, &read) : NULL;

    return finish(db, statement, status) && !json_is_null(value) ? value : NULL;
}

int64_t db_run_exec(struct db *db, const struct db_arg *query, int count)
{
    int status = SQLITE_DONE;
    const struct statement *statement = start(db, query, count, &status);

    while (status == SQLITE_ROW)
        status = sqlite3_step(statement->prepared);
    return finish(db, statement, status) ? sqlite3_changes(db->sqlite) : 0;
}

int64_t db_run_insert(struct db *db, const struct db_arg *query, int count)
{
    return db_run_exec(db, query, count) ? sqlite3_last_insert_rowid(db->sqlite) : 0;
}
