#include "sql/store/turns.h"

#include <string.h>

#include "lib/money.h"
#include "lib/persona.h"
#include "lib/records.h"
#include "lib/text.h"

#define IS(kind) " record GLOB '{\"kind\":\"" kind "\"*' "

/* clang-format off */
#define STARTS                                                                                     \
    "SELECT run, record ->> 'turn' AS turn, min(id) AS id, seq FROM journal WHERE mission = ?1"    \
    " AND ?2 IN (0, run) AND" IS("model_call") "GROUP BY 1, 2"
/* clang-format on */

static json_t *call_at(const json_t *turn, const json_t *record)
{
    return json_get(record, "call")
               ? json_array_get(json_get(turn, "calls"), (size_t)json_int(record, "call"))
               : NULL;
}

static void add_to_result(json_t *call, const char *text)
{
    const char *before = json_str(call, "result");

    PUT(call, "result",
        text_blank(before) ? text_or(text, "")
        : text             ? strf("%s\n\n%s", before, text)
                           : before);
}

static void note_call(json_t *call, const json_t *record)
{
    enum record_kind kind = record_kind(record);

    if (kind == RECORD_APPROVAL_DECIDED)
        PUSH(json_get(call, "decisions"),
             OBJECT(KV("decision", json_get(record, "decision")), KV("by", json_get(record, "by")),
                    KV("reason", json_get(record, "reason"))));
    if (kind == RECORD_CHILD_STARTED)
        PUSH(json_get(call, "children"), json_get(record, "run"));
    if (kind == RECORD_CHILD_ENDED)
        add_to_result(call, strf("%s (%s): %s", text_or(json_str(record, "child"), ""),
                                 text_or(json_str(record, "status"), ""),
                                 text_or(json_str(record, "text"), "")));
    if (kind != RECORD_TOOL_RESULT)
        return;
    add_to_result(call, json_str(record, "text"));
    PUT(call, "failed", json_bool(record, "failed"));
    if (json_get(record, "files"))
        PUT(call, "files", json_get(record, "files"));
}

static void note_reply(json_t *turn, const json_t *record)
{
    PUT(turn, "text", text_or(json_str(record, "text"), ""));
    PUT(turn, "reasoning", json_get(record, "reasoning"));
    PUT(turn, "usage", json_get(record, "usage"));
    EACH (call, json_get(record, "calls"))
        PUSH(json_get(turn, "calls"),
             OBJECT(KV("name", json_get(call, "name")),
                    KV("arguments", json_get(call, "arguments")), KV("result", json_null()),
                    KV("failed", json_false()), KV("decisions", json_array()),
                    KV("children", json_array())));
}

static void note(json_t *turn, const json_t *record)
{
    enum record_kind kind = record_kind(record);

    if (kind == RECORD_MODEL_CALL) {
        PUT(turn, "provider", json_get(record, "provider"));
        PUT(turn, "model", json_get(record, "model"));
        PUT(turn, "inherited", json_bool(record, "inherited"));
    } else if (kind == RECORD_MODEL_ERROR) {
        PUSH(json_get(turn, "failures"), json_get(record, "error"));
    } else if (kind == RECORD_MODEL_REPLY) {
        note_reply(turn, record);
    } else if (kind == RECORD_CHECK_RESULT) {
        PUT(turn, "check",
            OBJECT(KV("outcome", json_get(record, "outcome")),
                   KV("checks", json_get(record, "checks"))));
    } else if (call_at(turn, record)) {
        note_call(call_at(turn, record), record);
    }
}

static void cut_results(const json_t *turn)
{
    EACH (call, json_get(turn, "calls")) {
        const char *result = text_or(json_str(call, "result"), "");

        if (strlen(result) > MOST_TURN_RESULT_BYTES) {
            PUT(call, "result_bytes", (int64_t)strlen(result));
            PUT(call, "result", text_clip(result, MOST_TURN_RESULT_BYTES));
        }
    }
}

/* What the model was newly told for this turn. */
static void add_prompts(struct db *db, json_t *turn, const json_t *start)
{
    int64_t run = json_int(start, "run");
    const json_t *forked = NULL;

    /* clang-format off */
    EACH (record, db_column(db,
                            "SELECT record AS \"record:json\" FROM journal WHERE run = ?1"
                            " AND seq < ?2 AND seq > coalesce((SELECT seq FROM journal"
                            "  WHERE run = ?1 AND seq < ?2 AND" IS("model_reply")
                            "  ORDER BY seq DESC), 0) AND" IS("forked") "ORDER BY seq",
                            run, json_int(start, "seq"))) {
        /* clang-format on */
        forked = json_get(record, "prompt") ? record : forked;
        if (json_get(record, "instruction"))
            PUT(turn, "instruction", json_get(record, "instruction"));
    }

    bool is_first =
        !db_int(db, "SELECT 1 FROM journal WHERE run = ? AND seq < ? AND" IS("model_call"), run,
                json_int(start, "seq"));
    if (!is_first && !forked)
        return;

    const json_t *started = db_row(db,
                                   "SELECT record ->> 'system' AS system, record ->> 'task' AS task"
                                   " FROM journal WHERE run = ? AND seq = 0",
                                   run);
    const char *system = text_or(json_str(started, "system"), "");
    const json_t *range = json_get(forked, "prompt_at");
    size_t from = text_boundary(system, (size_t)json_integer_value(json_array_get(range, 0)));
    size_t to = text_boundary(system, (size_t)json_integer_value(json_array_get(range, 1)));

    PUT(turn, "system",
        strf("%.*s%s%s", (int)from, system, persona_paragraph(json_str(forked, "prompt")),
             system + to));
    if (is_first)
        PUT(turn, "task", json_get(started, "task"));
}

static json_t *turn_from(struct db *db, const json_t *start)
{
    json_t *turn = json_merge(
        db_row(
            db,
            "SELECT id AS run_id, agent_id, agent_name, step_label, depth FROM runs WHERE id = ?",
            json_int(start, "run")),
        OBJECT(KV("turn", json_get(start, "turn")), KV("instruction", json_null()),
               KV("failures", json_array()), KV("text", json_null()), KV("calls", json_array())));
    micro_usd cost = 0;

    /* clang-format off */
    EACH (entry, db_rows(db,
                         "SELECT at AS \"at:time\", iif(" IS("tool_result") ","
                         "  json_remove(record, '$.image'), record) AS \"record:json\" FROM journal"
                         " WHERE run = ?1 AND seq >= ?2 AND seq < coalesce((SELECT seq FROM journal"
                         "  WHERE run = ?1 AND seq > ?2 AND" IS("model_call")
                         "  AND record ->> 'turn' <> ?3 ORDER BY seq), 1 << 62) ORDER BY seq",
                         json_int(start, "run"), json_int(start, "seq"), json_int(start, "turn"))) {
        /* clang-format on */
        const json_t *record = json_get(entry, "record");
        const json_t *origin = json_get(record, "origin");

        if (entry_index == 0)
            PUT(turn, "at", json_get(origin ? origin : entry, "at"));
        cost += json_int(origin ? origin : record, "cost");
        note(turn, record);
    }
    PUT(turn, "cost_usd", money_to_usd(cost));
    cut_results(turn);
    add_prompts(db, turn, start);
    return turn;
}

json_t *turns_list(struct db *db, int64_t mission, int64_t run, int64_t offset, int64_t most)
{
    json_t *turns = json_array();

    EACH (start, db_rows(db, STARTS " ORDER BY 3 LIMIT ?3 OFFSET ?4", mission, run, most, offset))
        PUSH(turns, json_merge(OBJECT(KV("position", offset + (int64_t)start_index + 1)),
                               turn_from(db, start)));
    return turns;
}

int64_t turns_count(struct db *db, int64_t mission, int64_t run)
{
    return db_int(db, "SELECT count(*) FROM (" STARTS ")", mission, run);
}
