#include "sql/store/lesson_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/buf.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/lesson_lines.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/lessons.h"
#include "sql/store/meta.h"

#define MOST_FILE_BYTES MIB
#define BOM "\xEF\xBB\xBF"

#define FOR_MERGING                                                                                \
    "SELECT id, text, filed, status = 'active' AS \"active:bool\","                                \
    " status = 'reverted' AS \"reverted:bool\" FROM lessons"

/* The file as it was read, and how it had been saved. */
struct saved {
    const char *text, *stamp;
    bool crlf, bom;
};

const char *lesson_file_stamp(void)
{
    struct stat about;

    if (stat(LAYOUT_MEMORY, &about) != 0)
        return "";
    return strf("%ju %jd %jd.%ld", (uintmax_t)about.st_ino, (intmax_t)about.st_size,
                (intmax_t)about.st_ctim.tv_sec, about.st_ctim.tv_nsec);
}

/* UTF-16 and Windows-1252 are written back as UTF-8 with a mark, by which editors know it. */
static bool read_saved(struct saved *saved, struct error *err)
{
    *saved = (struct saved){"", lesson_file_stamp()};

    size_t len = 0;
    int fd = open(LAYOUT_MEMORY, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || fail_errno(err, "Cannot open " LAYOUT_MEMORY);

    const char *bytes = file_read_fd(fd, LAYOUT_MEMORY, MOST_FILE_BYTES, &len, err);
    (void)close(fd);
    if (!bytes)
        return false;
    saved->text = text_decode(bytes, len);
    saved->crlf = memchr(bytes, '\r', len);
    saved->bom = text_starts(bytes, BOM) || text_valid_prefix(bytes, len) < len;
    return saved->text || fail(err, ERR_INVALID, LAYOUT_MEMORY " is not a text file.");
}

static bool place_if_unchanged(struct draft *draft, struct error *err)
{
    return text_is(lesson_file_stamp(), draft->context)
               ? draft_rename(draft, err)
               : fail(err, ERR_CONFLICT, LAYOUT_MEMORY " is being edited.");
}

/* It follows a symbolic link, and keeps the file's permissions. */
static bool write_saved(const struct saved *saved, const char *text, struct error *err)
{
    struct buf out = BUF(MOST_FILE_BYTES);
    struct stat about = {.st_mode = 0600};
    struct draft draft;
    char real[PATH_MAX];
    const char *path = realpath(LAYOUT_MEMORY, real) ? real : LAYOUT_MEMORY;

    buf_puts(&out, saved->bom ? BOM : "");
    for (const char *at = text; *at; at++)
        buf_add(&out, *at == '\n' && saved->crlf ? "\r\n" : at, *at == '\n' && saved->crlf ? 2 : 1);

    bool full = out.full;
    const char *bytes = buf_finish(&out);
    if (full)
        return fail(err, ERR_TOO_LARGE, LAYOUT_MEMORY " would pass 1 MiB. Shorten it.");
    if (stat(path, &about) == 0 && !(about.st_mode & S_IWUSR))
        return fail(err, ERR_FORBIDDEN, LAYOUT_MEMORY " is read-only.");
    if (!file_make_dirs(LAYOUT_DIRECTIVES, err))
        return false;

    int dir = open(dirname(strf("%s", path)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return fail_errno(err, "Cannot write " LAYOUT_MEMORY);
    if (!draft_open(&draft, dir, basename(strf("%s", path)), 0600, err))
        return false;
    (void)fchmod(draft.fd, about.st_mode & 0777);
    draft.place = place_if_unchanged;
    draft.context = saved->stamp;
    return draft_finish(&draft, bytes, strlen(bytes), err);
}

static void follow_edit(struct db *db, const json_t *lesson)
{
    const char *id = json_str(lesson, "id"), *deed = json_str(lesson, "by_hand");

    if (!deed)
        return;
    lesson_reword(db, id, json_str(lesson, "text"));
    if (!json_bool(lesson, "active"))
        lesson_move(db, id, LESSON_REMOVED, ACTOR_OPERATOR, "removed from the file");
    else if (!db_int(db, "SELECT status = 'active' FROM lessons WHERE id = ?", id))
        lesson_move(db, id, LESSON_ACTIVE, ACTOR_OPERATOR, "restored to the file");
}

static bool bring_into_step(struct db *db, struct error *err)
{
    struct saved saved;

    if (!read_saved(&saved, err))
        return false;

    json_t *lessons = db_rows(db,
                              FOR_MERGING " WHERE number IN (SELECT number FROM lessons"
                                          " WHERE cluster = '' AND status = 'active' UNION"
                                          " SELECT number FROM lessons WHERE " LESSON_UNFILED
                                          " UNION SELECT number FROM lessons WHERE +cluster = ''"
                                          " AND id IN (SELECT value FROM json_each(?)))"
                                          " ORDER BY number",
                              lesson_lines_ids(saved.text));
    const char *text = lesson_lines_merge(saved.text, lessons);
    bool same = text_is(text, saved.text) || text_is(text, strf("%s\n", saved.text));
    if (!same && !write_saved(&saved, text, err))
        return false;

    EACH (lesson, lessons)
        follow_edit(db, lesson);
    EACH (lesson, lessons)
        db_exec(db, "UPDATE lessons SET filed = ?1 WHERE id = ?2 AND filed IS NOT ?1",
                json_bool(lesson, "active") ? json_str(lesson, "text") : NULL,
                json_str(lesson, "id"));
    return true;
}

bool lesson_file_sync(struct db *db, struct error *err)
{
    bool synced = !db_int(db, "SELECT 1 FROM lessons") || bring_into_step(db, err);
    const char *trouble = synced ? "" : err->detail;

    if (!text_is(text_or(meta_text(db, META_LESSON_FILE_ERROR), ""), trouble))
        meta_set_text(db, META_LESSON_FILE_ERROR, trouble);
    return synced;
}

json_t *lesson_file_own_lines(struct db *db)
{
    struct error ignored;
    const char *text = text_or(file_read_text(LAYOUT_MEMORY, MOST_FILE_BYTES, &ignored), "");

    return lesson_lines_others(
        text, db_column(db, "SELECT id FROM lessons WHERE id IN (SELECT value FROM json_each(?))",
                        lesson_lines_ids(text)));
}

static json_t *active_texts(struct db *db)
{
    return db_column(
        db, "SELECT text FROM lessons WHERE cluster = '' AND status = 'active' ORDER BY number");
}

const char *lesson_file_prompt(struct db *db, const char *text, const char *cluster_id, size_t most)
{
    json_t *unfiled = db_rows(db, FOR_MERGING " INDEXED BY lessons_unfiled WHERE " LESSON_UNFILED
                                              " ORDER BY number");
    const char *whole = text_or(text, "");
    json_t *lines = json_array();

    if (json_array_size(unfiled) > 0)
        whole = lesson_lines_merge(whole, unfiled);
    whole = text_trim(lesson_lines_unmarked(whole));

    const char *shown = text_clip(whole, most);
    PUSH(lines, shown);
    EACH (lesson, strlen(whole) > most ? active_texts(db) : NULL)
        if (!strstr(shown, json_string_value(lesson)))
            PUSH(lines, text_clip(json_string_value(lesson), MOST_ACTIVE_BYTES));
    EACH (lesson, lessons_of_cluster(db, cluster_id))
        PUSH(lines, lesson);
    return text_trim(json_join(lines, "\n- "));
}
