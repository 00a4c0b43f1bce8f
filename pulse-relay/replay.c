#include "pulse-relay/replay.h"

#include <stdio.h>
#include <stdlib.h>
#include <uthash.h>

#include "lib/encoding.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "pulse-relay/audience.h"

#define RELAY_ID_BYTES 8
#define FILL_AFTER_MS (5 * SECOND)

struct replay {
    int64_t id; /* never reused, so a late answer cannot reach another client */
    struct wire *wire;
    struct websocket *websocket; /* or NULL */
    char *topic;
    int64_t cursor;
    char *filler; /* or NULL */
    bool follows;
    bool ended;
    bool asked;  /* a request is outstanding */
    bool behind; /* there may be frames that no request so far will bring */
    UT_hash_handle hh;
};

static struct bus *keeper_bus;
static char relay_id[2 * RELAY_ID_BYTES + 1];
static struct replay *replays;
static int64_t last_id;

static void ask(struct replay *replay)
{
    if (replay->ended || !wire_has_room(replay->wire))
        return;

    /* A repeat settles nothing: the earlier request may be answered first, and void this one. */
    replay->behind = replay->behind && replay->asked;
    replay->asked = true;
    bus_send(keeper_bus, CHANNEL_KEEPER,
             OBJECT(KV("type", "replay"), KV("relay", relay_id), KV("client", replay->id),
                    KV("topic", replay->topic), KV("after", replay->cursor)));
}

void replay_resume(struct replay *replay)
{
    if (replay->behind && !replay->asked)
        ask(replay);
}

static void pass_on(struct replay *replay, enum frame_kind kind, const char *bytes, size_t len)
{
    if (!replay->websocket)
        wire_write(replay->wire, bytes, len);
    else if (len > 0)
        websocket_send(replay->websocket, &(struct frame){replay->topic, kind, bytes, len});
}

static void take_page(struct replay *replay, const json_t *page)
{
    const json_t *frames = json_get(page, "frames");
    size_t len = 0;
    const char *data = base64_decode(json_str(page, "data"), &len);

    replay->asked = false;
    replay->behind = replay->behind || json_bool(page, "more");
    replay->cursor = json_int(page, "after");
    pass_on(replay, FRAME_TEXT, json_string_value(frames), json_string_length(frames));
    if (data)
        pass_on(replay, FRAME_BINARY, data, len);
    if (json_str(page, "filler")) {
        free(replay->filler);
        replay->filler = xstrdup(json_str(page, "filler"));
    }
    replay->ended = replay->ended || json_bool(page, "end");
    if (replay->follows)
        return;
    if (replay->ended && replay->websocket)
        websocket_finish(replay->websocket);
    else if (replay->ended)
        wire_finish(replay->wire);
}

static void on_answer(UNUSED void *context, json_t *message)
{
    int64_t id = json_int(message, "client");
    struct replay *replay;

    HASH_FIND(hh, replays, &id, sizeof id, replay);
    if (!replay || !text_is(json_str(message, "type"), "replayed"))
        return;
    if (json_int(message, "from") == replay->cursor)
        take_page(replay, message);
    else if (json_int(message, "after") > replay->cursor)
        replay->behind = true; /* useless as a page, but it saw further than we have */
    replay_resume(replay);
}

void replays_start(struct bus *bus)
{
    SCOPE;

    keeper_bus = bus;
    (void)snprintf(relay_id, sizeof relay_id, "%s", secret_random_hex(RELAY_ID_BYTES));
    bus_listen(bus, strf(CHANNEL_RELAY, relay_id), on_answer);
}

void replays_renew(void)
{
    for (struct replay *replay = replays; replay; replay = replay->hh.next) {
        if (replay->filler && wire_idle_for(replay->wire, FILL_AFTER_MS))
            wire_puts(replay->wire, replay->filler);
        ask(replay);
    }
}

struct replay *replay_open(struct wire *wire, struct websocket *websocket, const char *topic,
                           int64_t after)
{
    struct replay *replay = xalloc(sizeof *replay);

    *replay = (struct replay){.id = ++last_id,
                              .wire = wire,
                              .websocket = websocket,
                              .topic = xstrdup(topic),
                              .cursor = after};
    HASH_ADD(hh, replays, id, sizeof replay->id, replay);
    ask(replay);
    return replay;
}

struct replay *replay_follow(struct replay *present, struct wire *wire, struct websocket *websocket,
                             const char *topic)
{
    if (present && text_is(present->topic, topic))
        return present;
    replay_free(present);

    struct replay *replay = replay_open(wire, websocket, topic, 0);
    replay->follows = true;
    return replay;
}

void replay_desert(const struct replay *replay)
{
    SCOPE;

    if (!replay->ended && !replay->follows && !audience_has(replay->topic))
        bus_send(keeper_bus, CHANNEL_KEEPER,
                 OBJECT(KV("type", "deserted"), KV("topic", replay->topic)));
}

void replay_free(struct replay *replay)
{
    if (!replay)
        return;
    HASH_DEL(replays, replay);
    free(replay->filler);
    free(replay->topic);
    free(replay);
}

void replay_notice(struct replay *replay, const char *topic)
{
    replay->behind = replay->behind || text_is(topic, replay->topic);
    replay_resume(replay);
}
