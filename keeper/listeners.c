#include "keeper/listeners.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "lib/text.h"
#include "lib/topics.h"
#include "sql/acting.h"
#include "sql/store/credentials.h"

struct listener {
    char *pass;
    char *reach; /* as in sql/acting.h; NULL too until its pass has been checked */
    struct swarm drawn;
    struct listener *next;
};

static struct listener *listeners;

static const char *topic_of(const char *prefix, const struct listener *listener)
{
    return strf("%s%s", prefix, listener->pass);
}

static bool hears(const char *prefix, const struct listener *listener)
{
    return listener->reach && topic_watched(topic_of(prefix, listener));
}

static void listener_free(struct listener *listener)
{
    swarm_free(&listener->drawn);
    free(listener->pass);
    free(listener->reach);
    free(listener);
}

/* Returns whether to keep it. A store that cannot be read revokes nothing. */
static bool check(struct keeper *keeper, struct listener *listener)
{
    struct error err;

    if (!topic_watched(topic_of(TOPIC_PASS, listener)))
        return false;

    const json_t *credential = pass_check(keeper->db, listener->pass);
    if (!db_check(keeper->db, &err))
        return true;
    if (!credential)
        topic_publish(keeper->bus, topic_of(TOPIC_PASS, listener), FRAME_CLOSE, "", 0);
    else if (!listener->reach && json_get(credential, "clusters"))
        listener->reach = xstrdup(json_text(json_get(credential, "clusters")));
    return credential != NULL;
}

static void check_all(struct keeper *keeper)
{
    for (struct listener **at = &listeners; *at;) {
        struct listener *listener = *at;

        if (check(keeper, listener)) {
            at = &listener->next;
        } else {
            *at = listener->next;
            listener_free(listener);
        }
    }
}

static void add(const char *pass)
{
    struct listener *listener;

    LL_FOREACH (listeners, listener)
        if (text_is(listener->pass, pass))
            return;
    listener = xalloc(sizeof *listener);
    listener->pass = xstrdup(pass);
    LL_PREPEND(listeners, listener);
}

void listeners_note(struct keeper *keeper, const json_t *watch)
{
    EACH (topic, json_get(watch, "topics"))
        if (text_starts(json_string_value(topic), TOPIC_PASS))
            add(json_string_value(topic) + strlen(TOPIC_PASS));
    check_all(keeper);
}

static void send_event(struct keeper *keeper, bool to_all, const char *cluster_id, const char *type,
                       const json_t *members)
{
    const struct listener *listener;
    const char *text = NULL;

    LL_FOREACH (listeners, listener) {
        if (!hears(TOPIC_OWN_EVENTS, listener) ||
            !(to_all || (cluster_id && json_holds(json_read(listener->reach), cluster_id))))
            continue;
        if (!text)
            text = json_text(json_merge(OBJECT(KV("type", type)), members));
        topic_publish(keeper->bus, topic_of(TOPIC_OWN_EVENTS, listener), FRAME_TEXT, text,
                      strlen(text));
    }
}

void listeners_tell(struct keeper *keeper, const char *cluster_id, const char *type,
                    const json_t *members)
{
    send_event(keeper, false, cluster_id, type, members);
}

void listeners_tell_all(struct keeper *keeper, const char *type, const json_t *members)
{
    send_event(keeper, true, NULL, type, members);
}

/* Of a change to no one cluster, they learn only that they should look again. */
static void pass_on(struct keeper *keeper, const json_t *message)
{
    const char *cluster_id = json_str(message, "cluster_id");

    EACH (event, json_get(message, "events")) {
        const char *type = json_str(event, "type");

        if (cluster_id)
            listeners_tell(keeper, cluster_id, type, event);
        else if (text_is(type, "engine:shutdown"))
            listeners_tell_all(keeper, type, event);
        else if (text_is(type, "engine:changed"))
            listeners_tell_all(keeper, type, OBJECT(KV("method", ""), KV("path", "")));
    }
}

void listeners_follow_up(struct keeper *keeper, const json_t *messages)
{
    bool checked = false;

    EACH (message, listeners ? messages : NULL) {
        const char *type = json_str(message, "type");

        if (!checked && (text_is(type, "nudge") || text_is(type, "announce"))) {
            check_all(keeper);
            checked = true;
        }
        if (text_is(type, "announce"))
            pass_on(keeper, message);
    }
}

static bool any_hears(const char *prefix)
{
    const struct listener *listener;

    LL_FOREACH (listeners, listener)
        if (hears(prefix, listener))
            return true;
    return false;
}

bool listeners_want_events(void)
{
    return topic_watched(TOPIC_EVENTS) || any_hears(TOPIC_OWN_EVENTS);
}

bool listeners_want_pulse(void)
{
    return topic_watched(TOPIC_PULSE) || any_hears(TOPIC_OWN_PULSE);
}

void listeners_pulse(struct keeper *keeper, pulse_fn *fn)
{
    struct listener *listener;

    LL_FOREACH (listeners, listener) {
        if (!hears(TOPIC_OWN_PULSE, listener))
            continue;

        struct acting before = db_act(keeper->db, (struct acting){.reach = listener->reach});
        fn(keeper, topic_of(TOPIC_OWN_PULSE, listener), &listener->drawn);
        (void)db_act(keeper->db, before);
    }
}

void listeners_free(void)
{
    while (listeners) {
        struct listener *listener = listeners;

        listeners = listener->next;
        listener_free(listener);
    }
}
