#include "sql/store/lesson_file.h"

#include <string.h>

#include "lib/directive.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/lesson_lines.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/lessons.h"
#include "sql/store/meta.h"

#define FOR_MERGING                                                                                \
    "SELECT id, text, filed, status = 'active' AS \"active:bool\","                                \
    " status = 'reverted' AS \"reverted:bool\" FROM lessons"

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
    struct directive saved;

    if (!directive_read(&saved, LAYOUT_MEMORY, err))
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
    if (!same && !directive_write(&saved, text, err))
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
    const char *text = text_or(file_read_text(LAYOUT_MEMORY, MOST_DIRECTIVE_FILE, &ignored), "");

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
