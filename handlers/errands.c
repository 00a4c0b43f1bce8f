#include "handlers/errands.h"

#include "fcgi/bus.h"
#include "fcgi/reply.h"
#include "lib/messages.h"
#include "lib/text.h"
#include "sql/store/errands.h"

const char *errand_send(struct request *req, const char *kind, json_t *input, const json_t *secrets)
{
    if (json_int(bus_link_get(req->bus, KEY_STATUS), "workers") == 0) {
        fail(&req->err, ERR_UNAVAILABLE, NO_WORKER);
        return NULL;
    }
    PUT(input, "path", req->path);
    return errand_add(req->db, kind, input, secrets, &req->err);
}

bool errand_await(struct request *req, const char *kind, json_t *input, const json_t *secrets)
{
    /* Nobody would hear the outcome. */
    if (text_is(req->method, "HEAD"))
        return true;
    PUT(input, "awaited", json_true());

    const char *id = errand_send(req, kind, input, secrets);
    return id && reply_later(req, strf(TOPIC_ERRAND "%s", id));
}
