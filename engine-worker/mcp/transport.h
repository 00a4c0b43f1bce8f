/* transport.h - how a link's messages travel: stdio.c or http.c. */
#ifndef TP_MCP_TRANSPORT_H
#define TP_MCP_TRANSPORT_H

#include "lib/json.h"

/* The era without a handshake or sessions. */
#define MCP_CURRENT "2026-07-28"

struct link;

struct mcp_message {
    const json_t *body;
    int64_t tag;          /* for link_delivered and abandon; 0 if nobody waits */
    const char *protocol; /* NULL until it is known */
    const json_t *mirrored;
    bool lasting; /* its answer may take for ever */
};

/* None of these calls back before it returns. `close` is never called from a callback. */
struct transport {
    /* `server` outlives the channel. On failure: NULL. */
    void *(*open)(struct link *link, const json_t *server, struct error *err);
    void (*close)(void *channel, bool politely);
    bool (*send)(void *channel, const struct mcp_message *message); /* false: too much waits */

    /* These may be NULL. */
    void (*abandon)(void *channel, int64_t tag);
    void (*listen)(void *channel, const char *protocol); /* for messages that answer nothing */
    const char *(*last_words)(void *channel);            /* the end of its standard error */
};

extern const struct transport stdio_transport, http_transport;

/* What a transport tells its link. */

void link_receive(void *link, const char *bytes, size_t len);

/* The channel is of no more use. `why` follows the server's name in a sentence. */
void link_broken(struct link *link, const char *why);

/* How an HTTP exchange ended. Any answer in it has been received. */
struct delivery {
    int64_t tag;
    long status;
    const char *why; /* there was no answer, if there was none */
    bool sent, blocked, session_lost;
};

void link_delivered(struct link *link, const struct delivery *delivery);

#endif
