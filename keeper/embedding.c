#include "keeper/embedding.h"

#include <string.h>

#include "lib/errands.h"
#include "lib/text.h"
#include "sql/store/embedder.h"
#include "sql/store/privacy.h"

/* What a tokeniser may add round a text. Within it, a token is at least a byte. */
#define TEXT_FRAMING 8

static const json_t *gate_for(const struct embedding *embedding, const json_t *route)
{
    static const char *const limits[] = {"rpm", "tpm", "rpd", "tpd"};
    json_t *gate = json_deep_copy(json_array_get(json_get(route, "gates"), 0));

    if (!gate || !embedding->in_background)
        return gate;
    for (size_t i = 0; i < COUNT(limits); i++)
        PUT(gate, limits[i], json_int(gate, limits[i]) - json_int(gate, limits[i]) / 4);
    PUT(gate, "label", strf("indexing's share of %s", json_str(gate, "label")));
    return gate;
}

static struct embedding_bill bill_for(const struct embedding *embedding, const json_t *route)
{
    struct embedding_bill bill = {embedding->run, embedding->passage, json_get(route, "price"),
                                  .gate = gate_for(embedding, route),
                                  .cloud_from =
                                      json_bool(route, "local") ? NULL : embedding->cluster};

    EACH (text, embedding->texts)
        bill.tokens += (int64_t)json_string_length(text) + TEXT_FRAMING;
    return bill;
}

json_t *embedding_route(struct db *db, const struct embedding *embedding, struct error *err)
{
    json_t *route = embedder_route(db, embedder_get(db), err);
    bool private = embedding->private || privacy_applies(db, embedding->cluster);

    if (!route)
        return NULL;
    PUT(route, "private", private);
    if (private && !json_bool(route, "local")) {
        fail(err, ERR_FORBIDDEN, "%s, and the embedder runs in the cloud.",
             privacy_applies(db, NULL) ? "Privacy mode is on" : "This cluster is private");
        return NULL;
    }
    struct embedding_bill bill = bill_for(embedding, route);
    return embedding_fits(db, &bill, err) ? route : NULL;
}

json_t *embedding_prepare(struct db *db, json_t *errand, const struct embedding *embedding)
{
    struct error err;

    /* One that has been leased is asked about only for the audit log. */
    if (text_is(json_str(errand, "status"), "running"))
        return embedder_route(db, embedder_get(db), &err);
    embedding_settle(db, json_str(errand, "id"), NULL); /* of a try that was lost */

    json_t *route = embedding_route(db, embedding, &err);
    if (!route)
        return errand_failure(FAULT_CANCELLED, err.detail);

    struct embedding_bill bill = bill_for(embedding, route);
    if (embedding_is_crowded(db, bill.gate))
        return NULL;
    embedding_hold(db, json_str(errand, "id"), &bill);
    PUT(json_get(errand, "input"), "texts", embedding->texts);
    return route;
}

bool embedding_ended(struct db *db, const json_t *errand, const json_t *outcome)
{
    bool blocked = errand_failed_with(outcome, FAULT_PRIVACY);
    bool unsent = blocked || errand_failed_with(outcome, FAULT_NO_KEY);

    embedding_settle(db, json_str(errand, "id"), unsent ? JSON(0) : json_get(outcome, "tokens"));
    turn_soon();
    return json_get(outcome, "error") && !blocked && !errand_failed_with(outcome, FAULT_CANCELLED);
}
