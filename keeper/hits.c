#include "keeper/hits.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "lib/untrusted.h"
#include "lib/words.h"
#include "sql/store/search.h"

#define MOST_WORDS 64 /* that a search weighs */
#define SPARE_HITS 12

/* A hit is relevant with this share of a short query's words, or with a share that falls as the
 * query grows; or if its cosine is this part of the way from unrelated to the same. */
#define SHORT_COVERAGE 0.45
#define LONG_COVERAGE 0.8 /* over the root of the number of words */
#define NEARNESS 0.2

#define SOME_ROWS                                                                                  \
    "[A search gives only some of a table's rows. To total or count them, use query_table.]"

#define AFFINITY_WEIGHT 0.1
#define HALF_LIFE_MS (30 * DAY)

size_t hits_to_find(const json_t *lookup)
{
    const json_t *asked = json_get(lookup, "asked");
    bool chosen_from = json_get(lookup, "run") || json_get(asked, "mission_id");

    return (size_t)json_int(asked, "most") + (chosen_from ? SPARE_HITS : 0);
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_get(object, key));
}

json_t *hits_relevant(const json_t *hits, const char *query, int64_t baseline)
{
    double words = (double)json_array_size(words_to_search(query, MOST_WORDS));
    double coverage = fmin(SHORT_COVERAGE, LONG_COVERAGE / sqrt(fmax(words, 1)));
    double unrelated = (double)baseline / 1000;
    json_t *relevant = json_array();

    EACH (hit, hits)
        if (number(hit, "coverage") >= coverage ||
            (json_get(hit, "similarity") &&
             number(hit, "similarity") > unrelated + NEARNESS * (1 - unrelated)))
            PUSH(relevant, hit);
    return relevant;
}

/* A relative name is one in its origin's workspace. Elsewhere it may be another file's. */
static const char *source_of(const json_t *hit, const char *cluster)
{
    const char *place = json_str(hit, "place");
    const char *source = json_str(hit, "file");
    char stamp[CLOCK_STAMP_SIZE];

    if (source && *source != '/' && json_get(hit, "origin") &&
        !text_is(json_str(hit, "origin"), cluster))
        source = strf("%s (in the workspace of %s, not yours)", source, json_str(hit, "origin"));
    else if (!source && text_is(json_str(hit, "scope"), SCOPE_MISSION))
        source = "A finding of this mission";
    else if (!source)
        source = strf("A note of %.10s in %s memory",
                      clock_stamp(json_int(hit, "created_at"), stamp), json_str(hit, "scope"));
    return place ? strf("%s, %s", source, place) : source;
}

static bool is_rows(const json_t *hit)
{
    const char *place = text_or(json_str(hit, "place"), "");

    return text_starts(place, "row ") || text_starts(place, "rows ") ||
           text_starts(place, "sheet \"");
}

json_t *hits_told(const json_t *hits, const char *cluster, size_t most, size_t bytes)
{
    json_t *parts = json_array(), *seen = json_array(), *sources = json_array();
    json_t *told = OBJECT(KV("hits", sources));
    bool has_rows = false;

    EACH (hit, hits) {
        const char *text = json_str(hit, "text");
        const char *own = strf("%s:\n%s", source_of(hit, cluster), text);
        const char *part = strf("[%zu] %s", json_array_size(parts) + 1,
                                json_bool(hit, "untrusted") ? untrusted_wrap(own) : own);

        if (json_array_size(parts) == most || strlen(part) > bytes || json_holds(seen, text))
            continue;
        bytes -= strlen(part);
        has_rows = has_rows || is_rows(hit);
        PUSH(seen, text);
        PUSH(parts, part);
        PUSH(sources,
             OBJECT(KV("id", json_get(hit, "id")), KV("scope", json_get(hit, "scope")),
                    KV("file", json_get(hit, "file")), KV("place", json_get(hit, "place"))));
        if (json_bool(hit, "untrusted"))
            PUT(told, "untrusted", json_true());
    }
    if (json_array_size(parts) == 0)
        return NULL;
    if (has_rows)
        PUSH(parts, SOME_ROWS);
    PUT(told, "text", json_join(parts, "\n\n"));
    return told;
}

static json_t *entry_of(const json_t *hit, const char *mission_id)
{
    static const char *const same[] = {"text",  "scope",     "owner",      "origin", "file",
                                       "place", "untrusted", "mission_id", "private"};
    double score = number(hit, "score");
    double affinity = text_is(mission_id, json_str(hit, "mission_id"));
    double age = (double)max64(clock_now() - json_int(hit, "created_at"), 0);
    double weight = mission_id ? AFFINITY_WEIGHT : 0;
    json_t *entry = OBJECT(
        KV("id", strf("%" PRId64, json_int(hit, "id"))),
        KV("missionId", json_get(hit, "mission_id")),
        KV("timestamp", json_int(hit, "created_at") / SECOND),
        KV("distance",
           fmax(0, 1 - number(hit, json_get(hit, "similarity") ? "similarity" : "coverage"))),
        KV("score", OBJECT(KV("semantic_score", score), KV("mission_affinity", affinity),
                           KV("temporal_score", exp2(-age / HALF_LIFE_MS)),
                           KV("final_score", (1 - weight) * score + weight * affinity))));

    for (size_t i = 0; i < COUNT(same); i++)
        PUT(entry, same[i], json_get(hit, same[i]));
    return entry;
}

static double final_score(const json_t *entry)
{
    return number(json_get(entry, "score"), "final_score");
}

json_t *hits_reply(const json_t *asked, const json_t *outcome)
{
    json_t *entries = json_array();

    EACH (hit, json_get(outcome, "hits")) {
        json_t *entry = entry_of(hit, json_str(asked, "mission_id"));
        size_t at = json_array_size(entries);

        while (at > 0 && final_score(json_array_get(entries, at - 1)) < final_score(entry))
            at--;
        (void)json_array_insert(entries, at, entry);
        (void)json_array_remove(entries, (size_t)json_int(asked, "most"));
    }
    return OBJECT(KV("status", "success"), KV("entries", entries),
                  KV("mode", json_get(outcome, "mode")), KV("note", json_get(outcome, "note")));
}
