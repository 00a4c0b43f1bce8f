#include "engine-worker/live/session.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "engine-worker/egress/socket.h"
#include "engine-worker/errands/trouble.h"
#include "engine-worker/live/gemini_live.h"
#include "engine-worker/worker.h"
#include "lib/loop.h"
#include "lib/text.h"

#define TICK_MS 200
#define CLIENT_MS (3 * WATCH_RENEW_MS)
#define SETUP_MS (30 * SECOND)
#define IDLE_MS (10 * MINUTE)
#define MOST_RESUMES 3

/* About 24 seconds of speech. */
#define MOST_QUEUED_BYTES MIB

#define CROWDED "Other calls hold the rest of the budget. Try again when they have ended."
#define RATE_LIMITED "The model's tokens for this minute are used up. Start again in a minute."

struct unsent {
    char *text;
    int64_t weight;
    bool is_text;
    struct unsent *prev, *next;
};

static struct session *sessions;

void session_publish(const struct session *session, enum frame_kind kind, const void *bytes,
                     size_t len)
{
    topic_publish(worker_bus(), session->topic, kind, bytes, len);
}

void session_tell(const struct session *session, const json_t *event)
{
    const char *text = json_text(event);

    session_publish(session, FRAME_TEXT, text, strlen(text));
}

static void hang_up(struct session *session)
{
    socket_free(session->socket);
    session->socket = NULL;
    session->set_up = false;
}

void session_end(struct session *session, json_t *outcome)
{
    if (session->ended)
        return;
    session->ended = true;
    hang_up(session);
    timer_cancel(session->tick);
    PUT(outcome, "used", live_tokens_json(meter_total(&session->meter)));
    errand_end(session->errand, outcome);
}

static void end_for(struct session *session, const char *reason)
{
    session_end(session, OBJECT(KV("reason", reason)));
}

/* The new hold replaces the old, and may be the smaller. */
static void ask(struct session *session)
{
    struct meter *meter = &session->meter;

    session->wanted = meter_wanted(meter, session->queued);
    meter->allowed.input = min64(meter->allowed.input, session->wanted.input);
    meter->allowed.output = min64(meter->allowed.output, session->wanted.output);
    session->asking = true;
    errand_step(session->errand, ++session->step,
                OBJECT(KV("used", live_tokens_json(meter->used)),
                       KV("wanted", live_tokens_json(session->wanted))));
}

static void drop_first(struct session *session)
{
    struct unsent *first = session->queue;

    session->queued -= first->weight;
    session->queued_bytes -= strlen(first->text);
    DL_DELETE(session->queue, first);
    free(first->text);
    free(first);
}

static void pump(struct session *session)
{
    struct meter *meter = &session->meter;

    while (session->set_up && session->queue && worker_may_act() &&
           meter_covers(meter, session->queue->weight)) {
        socket_send(session->socket, session->queue->text);
        meter_sent(meter, session->queue->weight, session->queue->is_text);
        drop_first(session);
    }
    if (!session->ended && !session->asking &&
        (meter_is_low(meter) || !meter_covers(meter, session->queued)))
        ask(session);
}

void session_send(struct session *session, const json_t *message, int64_t weight, bool is_text)
{
    struct unsent *unsent = xalloc(sizeof *unsent);

    *unsent = (struct unsent){xstrdup(json_text(message)), weight, is_text};
    DL_APPEND(session->queue, unsent);
    session->queued += weight;
    session->queued_bytes += strlen(unsent->text);
    if (session->queued_bytes <= MOST_QUEUED_BYTES)
        pump(session);
    else if (session->crowded)
        session_end(session, session->rate_limited ? errand_failure(FAULT_QUOTA, RATE_LIMITED)
                                                   : errand_failure(FAULT_BUDGET, CROWDED));
    else
        session_end(session, errand_failure(FAULT_UNAVAILABLE,
                                            "The engine fell too far behind the speaker. Start "
                                            "again."));
}

/* It is said again at each tick, since the relay may have missed it. */
static void invite_replies(const struct session *session)
{
    session_publish(session, FRAME_REPLY_TO, worker_id(), strlen(worker_id()));
}

static void greet(struct session *session)
{
    const json_t *input = session->errand->input;

    session->greeted = true;
    invite_replies(session);
    session_tell(session,
                 OBJECT(KV("type", "ready"), KV("agent_id", json_get(input, "agent_id")),
                        KV("cluster_id", json_get(input, "cluster_id")),
                        KV("model", json_get(session->errand->route, "model")),
                        KV("input_rate", LIVE_INPUT_RATE), KV("output_rate", LIVE_OUTPUT_RATE)));
}

static void on_open(void *context)
{
    struct session *session = context;
    const struct errand *errand = session->errand;

    socket_send(session->socket,
                json_text(gemini_live_setup(errand->input, errand->route, session->handle)));
}

static void move_on(struct session *session);

static void on_message(void *context, const char *text)
{
    struct session *session = context;
    const json_t *message = json_read(text);
    const struct live_tokens before = session->meter.used;

    if (!json_is_object(message)) {
        session_end(session,
                    errand_failure(FAULT_PROTOCOL,
                                   "The provider sent a message that is not Gemini Live's."));
        return;
    }
    if (json_get(message, "setupComplete"))
        session->set_up = true;
    if (session->set_up && !session->greeted)
        greet(session);
    exchange_from_gemini(session, message);
    if (!session->ended && (session->meter.used.input != before.input ||
                            session->meter.used.output != before.output)) {
        session->resumes = 0;
        ask(session);
    }
    move_on(session);
}

static bool can_resume(const struct session *session)
{
    return session->handle && session->resumes < MOST_RESUMES;
}

/* A turn that was cut off is paid for as if the session had ended. */
static void prepare_to_resume(struct session *session)
{
    struct meter *meter = &session->meter;

    hang_up(session);
    session->going = false;
    session->resumes++;
    if (meter->turn != TURN_NONE) {
        struct live_tokens total = meter_total(meter);

        meter_report(meter, (struct live_tokens){total.input - meter->used.input,
                                                 total.output - meter->used.output});
        session->hushed = false;
        session_tell(session, OBJECT(KV("type", "turn_end")));
    }
}

static void on_close(void *context, const struct egress_outcome *outcome)
{
    struct session *session = context;

    if (can_resume(session) && (session->going || outcome->failure) && !outcome->blocked)
        prepare_to_resume(session);
    else
        session_end(session, gemini_live_trouble(session->errand->route, outcome));
}

static void connect_to_gemini(struct session *session)
{
    static const struct socket_events events = {on_open, on_message, on_close};
    const char *path;
    const json_t *route = gemini_live_route(session->errand->route, &path);
    struct error err;

    session->connected_at = clock_steady();
    session->socket = socket_open(route, path, worker_may_act, &events, session, &err);
    if (!session->socket)
        session_end(session, trouble_starting(&err));
}

/* Does whatever can now be done. */
static void move_on(struct session *session)
{
    if (session->ended)
        return;
    if (session->going && session->meter.turn == TURN_NONE && can_resume(session))
        prepare_to_resume(session);
    if (!session->socket && topic_watched(session->topic) && worker_may_act() &&
        meter_covers(&session->meter, 0))
        connect_to_gemini(session);
    pump(session);
}

static void on_tick(void *context)
{
    struct session *session = context;
    int64_t now = clock_steady();
    int64_t age = now - session->began_at;

    if (age > CLIENT_MS && !topic_watched(session->topic))
        end_for(session, "hung_up");
    else if (age > LIVE_MOST_MS)
        end_for(session, "time_limit");
    else if (now - session->spoken_to_at > IDLE_MS)
        end_for(session, "idle");
    else if (!session->greeted && session->crowded && age > SETUP_MS)
        session_end(session, errand_failure(FAULT_BUDGET, CROWDED));
    else if (session->socket && !session->set_up && now - session->connected_at > SETUP_MS)
        session_end(session, errand_failure(FAULT_UNREACHABLE,
                                            "The provider did not set the session up in time."));
    if (session->ended)
        return;
    invite_replies(session);
    if (session->asking)
        ask(session);
    move_on(session);
}

static void take_answer(struct errand *errand, const json_t *answer)
{
    struct session *session = errand->state;

    if (session->ended || json_int(answer, "step") != session->step)
        return;
    if (json_get(answer, "failure")) {
        session_end(session, json_deep_copy(json_get(answer, "failure")));
        return;
    }
    session->crowded = !json_bool(answer, "granted");
    session->rate_limited = json_bool(answer, "rate_limited");
    if (session->crowded)
        return;
    session->asking = false;
    session->meter.allowed = session->wanted;
    if (session->greeted)
        session_tell(session, json_merge(OBJECT(KV("type", "usage")), json_get(answer, "usage")));
    move_on(session);
}

void live_hear(const json_t *message)
{
    struct session *session = sessions;

    while (session && !text_is(session->topic, json_str(message, "topic")))
        session = session->next;
    if (!session || session->ended)
        return;
    if (json_bool(message, "gone"))
        end_for(session, "hung_up");
    else
        exchange_from_client(session, message);
}

static void begin(struct errand *errand)
{
    struct session *session = errand->state;
    const char *setup = json_text(gemini_live_setup(errand->input, errand->route, NULL));

    *session = (struct session){
        .errand = errand,
        .meter = {.context = (int64_t)strlen(setup)}, /* a token is at least a byte */
        .topic = arena_strdup(&errand->arena, strf(TOPIC_ERRAND "%s", errand->id)),
        .tick = timer_new(on_tick, session),
        .began_at = clock_steady(),
        .spoken_to_at = clock_steady(),
    };
    LL_PREPEND(sessions, session);
    timer_every(session->tick, TICK_MS);
    ask(session);
}

/* If a handler ended it, the relay has yet to learn that the last frame is ready. */
static void release(struct errand *errand)
{
    struct session *session = errand->state;
    SCOPE;

    LL_DELETE(sessions, session);
    session_publish(session, FRAME_STORED, "", 0);
    hang_up(session);
    timer_free(session->tick);
    while (session->queue)
        drop_first(session);
    exchange_free(session);
}

const struct errand_kind live_errand = {ERRAND_LIVE, sizeof(struct session), begin, release,
                                        take_answer};
