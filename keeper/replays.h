/* replays.h - answers the relays, which pull stored topics a page at a time.
 *
 * A topic's prefix picks a row of the table in replays.c. A relay asks when a client arrives, when
 * it is told that there is more, and every WATCH_RENEW_MS besides. So a page must follow from the
 * store and the cursor alone, and a page with nothing in it must be cheap.
 *
 * For a topic that a handler gave to reply_later, the pages are the whole HTTP response. */
#ifndef TP_REPLAYS_H
#define TP_REPLAYS_H

#include "keeper/keeper.h"

/* It starts with the relay's cursor and nothing else. Left like that, it keeps the client waiting.
 * Strings are in scope. */
struct replay_page {
    int64_t after;      /* the cursor: 0 at first. A page with bytes must raise it. */
    const char *bytes;  /* text, for the socket */
    const char *data;   /* bytes to follow it, in base64; on a WebSocket, a binary message */
    const char *filler; /* from now on, what the relay sends when the connection has been idle */
    bool more;          /* the relay should ask again at once */
    bool end;           /* the relay should close the connection */
};

/* Fills in a page, in a transaction that can only read. `name` is the topic without its prefix. */
typedef void replay_fn(struct db *db, const char *name, struct replay_page *page);

/* During a turn: the last client that waited for this reply has hung up. The news may be lost. */
typedef void deserted_fn(struct db *db, const char *name);

/* These make the page a whole response, and the last. */
void replay_json(struct replay_page *page, const json_t *body);
void replay_problem(struct replay_page *page, const struct error *err);
void replay_details(struct replay_page *page, const json_t *problem);
void replay_error(struct replay_page *page, enum error_kind kind, const char *media_type,
                  const json_t *body);

/* Has nginx send the request to a handler again, which finds this id in its `resumed`. */
void replay_resume(struct replay_page *page, const char *id);

/* The first page of an event stream, with its head, and the last. No text may be empty. */
void replay_open_events(struct replay_page *page, const char *events, const char *keep_alive);
void replay_close_events(struct replay_page *page, const char *events);

/* Has a topic's listeners ask again. During a turn is not too early: they are answered after it. */
void replays_notify(struct keeper *keeper, const char *topic);

/* After a turn: answers a "replay". */
void replays_answer(struct keeper *keeper, const json_t *message);

/* During a turn: takes a "deserted". */
void replays_deserted(struct keeper *keeper, const json_t *message);

#endif
