/* lessons.h - what debriefs have taught, and which of it agents are told.
 *
 *     active     in prompts: everyone's, or one private cluster's
 *     pending    its mission read untrusted content, so it waits for a person
 *     rejected   a person refused it            \
 *     reverted   a person took it back           > learning it again changes nothing
 *     removed    a person deleted its line      /
 *     retired    it made room for others        \  learning it again
 *     known      a person had written the same  /  may bring it back
 *
 * Every change is audited, by the lesson's id and its text's hash. See lesson_file.h for the file.
 *
 * A lesson reads as {id, text, status, cluster_id, untrusted, original, mission_id, times_learned,
 * missions[], in_file, file_error, created_at, last_learned_at}. */
#ifndef TP_LESSONS_H
#define TP_LESSONS_H

#include "sql/db.h"

#define LESSON_ACTIVE "active"
#define LESSON_PENDING "pending"
#define LESSON_REJECTED "rejected"
#define LESSON_REVERTED "reverted"
#define LESSON_REMOVED "removed"
#define LESSON_RETIRED "retired"
#define LESSON_KNOWN "known"

/* For everyone, and for each private cluster. Those that a person has reworded do not count. */
#define MOST_ACTIVE_LESSONS 40
#define MOST_ACTIVE_BYTES (4 * KIB)

struct lesson_source {
    const char *mission_id;
    const char *cluster_id; /* NULL unless its lessons must stay there */
    bool untrusted;
    const json_t *own_lines; /* what a person has written in the file */
};

/* Records one mission's lessons, which are tidy. The same one counts once for each mission. */
void lessons_learn(struct db *db, const struct lesson_source *source, const json_t *texts);

/* NULL if there is none. */
json_t *lesson_get(struct db *db, const char *id);

/* Pending ones, then active, then the rest, each by when it was last learned. `filter` may hold
 * status, cluster_id and mission_id. */
json_t *lessons_list(struct db *db, const json_t *filter, int64_t offset, int64_t most);
int64_t lessons_count(struct db *db, const json_t *filter);

/* Making one active may retire others. `deed` is for the audit log, such as "approved". */
void lesson_move(struct db *db, const char *id, const char *status, const char *actor,
                 const char *deed);

/* In a person's words, which are tidy. It is then never retired. */
void lesson_reword(struct db *db, const char *id, const char *text);

/* The texts that only this cluster is told. */
json_t *lessons_of_cluster(struct db *db, const char *cluster_id);

#endif
