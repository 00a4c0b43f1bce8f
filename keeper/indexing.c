/* An errand's input is {space, passages}, with no passages for a trial. */
#include "keeper/indexing.h"

#include <math.h>

#include "keeper/embedding.h"
#include "lib/clock.h"
#include "lib/embeddings.h"
#include "lib/text.h"
#include "lib/vectors.h"
#include "sql/store/embedder.h"
#include "sql/store/errands.h"
#include "sql/store/passages.h"
#include "sql/store/privacy.h"
#include "sql/store/rates.h"

#define MOST_TEXTS 32
#define MOST_BATCH_BYTES (32 * KIB)
#define MOST_TEXT_BYTES 8000 /* OpenAI takes 8,192 tokens */
#define MOST_PASSED_OVER 200
#define LOOK_EVERY_MS 500 /* for budgets, keys and privacy, whose changes nobody tells of */
#define KEEP_PRIVATE_MS (5 * MINUTE)

static const char *const unrelated[] = {
    "The ferry to the island leaves at noon, unless the wind is too strong.",
    "Write a summary of last quarter's invoices for the board.",
    "A compiler reports a type error before the program runs.",
    "Knead the dough for ten minutes, then let it rise overnight.",
};

/* A restart loses nothing by forgetting these. */
static struct {
    int64_t newest, space, looked_at; /* as of the last look for work */
    int64_t most;                     /* texts in a batch, while looking for a bad one; else 0 */
    int64_t suspect;                  /* the passage that was refused alone */
    bool cleared;                     /* a trial has passed since */
    int64_t leaked_at;                /* when a local embedder turned out to be outside after all */
} indexing;

static struct embedding embedding_of(const json_t *passages)
{
    const json_t *first = json_array_get(passages, 0);
    json_t *texts = json_array();

    EACH (passage, passages)
        PUSH(texts, text_clip(json_str(passage, "text"), MOST_TEXT_BYTES));
    for (size_t i = 0; !first && i < COUNT(unrelated); i++)
        PUSH(texts, unrelated[i]);
    return (struct embedding){texts, json_str(first, "origin"), json_bool(first, "private"),
                              .passage = first, .in_background = true};
}

static bool send(struct db *db, const json_t *passages, struct error *err)
{
    struct embedding embedding = embedding_of(passages);
    json_t *ids = json_array();

    EACH (passage, passages)
        PUSH(ids, json_get(passage, "id"));
    return embedding_route(db, &embedding, err) &&
           errand_add(db, ERRAND_EMBED, OBJECT(KV("space", indexing.space), KV("passages", ids)),
                      NULL, err);
}

/* Small enough that several fit a limit on tokens. */
static size_t batch_bytes(const json_t *route)
{
    int64_t largest = rates_largest_call(json_get(route, "gates"));

    return largest ? (size_t)min64(largest / 4, MOST_BATCH_BYTES) : MOST_BATCH_BYTES;
}

/* Returns why something must wait, or NULL. A scope that cannot pay holds up no other. */
static const char *send_next(struct db *db, const json_t *embedder)
{
    bool leaks = indexing.leaked_at && clock_steady() - indexing.leaked_at < KEEP_PRIVATE_MS;
    const char *why = leaks ? "Private text is not embedded, since the embedder turned out to "
                              "run outside your network."
                            : NULL;
    json_t *passed_over = json_array();
    struct error err;
    const json_t *route = embedder_route(db, embedder, &err);

    if (!route || (leaks && privacy_applies(db, NULL)))
        return route ? why : NULL;
    if (!json_int(embedder, "dimensions") || json_get(embedder, "error") ||
        (indexing.suspect && !indexing.cleared))
        return send(db, NULL, &err) ? NULL : strf("%s", err.detail);
    while (json_array_size(passed_over) < MOST_PASSED_OVER) {
        const json_t *batch =
            passages_to_embed(db, indexing.space, json_bool(route, "local") && !leaks, passed_over,
                              indexing.most ? indexing.most : MOST_TEXTS, batch_bytes(route));

        if (json_array_size(batch) == 0 || send(db, batch, &err))
            break;
        why = strf("%s", err.detail);
        if (err.kind == ERR_FORBIDDEN || err.kind == ERR_RATE_LIMIT)
            break;
        PUSH(passed_over, json_get(json_array_get(batch, 0), "scope_id"));
    }
    return why;
}

void indexing_step(struct db *db, const json_t *pulse)
{
    if (json_int(pulse, "holds"))
        embeddings_settle_lost(db);
    if (json_int(pulse, "sweep") && passages_sweep(db))
        turn_soon();
    if (json_int(pulse, "space") != indexing.space)
        indexing = (typeof(indexing)){.space = json_int(pulse, "space")};
    if (!indexing.space || (json_int(pulse, "newest") == indexing.newest && indexing.looked_at &&
                            clock_steady() - indexing.looked_at < LOOK_EVERY_MS))
        return;
    indexing.newest = json_int(pulse, "newest");
    indexing.looked_at = clock_steady();

    const json_t *embedder = embedder_get(db);
    if (json_int(embedder, "retry_at") <= clock_now() &&
        errands_count_unfinished(db, ERRAND_EMBED) == 0)
        embedder_note_held_back(db, send_next(db, embedder));
}

static bool is_current(struct db *db, const json_t *input)
{
    return json_int(input, "space") == json_int(embedder_get(db), "space");
}

static json_t *prepare(struct db *db, json_t *errand)
{
    const json_t *input = json_get(errand, "input");
    json_t *passages = json_array();
    bool changed = !is_current(db, input);

    EACH (id, json_get(input, "passages")) {
        const json_t *passage = passage_get(db, json_integer_value(id));

        changed = changed || !passage;
        PUSH(passages, passage);
    }
    if (changed)
        return errand_failure(FAULT_CANCELLED, "Memory changed before it began.");

    struct embedding embedding = embedding_of(passages);
    return embedding_prepare(db, errand, &embedding);
}

static bool take_trial(struct db *db, const json_t *packed)
{
    const float *vectors[COUNT(unrelated)];
    size_t dimensions[COUNT(unrelated)];
    size_t pairs = 0;
    double sum = 0;

    for (size_t i = 0; i < COUNT(unrelated); i++) {
        vectors[i] = embedding_unpack(json_string_value(json_array_get(packed, i)), &dimensions[i]);
        if (!vectors[i] || dimensions[i] != dimensions[0])
            return false;
        for (size_t j = 0; j < i; j++, pairs++)
            sum += vector_dot(vectors[i], vectors[j], dimensions[0]);
    }
    int64_t before = json_int(embedder_get(db), "dimensions");
    if (before && before != (int64_t)dimensions[0])
        embedder_start_over(db); /* another model now answers to that name */
    embedder_note_trial(db, (int64_t)dimensions[0], llround(1000 * sum / (double)pairs));
    indexing.cleared = true;
    return true;
}

static void take_batch(struct db *db, const json_t *input, const json_t *packed)
{
    int64_t space = json_int(input, "space");
    size_t expected = (size_t)json_int(embedder_get(db), "dimensions");

    EACH (item, json_get(input, "passages")) {
        int64_t id = json_integer_value(item);
        size_t dimensions = 0;
        const float *vector =
            embedding_unpack(json_string_value(json_array_get(packed, item_index)), &dimensions);

        if (dimensions == expected)
            passage_set_vector(db, id, space, vector, dimensions);
        else if (!vector || (id == indexing.suspect && indexing.cleared))
            embedder_skip(db, id, space, "The embedder gave no usable vector.");
        else {
            indexing.suspect = id;
            indexing.cleared = false;
            return;
        }
    }
    indexing.suspect = 0;
    indexing.most += indexing.most > 0;
    indexing.most = indexing.most < MOST_TEXTS ? indexing.most : 0;
}

static json_t *settle(struct db *db, const json_t *errand, json_t *outcome)
{
    const json_t *input = json_get(errand, "input");
    json_t *kept = OBJECT(KV("tokens", json_get(outcome, "tokens")));

    if (!is_current(db, input))
        return kept;
    if (json_array_size(json_get(input, "passages")))
        take_batch(db, input, json_get(outcome, "vectors"));
    else if (!take_trial(db, json_get(outcome, "vectors")))
        return json_merge(kept,
                          errand_failure(FAULT_PROTOCOL, "The embedder's reply has no usable "
                                                         "vectors. Is it an embedding model?"));
    embedder_note_success(db);
    return kept;
}

static void narrow_down(struct db *db, const json_t *input, const char *error)
{
    const json_t *ids = json_get(input, "passages");
    int64_t first = json_integer_value(json_array_get(ids, 0));

    indexing.most = (int64_t)(json_array_size(ids) + 1) / 2;
    if (json_array_size(ids) > 1)
        return;
    if (first == indexing.suspect && indexing.cleared) {
        embedder_skip(db, first, json_int(input, "space"), error);
        first = 0;
    }
    indexing.suspect = first;
    indexing.cleared = false;
}

static void ended(struct db *db, const json_t *errand, const json_t *outcome)
{
    const json_t *input = json_get(errand_get(db, json_str(errand, "id")), "input");
    bool is_trial = json_array_size(json_get(input, "passages")) == 0;
    const char *error = json_str(outcome, "error");

    indexing.looked_at = 0;
    if (errand_failed_with(outcome, FAULT_PRIVACY))
        indexing.leaked_at = clock_steady();
    if (!embedding_ended(db, errand, outcome) || !is_current(db, input))
        return;
    if (json_bool(outcome, "refused") && !is_trial)
        narrow_down(db, input, error);
    else
        embedder_note_failure(db, error, json_int(outcome, "wait_ms"));
}

const struct errand_rules embed_rules = {
    .kind = ERRAND_EMBED,
    .purpose = "embedding memory",
    .most_tries = 3,
    .most_at_once = 1,
    .most_ms = 10 * MINUTE,
    .keep_ms = MINUTE,
    .patient = true,
    .prepare = prepare,
    .settle = settle,
    .ended = ended,
};
