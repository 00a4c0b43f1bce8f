/* client.h - the REST API, as the commands call it.
 *
 * Calls block, and what they return is in scope. A failure's err is the problem's `detail` and
 * kind; ERR_UNAVAILABLE means that the engine is away, so trying again later may work. */
#ifndef TP_CLIENT_H
#define TP_CLIENT_H

#include "cli/command.h"
#include "lib/file.h"
#include "lib/lines.h"

/* The exit code of a command that the engine refused, or that could not reach it. */
#define EXIT_REFUSED 4

#define MOST_BODY (256 * MIB)
#define HEALTH_PATH "/v1/engine/health"

struct client {
    const char *url;
    const char *token;  /* NULL to send none */
    int64_t timeout_ms; /* for a whole call other than a stream; 0 for the usual */
    bool is_elsewhere;  /* it is not the data folder's engine */
    const char *host;   /* to connect to, in place of the URL's; or NULL */
};

/* Finds the engine by --url and --token, else through the data folder and the settings. The
 * data folder's token goes only to that folder's engine. */
MUST_USE bool client_find(const struct args *args, struct client *client, struct error *err);

/* The reply's JSON. On failure: NULL. A path is already percent-encoded. */
json_t *client_get(const struct client *client, const char *path, struct error *err);

/* As client_get. Calls that share a `key`, which may be NULL, take effect once. */
json_t *client_post(const struct client *client, const char *path, const json_t *body,
                    const char *key, struct error *err);

json_t *client_put(const struct client *client, const char *path, const json_t *body,
                   struct error *err);

MUST_USE bool client_delete(const struct client *client, const char *path, struct error *err);

/* The same, where the reply is JSON. On failure: NULL. */
json_t *client_remove(const struct client *client, const char *path, struct error *err);

/* The items of every page of a list. */
json_t *client_list(const struct client *client, const char *path, struct error *err);

/* Send and fetch a body that is not JSON. client_download returns NULL on failure. */
MUST_USE bool client_upload(const struct client *client, const char *path, const char *bytes,
                            size_t len, struct error *err);
char *client_download(const struct client *client, const char *path, size_t *len,
                      struct error *err);

/* Writes a reply of any size to a draft. A failure to write is ERR_TOO_LARGE. */
MUST_USE bool client_save(const struct client *client, const char *path, struct draft *draft,
                          struct error *err);

struct listener {
    lines_fn *on_event;            /* gets each event's data */
    bool (*wanted)(void *context); /* asked about once a second at least; false hangs up */
    void *context;
};

/* Reads server-sent events, those after `last_id` if it is not NULL. True if the stream opened and
 * then ended, for whatever reason. */
MUST_USE bool client_listen(const struct client *client, const char *path, const char *last_id,
                            const struct listener *listener, struct error *err);

#endif
