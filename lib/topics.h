/* topics.h - streams of frames that the relay copies to sockets.
 *
 * A topic is the Redis channel TOPIC_PREFIX + its name. Each publication is one frame: a byte from
 * enum frame_kind, then what the socket is to get. Relays keep saying which topics have listeners,
 * so an engine that nobody watches builds no events. */
#ifndef TP_TOPICS_H
#define TP_TOPICS_H

#include "lib/bus.h"
#include "lib/clock.h"

#define TOPIC_PREFIX "tadpole:topic:"
#define TOPIC_EVENTS "events"
#define TOPIC_PULSE "pulse"
#define TOPIC_MISSION "mission."
#define TOPIC_COMPLETION "completion." /* and the id of a gateway call's mission */
#define TOPIC_TRIAL "trial."           /* and the id of a mission that tries a tool */

/* Each is followed by a pass; see the keeper's listeners.h. */
#define TOPIC_PASS "pass."
#define TOPIC_OWN_EVENTS "events."
#define TOPIC_OWN_PULSE "pulse."

/* A relay repeats its topics this often; they are forgotten after three silences. */
#define WATCH_RENEW_MS (2 * SECOND)

enum frame_kind {
    FRAME_TEXT = 't',
    FRAME_BINARY = 'b',
    FRAME_STORED = 's', /* the keeper has more to replay: of this topic, or of the one named */
    FRAME_FOLLOW = 'f', /* a stored topic, which a WebSocket is to replay among its other frames */
    FRAME_CLOSE = 'c',  /* empty: whoever hears it is hung up on */
    FRAME_REPLY_TO = 'r', /* the id of the worker that is to get a two-way client's messages */
};

/* Takes in a "watch" message. The record of who listens is the process's own. */
void topics_note(const json_t *watch);
bool topic_watched(const char *topic);
bool topics_any_watched(void);
void topics_free(void);

void topic_publish(struct bus *bus, const char *topic, enum frame_kind kind, const void *bytes,
                   size_t len);

#endif
