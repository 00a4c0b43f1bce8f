#include "keeper/lookups.h"

#include <inttypes.h>
#include <utlist.h>

#include "keeper/embedding.h"
#include "keeper/hits.h"
#include "keeper/recall.h"
#include "keeper/searches.h"
#include "keeper/workers.h"
#include "lib/clock.h"
#include "lib/embeddings.h"
#include "lib/text.h"
#include "sql/store/embedder.h"
#include "sql/store/errands.h"
#include "sql/store/lookups.h"

#define MOST_IN_A_TURN 64
#define MOST_QUERY_BYTES 1200 /* that are embedded */
#define EMBED_WITHIN_MS (10 * SECOND)
#define RECALL_WITHIN_MS (3 * SECOND) /* since nobody asked for that search */
#define SEARCH_WITHIN_MS MINUTE
#define RECALL_SEARCH_WITHIN_MS (10 * SECOND) /* loading the vectors, or a crowd of runs */
#define KEEP_MS MINUTE                        /* the operator's answer, for a relay to fetch */

static struct {
    int64_t ids[MOST_IN_A_TURN];
    size_t count;
} ready;

static json_t *by_keyword(const char *why)
{
    return OBJECT(KV("note", why ? strf("Searched by keyword only. %s", why) : NULL));
}

static struct run *run_of(struct db *db, const json_t *lookup)
{
    struct run *run = scope_alloc(sizeof *run);

    return json_get(lookup, "run") && run_load(db, json_int(lookup, "run"), run) ? run : NULL;
}

static struct memory_reach reach_of(struct db *db, const json_t *lookup)
{
    const json_t *asked = json_get(lookup, "asked");
    const struct run *run = run_of(db, lookup);
    struct memory_reach reach = run ? recall_reach(db, run, json_get(lookup, "call") != NULL)
                                    : (struct memory_reach){.everything = !json_get(lookup, "run"),
                                                            .clusters = json_str(asked, "reach")};

    reach.only_kind = json_str(asked, "only_kind");
    reach.only_owner = json_str(asked, "only_owner");
    return reach;
}

static struct embedding embedding_of(struct db *db, const json_t *lookup)
{
    const json_t *asked = json_get(lookup, "asked");
    const struct run *run = run_of(db, lookup);
    json_t *texts = json_array();

    PUSH(texts, text_clip(json_str(asked, "query"), MOST_QUERY_BYTES));
    return (struct embedding){texts, run ? run->cluster_id : lookup_cluster(db, asked), .run = run};
}

static bool any_worker(const struct keeper *keeper)
{
    const struct worker *worker;

    LL_FOREACH (keeper->workers, worker)
        if (worker_is_available(worker))
            return true;
    return false;
}

/* NULL if the query is to be embedded. */
static json_t *means_at_hand(struct keeper *keeper, const json_t *lookup)
{
    struct db *db = keeper->db;
    const json_t *embedder = embedder_get(db);
    struct embedding embedding = embedding_of(db, lookup);
    struct memory_reach reach = reach_of(db, lookup);
    struct error err;

    if (text_is(json_str(json_get(lookup, "asked"), "mode"), BY_KEYWORD))
        return by_keyword(NULL);
    if (!embedding_route(db, &embedding, &err))
        return by_keyword(err.detail);
    if (json_get(embedder, "error"))
        return by_keyword(strf("The embedder is failing: %s", json_str(embedder, "error")));
    if (!any_worker(keeper))
        return by_keyword("No worker is running to call the embedder.");
    return json_array_size(memory_scopes_in(db, &reach)) ? NULL : by_keyword(NULL);
}

static bool is_recall(const json_t *lookup)
{
    return json_get(lookup, "run") && !json_get(lookup, "call");
}

static int64_t patience_of(const json_t *lookup)
{
    return is_recall(lookup) ? RECALL_WITHIN_MS : EMBED_WITHIN_MS;
}

static const char *mode_of(const json_t *lookup)
{
    if (!json_get(json_get(lookup, "means"), "vector"))
        return BY_KEYWORD;
    return text_or(json_str(json_get(lookup, "asked"), "mode"), BY_BOTH);
}

static void conclude(struct keeper *keeper, const json_t *lookup, const json_t *found)
{
    int64_t id = json_int(lookup, "id");
    const struct run *run = run_of(keeper->db, lookup);
    json_t *outcome = json_merge(OBJECT(KV("mode", mode_of(lookup)),
                                        KV("note", json_get(json_get(lookup, "means"), "note"))),
                                 found);

    if (run) {
        recall_answer(keeper->db, run, lookup, outcome);
        return;
    }
    lookup_finish(keeper->db, id, outcome, clock_now() + KEEP_MS);
    replays_notify(keeper, strf(TOPIC_LOOKUP "%" PRId64, id));
}

/* An embedder that had the query for most of the wait is failing, so that the next task does not
 * wait as well. One that was reached late, in a crowd, is not. */
static json_t *stop_waiting(struct db *db, const json_t *lookup)
{
    const json_t *errand = errand_get(db, json_str(lookup, "errand"));

    if (text_is(json_str(errand, "status"), "running") &&
        clock_now() - json_int(errand, "created_at") > patience_of(lookup) / 2)
        embedder_note_failure(db, "It took too long over a search.", 0);
    errand_cancel(db, json_str(lookup, "errand"));
    return by_keyword("The embedder took too long.");
}

/* False if it must wait for room among the errands, as must those after it. */
static bool advance(struct keeper *keeper, const json_t *lookup)
{
    struct db *db = keeper->db;
    int64_t id = json_int(lookup, "id");
    int64_t started_at = clock_now() - (clock_steady() - keeper->started_at);
    int64_t deadline = max64(json_int(lookup, "created_at"), started_at) + patience_of(lookup);
    const char *errand = json_str(lookup, "errand");
    const json_t *means = json_get(lookup, "means");
    struct error full;

    if (json_get(lookup, "outcome")) {
        lookup_delete(db, id);
        return true;
    }
    if (means && json_int(lookup, "due_at")) {
        conclude(keeper, lookup, OBJECT(KV("error", SEARCH_TOO_SLOW)));
        return true;
    }
    if (!means && !errand)
        means = means_at_hand(keeper, lookup);
    if (!means && clock_now() >= deadline)
        means = stop_waiting(db, lookup);
    if (means) {
        lookup_set_means(db, id, means,
                         clock_now() +
                             (is_recall(lookup) ? RECALL_SEARCH_WITHIN_MS : SEARCH_WITHIN_MS));
        ready.ids[ready.count++] = id;
        return true;
    }
    if (!errand)
        errand = errand_add(db, ERRAND_EMBED_QUERY, OBJECT(KV("lookup", id)), NULL, &full);
    if (errand)
        lookup_await(db, id, errand, deadline);
    return errand != NULL;
}

void lookups_step(struct keeper *keeper)
{
    static bool resumed;

    if (!resumed)
        lookups_resume(keeper->db);
    resumed = true;
    ready.count = 0;

    const json_t *due = lookups_due(keeper->db, MOST_IN_A_TURN);
    EACH (id, due) {
        SCOPE;
        const json_t *lookup = lookup_get(keeper->db, json_integer_value(id));

        if (!lookup || !advance(keeper, lookup))
            return;
    }
    if (json_array_size(due) == MOST_IN_A_TURN)
        turn_soon();
}

static void on_searched(UNUSED void *context, const json_t *ticket, json_t *outcome)
{
    turn_leave(OBJECT(KV("type", "searched"), KV("lookup", ticket), KV("outcome", outcome)));
}

static void launch(struct db *db, const json_t *lookup)
{
    const json_t *asked = json_get(lookup, "asked");
    const json_t *means = json_get(lookup, "means");
    const json_t *ticket = OBJECT(KV("id", json_get(lookup, "id")));
    struct error err;
    struct search search = {reach_of(db, lookup),
                            text_is(mode_of(lookup), BY_VECTOR) ? NULL : json_str(asked, "query"),
                            .space = json_int(means, "space"), .most = hits_to_find(lookup)};

    search.vector = embedding_unpack(json_str(means, "vector"), &search.dimensions);
    if (db_is_sound(db) &&
        !searches_ask(&search, json_int(lookup, "due_at"), ticket, on_searched, NULL, &err))
        on_searched(NULL, ticket, OBJECT(KV("error", err.detail)));
}

void lookups_launch(struct keeper *keeper)
{
    for (size_t i = 0; i < ready.count; i++) {
        SCOPE;
        const json_t *lookup = lookup_get(keeper->db, ready.ids[i]);

        if (json_get(lookup, "means"))
            launch(keeper->db, lookup);
    }
    ready.count = 0;
}

void lookups_answer(struct keeper *keeper, const json_t *message)
{
    const json_t *lookup = lookup_get(keeper->db, json_int(json_get(message, "lookup"), "id"));

    if (json_get(lookup, "means"))
        conclude(keeper, lookup, json_get(message, "outcome"));
}

void lookups_replay(struct db *db, const char *name, struct replay_page *page)
{
    int64_t id = 0;
    const json_t *lookup = text_to_int(name, &id) ? lookup_get(db, id) : NULL;
    const json_t *outcome = json_get(lookup, "outcome");
    const char *error = lookup ? json_str(outcome, "error") : "Its answer is no longer kept.";
    struct error err;

    if (error) {
        fail(&err, ERR_UNAVAILABLE, "%s", error);
        replay_problem(page, &err);
    } else if (outcome) {
        replay_json(page, hits_reply(json_get(lookup, "asked"), outcome));
    }
}

static int64_t lookup_id(struct db *db, const json_t *errand)
{
    return json_int(json_get(errand_get(db, json_str(errand, "id")), "input"), "lookup");
}

static json_t *prepare(struct db *db, json_t *errand)
{
    const json_t *lookup = lookup_get(db, lookup_id(db, errand));

    if (!lookup)
        return errand_failure(FAULT_CANCELLED, "Nobody waits for it.");

    /* The embedder may be changed before it answers. */
    errand_set_progress(db, json_str(errand, "id"),
                        OBJECT(KV("space", json_get(embedder_get(db), "space"))));

    struct embedding embedding = embedding_of(db, lookup);
    return embedding_prepare(db, errand, &embedding);
}

static json_t *settle(struct db *db, const json_t *errand, json_t *outcome)
{
    const json_t *embedder = embedder_get(db);
    const char *vector = json_string_value(json_array_get(json_get(outcome, "vectors"), 0));
    size_t dimensions = 0;
    const json_t *means = OBJECT(KV("vector", vector), KV("space", json_get(embedder, "space")),
                                 KV("baseline", json_get(embedder, "baseline")));

    if (!embedding_unpack(vector, &dimensions)) {
        means = by_keyword("The embedder gave no usable vector.");
    } else if (!json_int(embedder, "dimensions") ||
               json_int(json_get(errand, "progress"), "space") != json_int(embedder, "space")) {
        means = by_keyword("Memory is about to be indexed.");
    } else if ((int64_t)dimensions != json_int(embedder, "dimensions")) {
        means = by_keyword("The embedder's vectors have changed in size.");
        embedder_note_failure(db, "Its vectors have changed in size.", 0);
    }
    lookup_set_means(db, lookup_id(db, errand), means, 0);
    return OBJECT(KV("tokens", json_get(outcome, "tokens")));
}

static void ended(struct db *db, const json_t *errand, const json_t *outcome)
{
    const char *error = json_str(outcome, "error");

    if (embedding_ended(db, errand, outcome) && !json_bool(outcome, "refused"))
        embedder_note_failure(db, error, json_int(outcome, "wait_ms"));
    if (error)
        lookup_set_means(db, lookup_id(db, errand), by_keyword(error), 0);
}

const struct errand_rules embed_query_rules = {
    .kind = ERRAND_EMBED_QUERY,
    .purpose = "embedding a search",
    .most_tries = 2,
    .most_at_once = 16,
    .most_ms = MINUTE,
    .keep_ms = MINUTE,
    .prepare = prepare,
    .settle = settle,
    .ended = ended,
};
