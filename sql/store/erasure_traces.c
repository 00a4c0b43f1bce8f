#include "sql/store/erasure_traces.h"

#include "lib/clock.h"
#include "lib/handled.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/erasures.h"
#include "sql/store/errands.h"
#include "sql/store/lessons.h"
#include "sql/store/notes.h"
#include "sql/store/passages.h"
#include "sql/store/speech_cache.h"

#define ITS_ID "(SELECT id FROM missions WHERE number = ?1)"
#define MOST_FILES_NAMED "1000"
#define WRITTEN                                                                                    \
    "SELECT DISTINCT f.value ->> 'path' FROM journal, json_each(record, '$.files') f"              \
    " WHERE mission = ?1 AND record GLOB '{\"kind\":\"tool_result\"*'"                             \
    " AND f.value ->> 'action' = '" FILE_WRITTEN "'"
#define UNSENT "The mission was erased."

json_t *traces_survey(struct db *db, int64_t mission)
{
    json_t *survey = db_row(
        db,
        "SELECT (SELECT count(DISTINCT coalesce(document, id)) FROM passages WHERE mission "
        "= " ITS_ID "  AND scope NOT IN (SELECT id FROM memory_scopes WHERE retired)) AS notes,"
        " (SELECT count(*) FROM lessons WHERE mission = " ITS_ID ") AS lessons,"
        " (SELECT count(*) FROM proposals WHERE mission_id = " ITS_ID ") AS proposals",
        mission);
    const json_t *files =
        db_column(db,
                  WRITTEN " AND f.value ->> 'vault' IS NULL UNION"
                          " SELECT f.value FROM missions, json_each(options, '$.context_files') f"
                          " WHERE number = ?1 UNION"
                          " SELECT target FROM job_runs j JOIN job_deliveries ON run = j.number"
                          " WHERE mission = ?1 AND way = 'file' ORDER BY 1 LIMIT " MOST_FILES_NAMED,
                  mission);
    const json_t *vault = db_column(
        db, WRITTEN " AND f.value ->> 'vault' ORDER BY 1 LIMIT " MOST_FILES_NAMED, mission);
    const json_t *cases =
        db_rows(db, "SELECT id, suite FROM cases WHERE mission_id = " ITS_ID, mission);

    return json_merge(OBJECT(KV("files", files), KV("vault", vault), KV("cases", cases)), survey);
}

static void erase_notes(struct db *db, int64_t mission)
{
    EACH (id, db_column(db,
                        "SELECT id FROM passages WHERE mission = " ITS_ID " UNION"
                        " SELECT p.id FROM memory_scopes s JOIN passages p ON scope = s.id"
                        " WHERE retired AND kind = '" SCOPE_MISSION "' AND owner = " ITS_ID,
                        mission))
        passage_delete(db, json_integer_value(id));
}

/* A model may give its arguments as an object, or as the text of one. */
static void erase_working_notes(struct db *db, int64_t mission)
{
    EACH (call, db_rows(db,
                        "SELECT agent_id, c.value -> 'arguments' AS \"arguments:json\""
                        " FROM journal j JOIN runs r ON r.id = j.run,"
                        " json_each(record, '$.calls') c WHERE j.mission = ?"
                        " AND record GLOB '{\"kind\":\"model_reply\"*' AND c.value ->> 'name' = ?",
                        mission, tools[TOOL_UPDATE_WORKING_MEMORY].name)) {
        const json_t *given = json_get(call, "arguments");
        const json_t *arguments =
            json_is_string(given) ? json_read_own(json_string_value(given)) : given;
        const json_t *notes = json_get(arguments, "memory");

        if (notes)
            notes_take_back(db, json_str(call, "agent_id"),
                            json_is_string(notes) ? json_string_value(notes) : json_text(notes));
    }
}

/* A lesson for everyone is left reverted and unfiled, so that the keeper takes its line out. */
static void erase_lessons(struct db *db, int64_t mission)
{
    db_exec(db,
            "UPDATE lessons SET times = times - 1"
            " WHERE number IN (SELECT lesson FROM lesson_sources WHERE mission = " ITS_ID ")",
            mission);
    db_exec(db, "DELETE FROM lesson_sources WHERE mission = " ITS_ID, mission);
    db_exec(db,
            "UPDATE lessons SET covered_by = NULL"
            " WHERE covered_by IN (SELECT number FROM lessons WHERE mission = " ITS_ID ")",
            mission);
    db_exec(db, "DELETE FROM lessons WHERE cluster <> '' AND mission = " ITS_ID, mission);
    db_exec(db,
            "UPDATE lessons SET status = '" LESSON_REVERTED "', text = '" ERASED_TEXT "',"
            " filed = '" ERASED_TEXT "', original = NULL, mission = '' WHERE mission = " ITS_ID,
            mission);
}

static void withdraw_results(struct db *db, int64_t mission)
{
    EACH (delivery, db_column(db,
                              "UPDATE job_deliveries SET ended_at = ?, error = '" UNSENT "'"
                              " WHERE run IN (SELECT number FROM job_runs WHERE mission = ?)"
                              " AND ended_at IS NULL RETURNING delivery",
                              clock_now(), mission)) {
        const char *errand = db_text(db,
                                     "UPDATE deliveries SET ended_at = ?, error = '" UNSENT "',"
                                     " message = NULL WHERE id = ? RETURNING errand",
                                     clock_now(), json_string_value(delivery));
        if (errand)
            errand_cancel(db, errand);
    }
}

void traces_erase(struct db *db, int64_t mission, json_t *subjects)
{
    erase_notes(db, mission);
    erase_working_notes(db, mission);
    erase_lessons(db, mission);
    withdraw_results(db, mission);
    speech_forget(db);
    EACH (id, db_column(db, "DELETE FROM proposals WHERE mission_id = " ITS_ID " RETURNING id",
                        mission))
        PUSH(subjects, strf("POST /v1/skills/proposals/%s/resolve", json_string_value(id)));
}
