#include "keeper/events.h"

#include <inttypes.h>
#include <string.h>

#include "keeper/listeners.h"
#include "keeper/spans.h"
#include "lib/buf.h"
#include "lib/logline.h"
#include "lib/records.h"
#include "lib/text.h"
#include "lib/topics.h"
#include "sql/store/agents.h"
#include "sql/store/approvals.h"
#include "sql/store/blockings.h"
#include "sql/store/journal.h"
#include "sql/store/missions.h"
#include "sql/store/routes.h"

#define MOST_REPLAY_BYTES (48 * MIB)

static int64_t published_up_to; /* in the journal */
static int64_t warned_up_to;    /* in the audit log */

void event_send(struct keeper *keeper, const char *type, json_t *members)
{
    static int64_t counter;
    const char *text =
        json_text(json_merge(OBJECT(KV("type", type), KV("_seq", ++counter)), members));

    topic_publish(keeper->bus, TOPIC_EVENTS, FRAME_TEXT, text, strlen(text));
}

void event_send_in(struct keeper *keeper, const char *cluster_id, const char *type, json_t *members)
{
    event_send(keeper, type, members);
    listeners_tell(keeper, cluster_id, type, members);
}

void event_send_all(struct keeper *keeper, const char *type, json_t *members)
{
    event_send(keeper, type, members);
    listeners_tell_all(keeper, type, members);
}

static json_t *about(const json_t *entry, const json_t *members)
{
    return json_merge(OBJECT(KV("agent_id", json_get(entry, "agent_id")),
                             KV("mission_id", json_get(entry, "mission_id")),
                             KV("run_id", json_get(entry, "run_id"))),
                      members);
}

static void send_about(struct keeper *keeper, const json_t *entry, const char *type,
                       json_t *members)
{
    event_send_in(keeper, json_str(entry, "cluster_id"), type, about(entry, members));
}

void event_expired(struct keeper *keeper, const json_t *entry, const json_t *approval)
{
    send_about(keeper, entry, "oversight:decision",
               OBJECT(KV("data", OBJECT(KV("id", approval), KV("decision", "expired")))));
}

static void send_status(struct keeper *keeper, const json_t *entry, const char *status,
                        const char *doing)
{
    send_about(keeper, entry, "agent:status",
               OBJECT(KV("status", status), KV("current_task", doing)));
}

static void send_phase(struct keeper *keeper, const json_t *entry, const char *phase)
{
    send_about(keeper, entry, "agent:phase_transition", OBJECT(KV("phase", phase)));
}

/* One record holds what all these stages came to: the agent's setup, its context and its task. */
static void tell_started(struct keeper *keeper, const json_t *entry)
{
    static const char *const phases[] = {"Setup", "Initialization", "ContextResolution",
                                         "Specification"};

    for (size_t i = 0; i < COUNT(phases); i++)
        send_phase(keeper, entry, phases[i]);
    send_status(keeper, entry, "active", text_clip(json_str(entry, "task"), MOST_LOG_BYTES));
}

static void tell_model_call(struct keeper *keeper, const json_t *entry)
{
    int64_t turn = json_int(entry, "turn");

    if (turn == 1 && json_int(entry, "attempt") == 1)
        send_phase(keeper, entry, "IntelligenceLoop");
    send_phase(keeper, entry, strf("Execution: Turn %" PRId64, turn));
    send_status(keeper, entry, "thinking", strf("Asking %s", json_str(entry, "model")));
}

static const char *slot_name(int64_t number)
{
    return number > AGENT_SLOTS ? "fallback" : agent_slot_names[max64(number, 1) - 1];
}

static void tell_model_reply(struct keeper *keeper, const json_t *entry)
{
    json_t *names = json_array();

    EACH (call, json_get(entry, "calls"))
        PUSH(names, json_get(call, "name"));
    send_about(
        keeper, entry, "agent:reasoning_step",
        OBJECT(KV("step", OBJECT(KV("id", span_id(json_int(entry, "id"))),
                                 KV("parent_id", span_id_of_run(json_int(entry, "run_id"))),
                                 KV("content", text_or(json_str(entry, "text"),
                                                       strf("Calls %s", json_join(names, ", ")))),
                                 KV("model", json_get(entry, "model")),
                                 KV("slot", slot_name(json_int(entry, "slot")))))));
}

static json_t *problem_of(const json_t *entry)
{
    bool budget = text_is(json_str(entry, "status"), OUTCOME_BUDGET);
    enum error_kind kind = budget ? ERR_BUDGET : ERR_INTERNAL;

    return OBJECT(KV("type", strf("https://tadpole.os/errors/%s", error_slug(kind))),
                  KV("title", budget ? "BUDGET EXHAUSTED" : "TASK FAILED"),
                  KV("status", error_status(kind)), KV("detail", json_get(entry, "error")),
                  KV("error_code", budget ? "BUDGET-EXHAUSTED" : "TASK-FAILED"));
}

/* What the agent goes on with may be another cluster's. */
static void send_rest(struct keeper *keeper, const json_t *entry, const json_t *agent)
{
    json_t *members = about(entry, OBJECT(KV("status", text_or(json_str(agent, "status"), "idle")),
                                          KV("current_task", json_null())));

    listeners_tell(keeper, json_str(entry, "cluster_id"), "agent:status", members);
    PUT(members, "current_task", json_get(agent, "current_task"));
    event_send(keeper, "agent:status", members);
}

static void tell_finished(struct keeper *keeper, const json_t *entry)
{
    const char *status = json_str(entry, "status");
    bool completed = text_is(status, OUTCOME_COMPLETED);
    bool degraded = text_starts(json_str(entry, "error"), DEGRADED_MARK);
    const json_t *agent =
        json_bool(entry, "ephemeral") ? NULL : agent_get(keeper->db, json_str(entry, "agent_id"));

    send_phase(keeper, entry, "Finalization");
    if (completed || degraded)
        send_about(keeper, entry, "agent:message",
                   OBJECT(KV("text", json_get(entry, degraded ? "error" : "result")),
                          KV("degraded", degraded),
                          KV("message_id", strf("%" PRId64, json_int(entry, "id")))));
    if (!completed && !text_is(status, OUTCOME_CANCELLED))
        send_about(keeper, entry, "agent:task_failed",
                   OBJECT(KV("error", problem_of(entry)), KV("degraded", degraded)));
    send_rest(keeper, entry, agent);
    if (!json_get(entry, "parent_id"))
        send_about(keeper, entry, "mission:finished", OBJECT(KV("status", status)));
}

static void tell_question(struct keeper *keeper, const json_t *entry)
{
    const json_t *approval = approval_get(keeper->db, json_str(entry, "approval"));
    const char *doing = strf("Waiting for a decision on %s", json_str(entry, "name"));

    send_about(keeper, entry, "oversight:new", OBJECT(KV("entry", approval_entry(approval))));
    send_status(keeper, entry, "active", doing);
}

static void tell(struct keeper *keeper, const json_t *entry)
{
    const char *name = json_str(entry, "name");
    json_t *line = logline_of(entry);

    spans_note(keeper, entry);
    if (line)
        event_send_in(keeper, json_str(entry, "cluster_id"), "log", line);
    switch (record_kind(entry)) {
    case RECORD_STARTED:
        tell_started(keeper, entry);
        break;
    case RECORD_MODEL_CALL:
        tell_model_call(keeper, entry);
        break;
    case RECORD_MODEL_REPLY:
        tell_model_reply(keeper, entry);
        break;
    case RECORD_WAITING:
        send_status(keeper, entry, "active", strf("Waiting its turn: %s", json_str(entry, "why")));
        break;
    case RECORD_TOOL_START:
        send_status(keeper, entry, json_get(entry, "children") ? "active" : "working", name);
        break;
    case RECORD_APPROVAL_ASKED:
        tell_question(keeper, entry);
        break;
    case RECORD_APPROVAL_DECIDED:
        /* A person's decision was announced by the handler that took it. */
        if (text_is(json_str(entry, "decision"), "expired"))
            event_expired(keeper, entry, json_get(entry, "approval"));
        break;
    case RECORD_FINISHED:
        tell_finished(keeper, entry);
        break;
    default:
        break;
    }
}

/* Whoever blocks a request audits it, so the log has them all, whether or not a run made them. */
static void tell_blocked(struct keeper *keeper, bool on_socket)
{
    int64_t last = blockings_end(keeper->db);

    EACH (entry, on_socket && last > warned_up_to
                     ? blockings_between(keeper->db, warned_up_to, last)
                     : NULL)
        event_send_in(keeper, json_str(entry, "cluster_id"), "engine:privacy_breach",
                      OBJECT(KV("severity", "warning"),
                             KV("message", strf("Privacy mode blocked a request to %s.",
                                                text_or(json_str(entry, "host"), "the outside"))),
                             KV("host", json_get(entry, "host")),
                             KV("timestamp", json_get(entry, "at"))));
    warned_up_to = max64(warned_up_to, last);
}

void events_publish(struct keeper *keeper)
{
    bool on_socket = listeners_want_events();

    if (!on_socket)
        spans_forget();
    if (!topics_any_watched())
        return;

    tell_blocked(keeper, on_socket);

    json_t *entries = journal_tail(keeper->db, published_up_to);
    json_t *told = json_array();
    EACH (entry, entries) {
        const char *topic = strf(TOPIC_MISSION "%s", json_str(entry, "mission_id"));

        published_up_to = json_int(entry, "id");
        if (on_socket && !json_get(entry, "inherited"))
            tell(keeper, entry);
        if (record_kind(entry) == RECORD_FINISHED && !json_get(entry, "parent_id")) {
            replays_notify(keeper, strf(TOPIC_COMPLETION "%s", json_str(entry, "mission_id")));
            replays_notify(keeper, strf(TOPIC_TRIAL "%s", json_str(entry, "mission_id")));
        }
        if (topic_watched(topic) && !json_holds(told, topic)) {
            replays_notify(keeper, topic);
            PUSH(told, topic);
        }
    }
    if (json_array_size(entries) > 0 && published_up_to < journal_last_id(keeper->db))
        turn_soon();
}

void events_skip_past(struct keeper *keeper)
{
    published_up_to = journal_last_id(keeper->db);
    warned_up_to = blockings_end(keeper->db);
}

void events_replay(struct db *db, const char *mission_id, struct replay_page *page)
{
    struct buf frames = BUF(MOST_REPLAY_BYTES);
    int64_t number = mission_number(db, mission_id);
    json_t *entries = journal_entries_after(db, number, page->after);

    EACH (entry, entries) {
        page->after = json_int(entry, "id");
        buf_printf(&frames, "id: %" PRId64 "\nevent: %s\ndata: %s\n\n", page->after,
                   json_str(entry, "kind"), json_text(entry));
    }
    page->more = json_array_size(entries) > 0;
    page->end = !page->more && (!number || mission_has_ended(db, number));
    if (page->end && number)
        buf_printf(
            &frames, "event: mission\ndata: %s\n\n",
            json_text(OBJECT(KV("kind", "mission"), KV("mission", mission_get(db, number)))));
    page->bytes = buf_finish(&frames);
}

void events_free(void)
{
    spans_forget();
}
