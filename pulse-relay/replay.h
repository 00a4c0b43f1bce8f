/* replay.h - pulls a stored topic from the keeper to a wire, a page at a time.
 *
 * The cursor moves only with an answer that starts at it, so requests may be lost or repeated and
 * the client still gets each frame once, in order. Nothing is asked for while the wire is backed
 * up: the backlog of a slow reader stays in the store. */
#ifndef TP_REPLAY_H
#define TP_REPLAY_H

#include "lib/bus.h"
#include "pulse-relay/websocket.h"

struct replay;

/* Listens for the keeper's answers. Call it once, before the loop runs. Borrows the bus. */
void replays_start(struct bus *bus);

/* Asks again for every replay, since any request, answer or notice may have been lost. Sends
 * an idle wire its filler, if the keeper has given one. */
void replays_renew(void);

/* Borrows the wire until replay_free, which accepts NULL. Finishes it when the topic ends. With
 * a websocket, likewise borrowed, each page is a text message, a binary one, or both. */
struct replay *replay_open(struct wire *wire, struct websocket *websocket, const char *topic,
                           int64_t after);
void replay_free(struct replay *replay);

/* Replays a topic on a socket that is there for something else, so the topic neither ends it nor is
 * deserted by it. Frees `present`, which may be NULL, unless that is of this topic and is returned.
 */
struct replay *replay_follow(struct replay *present, struct wire *wire, struct websocket *websocket,
                             const char *topic);

/* Its client has left its seats. Tells the keeper, if that leaves the topic unfinished and unheard.
 */
void replay_desert(const struct replay *replay);

/* The keeper has stored more of a topic, which may not be this replay's. */
void replay_notice(struct replay *replay, const char *topic);

/* The wire has room again. */
void replay_resume(struct replay *replay);

#endif
