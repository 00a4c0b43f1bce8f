#include "keeper/speech.h"

#include <string.h>

#include "lib/encoding.h"
#include "lib/text.h"
#include "lib/topics.h"
#include "sql/store/recordings.h"
#include "sql/store/speech_bills.h"
#include "sql/store/speech_cache.h"

static bool may_have_holds = true;

void speech_step(struct db *db)
{
    static bool had_holds;
    bool has_holds = may_have_holds && speech_settle_lost(db);

    /* Once more after the last, in case the turn that settled it is not committed. */
    may_have_holds = has_holds || had_holds;
    had_holds = has_holds;
}

static bool is_forbidden(const json_t *route)
{
    return json_bool(route, "private") && !json_bool(route, "local");
}

static void hold(struct db *db, const json_t *errand, const json_t *route, int64_t piece,
                 int64_t units)
{
    if (!json_get(route, "provider"))
        return;
    speech_hold(db, errand, route, piece, units);
    may_have_holds = true;
}

/* Why so many units cannot be sent even after a wait, or NULL. */
static json_t *refusal(struct db *db, const json_t *input, const json_t *route, int64_t units)
{
    json_t *failure = speech_unaffordable(db, input, route, units);

    return failure || units == 0 ? failure : speech_spent_for_today(db, route);
}

/* Whether the errand is about to be leased. One that has been is asked about only for the audit
 * log, and grant() refuses what privacy forbids. */
static bool is_starting(struct db *db, const json_t *errand, const json_t *route)
{
    if (text_is(json_str(errand, "status"), "running"))
        return false;
    (void)speech_settle(db, json_str(errand, "id"), SPEECH_IN_FULL); /* of a try that was lost */
    return !json_get(route, "error") && !is_forbidden(route);
}

static void ended(struct db *db, const json_t *errand, const json_t *outcome)
{
    bool unsent =
        errand_failed_with(outcome, FAULT_PRIVACY) || errand_failed_with(outcome, FAULT_NO_KEY);

    (void)speech_settle(db, json_str(errand, "id"),
                        unsent || json_bool(outcome, "unbilled") ? 0 : SPEECH_IN_FULL);
}

static json_t *prepare_hearing(struct db *db, json_t *errand)
{
    const json_t *input = json_get(errand, "input");
    json_t *route = speech_route(db, hearing_engines, input);
    int64_t seconds = speech_seconds(input, json_int(input, "most_ms"));

    if (!is_starting(db, errand, route))
        return route;

    json_t *failure = refusal(db, input, route, seconds);
    if (failure || speech_must_wait(db, route))
        return failure;
    hold(db, errand, route, 0, seconds);
    return route;
}

static json_t *give_part(struct db *db, const json_t *errand, const json_t *question)
{
    return OBJECT(
        KV("data", recording_part(db, json_str(errand, "id"), json_int(question, "part"))));
}

static json_t *settle_hearing(struct db *db, const json_t *errand, json_t *outcome)
{
    const json_t *input = json_get(errand, "input");
    const json_t *route = speech_route(db, hearing_engines, input);
    int64_t measured = json_int(outcome, "ms");
    int64_t ms = measured ? measured : json_int(input, "ms");
    int64_t billed = measured ? measured : json_int(input, "most_ms") - RECORDING_SLACK_MS;
    micro_usd cost =
        speech_settle(db, json_str(errand, "id"),
                      json_get(route, "error") ? SPEECH_IN_FULL
                                               : speech_cost(route, speech_seconds(input, billed)));

    if (ms > MOST_RECORDING_MS + RECORDING_SLACK_MS)
        return speech_too_long(ms);
    if (text_blank(json_str(outcome, "text")))
        return speech_silent();
    return OBJECT(KV(
        "reply", OBJECT(KV("status", "success"), KV("text", text_trim(json_str(outcome, "text"))),
                        KV("engine", json_get(input, "engine")), KV("seconds", (double)ms / SECOND),
                        KV("cost_usd", money_to_usd(cost)))));
}

static json_t *prepare_speech(struct db *db, json_t *errand)
{
    const json_t *input = json_get(errand, "input");
    json_t *route = speech_route(db, speaking_engines, input);

    if (!is_starting(db, errand, route))
        return route;

    int64_t owed = speech_characters_owed(db, input);
    json_t *failure = refusal(db, input, route, owed);
    if (owed == 0)
        PUT(route, "stays_in", json_true());
    return failure ? failure : route;
}

static const json_t *sentence_at(const json_t *errand, int64_t index)
{
    return json_array_get(json_get(json_get(errand, "input"), "sentences"), (size_t)index);
}

static json_t *order(const json_t *errand, int64_t index)
{
    return OBJECT(KV("index", index), KV("text", json_get(sentence_at(errand, index), "text")));
}

/* Privacy, the budgets and the rate limits are asked afresh for each sentence. */
static json_t *next_order(struct db *db, const json_t *errand, int64_t index)
{
    const json_t *input = json_get(errand, "input");

    while (speech_cache_use(db, json_str(sentence_at(errand, index), "key")))
        index++;
    if (!sentence_at(errand, index))
        return OBJECT(KV("done", json_true()));

    json_t *route = speech_route(db, speaking_engines, input);
    int64_t characters = speech_characters(json_str(sentence_at(errand, index), "text"));
    json_t *failure =
        json_get(route, "error") ? route
        : is_forbidden(route)
            ? speech_obstacle(db, speech_engine_in(speaking_engines, json_str(input, "engine")),
                              json_str(input, "cluster_id"))
            : refusal(db, input, route, characters);
    if (failure)
        return OBJECT(KV("failure", failure));
    if (speech_must_wait(db, route))
        return OBJECT(KV("wait", json_true()), KV("index", index - 1));
    hold(db, errand, route, index, characters);
    return order(errand, index);
}

static json_t *take_sentence(struct db *db, const json_t *errand, const json_t *question)
{
    const json_t *held = speech_held_piece(db, json_str(errand, "id"));
    int64_t index = json_get(question, "index") ? json_int(question, "index") : -1;
    size_t len = 0;

    /* The answer to this question was lost. */
    if (held && json_integer_value(held) > index)
        return order(errand, json_integer_value(held));

    const char *audio = base64_decode(json_str(question, "audio"), &len);
    if (audio && len && sentence_at(errand, index))
        speech_cache_put(db, json_str(sentence_at(errand, index), "key"),
                         json_int(question, "rate"), audio, len, SPEECH_CACHE_BYTES);
    (void)speech_settle(db, json_str(errand, "id"), SPEECH_IN_FULL);
    return next_order(db, errand, index + 1);
}

static void tell_listeners(struct keeper *keeper, const json_t *errand, int64_t step)
{
    const json_t *input = json_get(errand, "input");
    const char *topic = strf(TOPIC_ERRAND "%s", json_str(errand, "id"));

    if (text_is(json_str(input, "to"), SPEAK_TO_EVENTS))
        topic_publish(keeper->bus, strf(TOPIC_ASKER "%s", json_str(input, "owner")),
                      step == 1 ? FRAME_FOLLOW : FRAME_STORED, topic, strlen(topic));
    else
        replays_notify(keeper, topic);
}

const struct errand_rules transcribe_rules = {
    .kind = ERRAND_TRANSCRIBE,
    .purpose = PURPOSE_HEARING,
    .most_tries = 2,
    .most_at_once = 2,
    .most_ms = 15 * MINUTE,
    .keep_ms = MINUTE,
    .prepare = prepare_hearing,
    .answer = give_part,
    .settle = settle_hearing,
    .ended = ended,
    .replay = transcript_replay,
};

const struct errand_rules speak_rules = {
    .kind = ERRAND_SPEAK,
    .purpose = PURPOSE_SPEAKING,
    .most_tries = 3,
    .most_at_once = 4,
    .most_ms = 15 * MINUTE,
    .keep_ms = 10 * MINUTE,
    .prepare = prepare_speech,
    .step = tell_listeners,
    .answer = take_sentence,
    .ended = ended,
    .replay_stored = speech_replay,
};
