#include "sql/upkeep.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/layout.h"
#include "lib/settings.h"
#include "lib/text.h"

/* What a running engine is left on its disk, beside a snapshot. */
#define SPARE_BYTES (256 * MIB)
#define COMPACT_PATIENCE_MS 10000

int64_t db_bytes(struct db *db)
{
    return db_int(db, "PRAGMA page_count") * db_int(db, "PRAGMA page_size");
}

int64_t db_free_bytes(struct db *db)
{
    return db_int(db, "PRAGMA freelist_count") * db_int(db, "PRAGMA page_size");
}

static bool has_room(const char *folder, int64_t bytes)
{
    struct statvfs disk;

    return access(folder, W_OK) == 0 && statvfs(folder, &disk) == 0 &&
           disk.f_bavail * disk.f_frsize >= (uint64_t)bytes;
}

static const char *folder_for(int64_t bytes)
{
    const char *other = text_or(getenv("TMPDIR"), "/var/tmp");

    return has_room(".", bytes + (int64_t)SPARE_BYTES) || !has_room(other, bytes) ? "." : other;
}

/* VACUUM INTO would renumber rows whose order matters. The name goes as soon as SQLite has the file
 * open, so that no copy is left however this ends. */
static int copy_pages(struct db *db, const char *path)
{
    sqlite3 *copy = NULL;
    int status = sqlite3_open_v2(path, &copy, SQLITE_OPEN_READWRITE, NULL);

    if (status == SQLITE_OK)
        status = sqlite3_exec(copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL,
                              NULL, NULL);
    (void)unlink(path);

    sqlite3_backup *backup =
        status == SQLITE_OK ? sqlite3_backup_init(copy, "main", db_sqlite(db), "main") : NULL;
    status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
    (void)sqlite3_backup_finish(backup);
    (void)sqlite3_close(copy);
    return status;
}

int db_snapshot(struct db *db, struct error *err)
{
    const char *folder = folder_for(db_bytes(db));
    char *path = strf("%s/" DRAFT_PREFIX "XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd < 0) {
        fail_errno(err, "Cannot make a copy of the database");
        return -1;
    }
    int status = copy_pages(db, path);
    if (status == SQLITE_DONE)
        return fd;
    (void)close(fd);
    if (status == SQLITE_FULL)
        fail(err, ERR_DISK_FULL,
             "There is no room for a copy of the database. Free some, or set TMPDIR to a folder "
             "that has it.");
    else
        fail(err, ERR_INTERNAL, "Cannot copy the database: %s.", sqlite3_errstr(status));
    return -1;
}

bool db_check_pages(struct db *db, struct error *err)
{
    const char *verdict = db_text(db, "PRAGMA quick_check(1)");

    return db_check(db, err) &&
           (text_is(verdict, "ok") ||
            fail(err, ERR_INVALID, "The database is damaged: %s", text_or(verdict, "")));
}

bool db_empty_log(struct db *db, int patience_ms)
{
    sqlite3 *sqlite = db_sqlite(db);
    int usual = (int)db_int(db, "PRAGMA busy_timeout");

    (void)sqlite3_busy_timeout(sqlite, patience_ms);
    int status = sqlite3_wal_checkpoint_v2(sqlite, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    (void)sqlite3_busy_timeout(sqlite, usual);
    return status == SQLITE_OK;
}

bool db_compact(struct db *db, bool *rewritten, struct error *err)
{
    *rewritten = false;
    if (!file_make_dirs(LAYOUT_RUN, err))
        return false;

    int lock = open(LAYOUT_WRITE_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool ok = (lock >= 0 && TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0) ||
              fail_errno(err, "Cannot lock " LAYOUT_WRITE_LOCK);
    if (ok)
        db_script(db, "PRAGMA temp_store = FILE; VACUUM");
    ok = *rewritten = ok && db_check(db, err);
    db_script(db, "PRAGMA temp_store = MEMORY");
    ok = ok && db_check(db, err) &&
         (db_empty_log(db, COMPACT_PATIENCE_MS) ||
          fail(err, ERR_UNAVAILABLE,
               "The old pages are still being read, perhaps by a backup. Try again afterwards."));
    if (lock >= 0)
        (void)close(lock);
    return ok;
}

/* Every connection to a database in WAL mode holds a shared lock on it. */
bool db_is_in_use(void)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    int fd = open(setting_database(), O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;

    bool used = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    (void)close(fd);
    return used;
}
