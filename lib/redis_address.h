/* redis_address.h - where Redis is and how to sign in: REDIS_URL, else the data folder's socket.
 *
 *   redis://[user]:password@host[:port]      unix://[[user]:password@]/path
 *
 * Whoever can publish there can speak to the keeper, so TCP always needs a password. */
#ifndef TP_REDIS_ADDRESS_H
#define TP_REDIS_ADDRESS_H

#include "lib/error.h"

/* Holds no pointers, so it may be kept for good and shared between threads. */
struct redis_address {
    bool own;         /* the data folder's */
    char socket[108]; /* empty for TCP */
    char host[256];
    int port;
    char user[128];     /* "default" unless given */
    char password[512]; /* empty if there is none */
    char shown[280];    /* for messages: without the password */
};

/* A NULL url means the data folder's socket. err never quotes the url. */
MUST_USE bool redis_address_parse(const char *url, struct redis_address *address,
                                  struct error *err);

/* From the settings, which must have been checked. Safe from any thread that has a scope. */
const struct redis_address *redis_address(void);

#endif
