/* mesh_letters.c - seals a request to another node, and opens its answer.
 *
 * A request is {deed, arguments, at, nonce, errand}. Its answer is {errand, reply} or {errand,
 * status, error}: naming the errand keeps an old answer from passing for a new one. */
#include <inttypes.h>

#include "keeper/mesh.h"
#include "lib/address.h"
#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/mesh.h"

#define MOST_QUOTED_BYTES 600

json_t *mesh_post(struct db *db, json_t *errand, const char *address, const char *key,
                  const char *deed, const json_t *arguments, const json_t *memo)
{
    struct error err;
    json_t *input = json_get(errand, "input");
    json_t *envelope = json_object();

    if (!mesh_is_enabled(db))
        return errand_failure(FAULT_CANCELLED, MESH_OFF);

    const struct mesh_self *self = mesh_self_load(false, &err);
    if (!self)
        return errand_failure(FAULT_UNAVAILABLE, err.detail);
    if (key) {
        const char *box = mesh_seal(
            self, key, LETTER_REQUEST,
            OBJECT(KV("deed", deed), KV("arguments", arguments), KV("at", clock_now()),
                   KV("nonce", secret_random_hex(16)), KV("errand", json_get(errand, "id"))));

        if (!box)
            return errand_failure(FAULT_INVALID, "That node's key is not a valid one.");
        envelope = OBJECT(KV("from", self->key), KV("box", box));
    }
    PUT(input, "target", key ? MESH_INBOX_PATH : MESH_HELLO_PATH);
    PUT(input, "envelope", envelope);
    PUT(input, "memo", json_merge(OBJECT(KV("address", address)), memo));
    return OBJECT(KV("provider", "node"), KV("base_url", address),
                  KV("local", address_looks_local(address)));
}

/* Its 401 must not read as this engine's own, nor its 500. */
static json_t *refusal(const char *address, int64_t status, const char *detail)
{
    int64_t ours = status == 401 ? 403 : status >= 400 && status < 500 ? status : 503;

    return OBJECT(KV("error", strf("The node at %s answered: %s", address,
                                   text_clip(detail, MOST_QUOTED_BYTES))),
                  KV("code", "NODE-REFUSED"), KV("status", ours));
}

static json_t *nonsense(const char *address, const char *what)
{
    return OBJECT(KV("error", strf("What answered at %s is not the node that was meant, or is of "
                                   "another version: %s",
                                   address, what)),
                  KV("code", "NODE-PROTOCOL"), KV("status", 503));
}

json_t *mesh_answer(const json_t *errand, const json_t *outcome, const char *key,
                    const struct field *fields)
{
    struct error err;
    const char *address = json_str(json_get(outcome, "memo"), "address");
    const json_t *reply = json_get(outcome, "body");
    int64_t status = json_int(outcome, "status");

    if (status != 200 && json_str(reply, "detail"))
        return json_merge(refusal(address, status, json_str(reply, "detail")),
                          OBJECT(KV("refused", json_boolean(status == 401))));
    if (status != 200)
        return nonsense(address, strf("it gave HTTP %" PRId64 ".", status));
    if (key) {
        const struct mesh_self *self = mesh_self_load(false, &err);
        const json_t *answer =
            self ? mesh_open(self, key, LETTER_ANSWER, json_str(reply, "box")) : NULL;

        if (!text_is(json_str(answer, "errand"), json_str(errand, "id")))
            return nonsense(address, "its answer is not sealed for this request.");
        if (json_str(answer, "error"))
            return refusal(address, json_int(answer, "status"), json_str(answer, "error"));
        reply = json_get(answer, "reply");
    }

    json_t *checked =
        fields_check(fields, reply ? reply : json_null(), FIELDS_IGNORE_UNKNOWN, &err);
    return checked ? OBJECT(KV("reply", checked)) : nonsense(address, err.detail);
}
