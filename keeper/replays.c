#include "keeper/replays.h"

#include <string.h>

#include "keeper/callers.h"
#include "keeper/completions.h"
#include "keeper/errands.h"
#include "keeper/events.h"
#include "keeper/lookups.h"
#include "keeper/trials.h"
#include "lib/errands.h"
#include "lib/problem.h"
#include "lib/text.h"
#include "lib/topics.h"
#include "sql/store/lookups.h"

static const struct source {
    const char *prefix;
    replay_fn *replay;
    deserted_fn *deserted; /* optional */
} sources[] = {
    {TOPIC_MISSION, events_replay},
    {TOPIC_COMPLETION, completion_replay, caller_left},
    {TOPIC_TRIAL, trial_replay},
    {TOPIC_LOOKUP, lookups_replay},
    {TOPIC_ERRAND, errands_replay, errands_deserted},
};

static const struct source *source_of(const char *topic)
{
    for (size_t i = 0; i < COUNT(sources); i++)
        if (text_starts(topic, sources[i].prefix))
            return &sources[i];
    return NULL;
}

static void respond(struct replay_page *page, const char *status, const char *media_type,
                    const json_t *body)
{
    const char *text = json_text(body);

    page->bytes = strf("HTTP/1.1 %s\r\n"
                       "Content-Type: %s\r\n"
                       "Content-Length: %zu\r\n"
                       "Connection: close\r\n\r\n%s",
                       status, media_type, strlen(text), text);
    page->after++;
    page->end = true;
}

void replay_json(struct replay_page *page, const json_t *body)
{
    respond(page, "200 OK", "application/json", body);
}

void replay_resume(struct replay_page *page, const char *id)
{
    page->bytes = strf("HTTP/1.1 200 OK\r\n"
                       "X-Accel-Redirect: @resume\r\n"
                       "X-Tadpole-Resumed: %s\r\n"
                       "Content-Length: 0\r\n"
                       "Connection: close\r\n\r\n",
                       id);
    page->after++;
    page->end = true;
}

void replay_error(struct replay_page *page, enum error_kind kind, const char *media_type,
                  const json_t *body)
{
    respond(page, strf("%d %s", error_status(kind), problem_title(kind)), media_type, body);
}

void replay_details(struct replay_page *page, const json_t *problem)
{
    respond(page, strf("%d %s", (int)json_int(problem, "status"), json_str(problem, "title")),
            PROBLEM_MEDIA_TYPE, problem);
}

void replay_problem(struct replay_page *page, const struct error *err)
{
    replay_details(page, problem_details(err, NULL));
}

static const char *http_chunk(const char *text)
{
    return strf("%zx\r\n%s\r\n", strlen(text), text);
}

/* In chunks, so that a relay's death is not taken for the end of the stream. */
void replay_open_events(struct replay_page *page, const char *events, const char *keep_alive)
{
    page->bytes = strf("HTTP/1.1 200 OK\r\n"
                       "Content-Type: text/event-stream\r\n"
                       "Transfer-Encoding: chunked\r\n"
                       "Connection: close\r\n\r\n%s",
                       http_chunk(events));
    page->filler = http_chunk(keep_alive);
    page->after++;
}

void replay_close_events(struct replay_page *page, const char *events)
{
    page->bytes = strf("%s%s", http_chunk(events), http_chunk(""));
    page->after++;
    page->end = true;
}

void replays_notify(struct keeper *keeper, const char *topic)
{
    if (topic_watched(topic))
        topic_publish(keeper->bus, topic, FRAME_STORED, "", 0);
}

void replays_answer(struct keeper *keeper, const json_t *message)
{
    const char *topic = json_str(message, "topic");
    const struct source *source = source_of(topic);
    struct replay_page page = {.after = json_int(message, "after")};
    struct error err;
    SCOPE;

    if (!source || !json_str(message, "relay"))
        return;
    db_begin_read(keeper->db);
    source->replay(keeper->db, topic + strlen(source->prefix), &page);
    if (db_commit(keeper->db, &err))
        bus_send(keeper->bus, strf(CHANNEL_RELAY, json_str(message, "relay")),
                 OBJECT(KV("type", "replayed"), KV("client", json_get(message, "client")),
                        KV("from", json_int(message, "after")), KV("frames", page.bytes),
                        KV("data", page.data), KV("filler", page.filler), KV("after", page.after),
                        KV("more", page.more), KV("end", page.end)));
}

void replays_deserted(struct keeper *keeper, const json_t *message)
{
    const char *topic = json_str(message, "topic");
    const struct source *source = source_of(topic);

    if (source && source->deserted)
        source->deserted(keeper->db, topic + strlen(source->prefix));
}
