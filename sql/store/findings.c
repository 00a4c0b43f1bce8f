#include "sql/store/findings.h"

#include "lib/text.h"
#include "lib/untrusted.h"
#include "sql/store/exposure.h"
#include "sql/store/remembering.h"

#define MOST_TOLD_BYTES (32 * KIB)

#define FINDINGS                                                                                   \
    "SELECT rowid AS id, untrusted, format('[%s, from %s] %s', topic, agent_id, finding) AS line"  \
    " FROM findings f WHERE mission = ?1"

void finding_add(struct db *db, const struct run *run, const char *topic, const char *finding)
{
    bool untrusted = mission_is_exposed(db, run->mission);

    db_exec(db,
            "INSERT INTO findings (mission, agent_id, topic, finding, run, untrusted)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            run->mission, run->agent_id, topic, finding, run->id, (int)untrusted);
    (void)remember(db, &(struct passage){{SCOPE_MISSION, run->mission_id, run->cluster_id},
                                         strf("%s: %s", topic, finding),
                                         .mission = run->mission_id,
                                         .untrusted = untrusted});
}

static const char *told(const json_t *newest_first)
{
    json_t *lines = json_array();

    EACH (row, json_reversed(newest_first)) {
        const char *line = json_str(row, "line");
        PUSH(lines, json_int(row, "untrusted") ? untrusted_wrap(line) : line);
    }
    return json_array_size(lines) ? json_join(lines, "\n") : NULL;
}

const char *findings_of(struct db *db, int64_t mission)
{
    return told(db_page(db, MOST_TOLD_BYTES, FINDINGS " ORDER BY rowid DESC", mission));
}

const char *findings_gather(struct db *db, int64_t mission, int64_t run)
{
    const json_t *rows = db_page(
        db, MOST_TOLD_BYTES,
        FINDINGS
        " AND rowid > (SELECT findings_told FROM live WHERE run = ?2) AND EXISTS"
        " (WITH RECURSIVE above (id) AS (SELECT parent FROM runs WHERE id = f.run UNION ALL"
        "  SELECT parent FROM runs JOIN above USING (id)) SELECT 1 FROM above WHERE id = ?2)"
        " ORDER BY rowid DESC",
        mission, run);

    if (json_array_size(rows))
        db_exec(db, "UPDATE live SET findings_told = ? WHERE run = ?",
                json_int(json_array_get(rows, 0), "id"), run);
    return told(rows);
}
