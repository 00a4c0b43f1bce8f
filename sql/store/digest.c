#include "sql/store/digest.h"

#include <inttypes.h>
#include <string.h>

#include "lib/buf.h"
#include "lib/lesson_text.h"
#include "lib/money.h"
#include "lib/records.h"
#include "lib/text.h"

#define MOST_TASK_BYTES 900
#define MOST_ENDING_BYTES 900
#define MOST_EVENT_BYTES (MOST_DIGEST_BYTES - MOST_TASK_BYTES - MOST_ENDING_BYTES - 400)
#define MOST_TROUBLE_BYTES 300
#define MOST_PLAIN_BYTES 160

/* So many of the first records are read, and of the last. */
#define FIRST_RECORDS 200
#define LAST_RECORDS 600

static json_t *records_of(struct db *db, int64_t mission)
{
    return db_rows(
        db,
        "SELECT agent_name, parent, record ->> 'kind' AS kind, record ->> 'name' AS name,"
        " record ->> 'failed' AS failed, record ->> 'status' AS status,"
        " record ->> 'decision' AS decision, substr(coalesce(record ->> 'summary',"
        "  record ->> 'error', record ->> 'reason', record ->> 'text'), 1, 400) AS words"
        " FROM journal j CROSS JOIN runs r ON r.id = run WHERE j.id IN ("
        "  SELECT * FROM (SELECT id FROM journal WHERE mission = ?1 ORDER BY id LIMIT ?2) UNION"
        "  SELECT * FROM (SELECT id FROM journal WHERE mission = ?1 ORDER BY id DESC LIMIT ?3))"
        " AND record NOT GLOB '{\"kind\":\"started\"*' AND record NOT GLOB "
        "'{\"kind\":\"model_reply\"*'"
        " ORDER BY j.id",
        mission, FIRST_RECORDS, LAST_RECORDS);
}

/* NULL for a record that tells nothing. */
static const char *deed_of(const json_t *record, bool *trouble)
{
    const char *name = json_str(record, "name");

    switch (record_kind(record)) {
    case RECORD_TOOL_START:
        return strf("called %s", name);
    case RECORD_TOOL_RESULT:
        *trouble = json_int(record, "failed");
        return strf(*trouble ? "had %s FAIL" : "got from %s", name);
    case RECORD_MODEL_ERROR:
        *trouble = true;
        return "had a model call FAIL";
    case RECORD_CHECK_RESULT:
        *trouble = json_get(record, "words") != NULL;
        return *trouble ? "had its answer FAIL a check" : "had its answer pass its checks";
    case RECORD_COMPACTED:
        return "ran out of room, and its prompt was shortened";
    case RECORD_APPROVAL_DECIDED:
        *trouble = !text_is(json_str(record, "decision"), "approved");
        return strf("had a request %s", json_str(record, "decision"));
    case RECORD_FINISHED:
        *trouble = !text_is(json_str(record, "status"), "completed");
        return json_get(record, "parent") ? strf("ended its part, %s", json_str(record, "status"))
                                          : NULL;
    default:
        return NULL;
    }
}

/* [{line, trouble}]. An agent that is stuck does the same over and over, which is told once. */
static json_t *events_of(struct db *db, int64_t mission)
{
    json_t *events = json_array(), *by_line = json_object();

    EACH (record, records_of(db, mission)) {
        bool trouble = false;
        const char *deed = deed_of(record, &trouble);
        if (!deed)
            continue;

        const char *words = text_clip(lesson_tidy(text_or(json_str(record, "words"), "")),
                                      trouble ? MOST_TROUBLE_BYTES : MOST_PLAIN_BYTES);
        const char *line =
            lesson_tidy(strf("%s %s%s%s", text_clip(json_str(record, "agent_name"), 40),
                             text_clip(deed, 100), *words ? ": " : "", words));
        json_t *event = json_get(by_line, line);
        if (!event) {
            event = OBJECT(KV("line", line), KV("trouble", trouble));
            PUT(by_line, line, event);
            PUSH(events, event);
        }
        PUT(event, "times", json_int(event, "times") + 1);
    }
    return events;
}

static const char *line_of(const json_t *event)
{
    int64_t times = json_int(event, "times");

    return strf("- %s%s\n", json_str(event, "line"),
                times > 1 ? strf(" (%" PRId64 " times)", times) : "");
}

/* Marks events as `kept`, from both ends towards the middle, and returns the room left. */
static size_t keep(json_t *events, bool trouble, size_t room)
{
    size_t count = json_array_size(events);

    for (size_t i = 0; i < count; i++) {
        json_t *event = json_array_get(events, i % 2 ? i / 2 : count - 1 - i / 2);

        if (json_bool(event, "trouble") != trouble)
            continue;
        if (strlen(line_of(event)) > room)
            break;
        room -= strlen(line_of(event));
        PUT(event, "kept", json_true());
    }
    return room;
}

const char *digest_of(struct db *db, int64_t mission)
{
    const json_t *about = db_row(
        db,
        "SELECT substr(task, 1, 1000) AS task, substr(coalesce(error, result), 1, 1000) AS ending,"
        " m.outcome, agent_name, cost, input_tokens + output_tokens AS tokens,"
        " (finished_at - m.created_at) / 1000 AS seconds FROM missions m"
        " JOIN runs r ON r.id = root JOIN accounts a ON a.id = m.account WHERE number = ?",
        mission);
    json_t *events = events_of(db, mission);
    struct buf out = BUF(2 * MOST_DIGEST_BYTES);
    size_t left_out = 0;

    (void)keep(events, false, keep(events, true, MOST_EVENT_BYTES * 2 / 3) + MOST_EVENT_BYTES / 3);
    buf_printf(&out, "The task, given to %s:\n%s\n\nWhat happened:\n",
               text_clip(text_or(json_str(about, "agent_name"), ""), 40),
               text_clip(text_or(json_str(about, "task"), ""), MOST_TASK_BYTES));
    EACH (event, events) {
        if (json_bool(event, "kept"))
            buf_puts(&out, line_of(event));
        else
            left_out++;
    }
    if (left_out > 0)
        buf_puts(&out, "- (More happened, which is left out here.)\n");
    if (json_array_size(events) == 0)
        buf_puts(&out, "- It used no tools.\n");
    buf_printf(&out, "\nIt ended as %s, after %" PRId64 " seconds, %" PRId64 " tokens and %s:\n%s",
               text_or(json_str(about, "outcome"), ""), json_int(about, "seconds"),
               json_int(about, "tokens"), money_text(json_int(about, "cost")),
               text_clip(text_or(json_str(about, "ending"), ""), MOST_ENDING_BYTES));
    return buf_finish(&out);
}
