#include "sql/store/lessons.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/lesson_lines.h"
#include "lib/lesson_match.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/acting.h"
#include "sql/store/audit.h"
#include "sql/store/lesson_file.h"

/* A new lesson is compared with so many others, and so many of a person's lines. */
#define MOST_COMPARED 1000
#define MOST_SOURCES_SHOWN "20"

#define LESSON                                                                                     \
    "SELECT id, text, status, nullif(cluster, '') AS cluster_id,"                                  \
    " untrusted AS \"untrusted:bool\", original, mission AS mission_id, times AS times_learned,"   \
    " (SELECT json_group_array(mission) FROM (SELECT mission FROM lesson_sources"                  \
    "  WHERE lesson = number ORDER BY rowid DESC LIMIT " MOST_SOURCES_SHOWN "))"                   \
    " AS \"missions:json\", filed IS NOT NULL AS \"in_file:bool\", iif(" LESSON_UNFILED ","        \
    "  (SELECT nullif(value, '') FROM meta WHERE key = '" META_LESSON_FILE_ERROR "'), NULL)"       \
    " AS file_error, created_at AS \"created_at:time\","                                           \
    " learned_at AS \"last_learned_at:time\" FROM lessons"
#define MATCHING                                                                                   \
    " WHERE (?1 IS NULL OR status = ?1) AND (?2 IS NULL OR cluster = ?2) AND (?3 IS NULL"          \
    " OR number IN (SELECT lesson FROM lesson_sources WHERE mission = ?3))"                        \
    " AND " IN_REACH("cluster")
#define FILTER(filter)                                                                             \
    json_str(filter, "status"), json_str(filter, "cluster_id"), json_str(filter, "mission_id")

json_t *lesson_get(struct db *db, const char *id)
{
    return db_row(db, LESSON " WHERE id = ?", id);
}

json_t *lessons_list(struct db *db, const json_t *filter, int64_t offset, int64_t most)
{
    return db_rows(db,
                   LESSON MATCHING " ORDER BY status <> 'pending', status <> 'active',"
                                   " learned_at DESC, number LIMIT ?4 OFFSET ?5",
                   FILTER(filter), most, offset);
}

int64_t lessons_count(struct db *db, const json_t *filter)
{
    return db_int(db, "SELECT count(*) FROM lessons" MATCHING, FILTER(filter));
}

json_t *lessons_of_cluster(struct db *db, const char *cluster_id)
{
    return db_column(db,
                     "SELECT text FROM lessons l WHERE cluster = ? AND status = 'active' AND NOT"
                     " EXISTS (SELECT 1 FROM lessons WHERE number = l.covered_by"
                     "  AND status = 'active') ORDER BY number",
                     cluster_id);
}

static void audit(struct db *db, const char *id, const char *actor, const char *deed,
                  const char *mission_id)
{
    const json_t *lesson = db_row(db, "SELECT text, status, cluster FROM lessons WHERE id = ?", id);
    const char *text = text_or(json_str(lesson, "text"), "");

    audit_add(db, AUDIT_CHANGE, actor, strf("lesson %s", deed),
              OBJECT(KV("lesson_id", id), KV("status", json_get(lesson, "status")),
                     KV("cluster_id", text_or(json_str(lesson, "cluster"), NULL)),
                     KV("mission_id", mission_id),
                     KV("text_hash", secret_hash(text, strlen(text)))));
}

/* A crash may have hidden a write of the file. So one that leaves is taken to have a line, and one
 * that comes to have none, lest the difference pass for a person's doing. */
static void set_status(struct db *db, const char *id, const char *status)
{
    db_exec(db,
            "UPDATE lessons SET status = ?1, filed = CASE WHEN ?1 = 'active' OR cluster <> ''"
            " THEN NULL WHEN status = 'active' THEN coalesce(filed, text) ELSE filed END"
            " WHERE id = ?2 AND status <> ?1",
            status, id);
}

/* Keeps the newcomer, then those learned most often, then most lately. */
static void make_room(struct db *db, const char *id)
{
    EACH (surplus,
          db_column(db,
                    "SELECT id FROM (SELECT id, row_number() OVER best AS place,"
                    " sum(length(CAST(text AS BLOB))) OVER best AS bytes FROM lessons"
                    " WHERE cluster = (SELECT cluster FROM lessons WHERE id = ?1)"
                    " AND status = 'active' AND original IS NULL"
                    " WINDOW best AS (ORDER BY id <> ?1, times DESC, learned_at DESC, number DESC))"
                    " WHERE place > ?2 OR bytes > ?3",
                    id, MOST_ACTIVE_LESSONS, MOST_ACTIVE_BYTES)) {
        set_status(db, json_string_value(surplus), LESSON_RETIRED);
        audit(db, json_string_value(surplus), ACTOR_ENGINE, LESSON_RETIRED, NULL);
    }
}

static bool says(const struct gist *gist, const char *text)
{
    SCOPE;

    return text && gists_agree(gist, gist_of(text));
}

/* Pairs a lesson with its twins across a private cluster's wall, so that it is told there once. */
static void note_twins(struct db *db, const char *id)
{
    const json_t *own = db_row(db, "SELECT number, cluster, text FROM lessons WHERE id = ?", id);
    const struct gist *gist = gist_of(text_or(json_str(own, "text"), ""));
    bool for_all = text_is(json_str(own, "cluster"), "");

    db_exec(db, "UPDATE lessons SET covered_by = NULL WHERE ? IN (number, covered_by)",
            json_int(own, "number"));
    EACH (other, db_rows(db,
                         "SELECT number, text FROM lessons WHERE (cluster <> '') = ?"
                         " AND status = 'active' LIMIT ?",
                         (int)for_all, MOST_COMPARED))
        if (says(gist, json_str(other, "text")))
            db_exec(db, "UPDATE lessons SET covered_by = ? WHERE number = ?",
                    json_int(for_all ? own : other, "number"),
                    json_int(for_all ? other : own, "number"));
}

static void move(struct db *db, const char *id, const char *status)
{
    set_status(db, id, status);
    if (!text_is(status, LESSON_ACTIVE))
        return;
    note_twins(db, id);
    make_room(db, id);
}

void lesson_move(struct db *db, const char *id, const char *status, const char *actor,
                 const char *deed)
{
    move(db, id, status);
    audit(db, id, actor, deed, NULL);
}

void lesson_reword(struct db *db, const char *id, const char *text)
{
    if (!db_exec(db,
                 "UPDATE lessons SET original = coalesce(original, text), text = ?1"
                 " WHERE id = ?2 AND text <> ?1",
                 text, id))
        return;
    note_twins(db, id);
    audit(db, id, audit_actor(db), "reworded", NULL);
}

/* A private cluster's mission can add to the count of a lesson that all are told, and no more. */
static const json_t *same_lesson(struct db *db, const char *cluster, const struct gist *gist)
{
    EACH (lesson, db_rows(db,
                          "SELECT id, status, text, original FROM lessons WHERE cluster = ?"
                          " OR (cluster = '' AND status = 'active') ORDER BY status <> 'active',"
                          " status IN ('pending', 'retired', 'known'), learned_at DESC LIMIT ?",
                          cluster, MOST_COMPARED))
        if (says(gist, json_str(lesson, "text")) || says(gist, json_str(lesson, "original")))
            return lesson;
    return NULL;
}

static const char *status_for(const struct lesson_source *source, const struct gist *gist)
{
    EACH (line, source->own_lines)
        if (line_index < MOST_COMPARED && says(gist, json_string_value(line)))
            return LESSON_KNOWN;
    return source->untrusted ? LESSON_PENDING : LESSON_ACTIVE;
}

static const char *add(struct db *db, const struct lesson_source *source, const char *text)
{
    const char *id;

    do
        id = secret_random_hex(LESSON_ID_BYTES);
    while (db_int(db, "SELECT 1 FROM lessons WHERE id = ?", id));
    db_exec(db,
            "INSERT INTO lessons (id, cluster, status, text, untrusted, mission, created_at,"
            " learned_at) VALUES (?1, ?2, 'pending', ?3, ?4, ?5, ?6, ?6)",
            id, text_or(source->cluster_id, ""), text, (int)source->untrusted, source->mission_id,
            clock_now());
    return id;
}

static bool count_source(struct db *db, const char *id, const char *mission_id)
{
    return db_exec(db,
                   "INSERT OR IGNORE INTO lesson_sources SELECT ?, number FROM lessons"
                   " WHERE id = ?",
                   mission_id, id) &&
           db_exec(db, "UPDATE lessons SET times = times + 1, learned_at = ? WHERE id = ?",
                   clock_now(), id);
}

static void learn(struct db *db, const struct lesson_source *source, const char *text)
{
    SCOPE;
    const struct gist *gist = gist_of(text);
    const json_t *same = same_lesson(db, text_or(source->cluster_id, ""), gist);
    const char *was = json_str(same, "status");
    const char *id = same ? json_str(same, "id") : add(db, source, text);

    if (!count_source(db, id, source->mission_id))
        return;
    if (!same || text_is(was, LESSON_PENDING) || text_is(was, LESSON_RETIRED) ||
        text_is(was, LESSON_KNOWN)) {
        /* It takes this mission's words, so nothing of an untrusted one gets in on its credit. */
        if (!text_is(was, LESSON_PENDING) || !source->untrusted)
            db_exec(db,
                    "UPDATE lessons SET text = ?, untrusted = ?, mission = ?"
                    " WHERE id = ? AND original IS NULL",
                    text, (int)source->untrusted, source->mission_id, id);
        if (!json_get(same, "original") || !text_is(was, LESSON_PENDING))
            move(db, id, status_for(source, gist));
    }
    audit(db, id, ACTOR_ENGINE, same ? "learned again" : "learned", source->mission_id);
}

void lessons_learn(struct db *db, const struct lesson_source *source, const json_t *texts)
{
    EACH (text, texts)
        learn(db, source, json_string_value(text));
}
