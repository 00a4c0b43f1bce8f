/* Memory: what a search finds, in what order, and what it must never reach. */
#include "tests/unit/unit.h"

#include "lib/vectors.h"
#include "sql/store/search.h"
#include "tests/unit/store.h"

#define DIMENSIONS 50

static struct db *db;
static struct searcher *searcher;
static struct error err;

static int64_t note(const char *kind, const char *owner, const char *origin, const char *text)
{
    return passage_put(db, &(struct passage){{kind, owner, origin}, text});
}

static float *random_vector(void)
{
    float *vector = scope_alloc(DIMENSIONS * sizeof *vector);

    for (size_t i = 0; i < DIMENSIONS; i++)
        vector[i] = (float)unit_below(2001) - 1000;
    assert_true(vector_normalise(vector, DIMENSIONS));
    return vector;
}

static json_t *find(struct memory_reach reach, const char *words, const float *vector)
{
    json_t *hits =
        searcher_find(searcher, &(struct search){reach, words, vector, DIMENSIONS, 1, 10}, &err);

    assert_text(hits ? "found" : err.detail, "found");
    return hits;
}

static const char *texts(const json_t *hits)
{
    json_t *all = json_array();

    EACH (hit, hits)
        PUSH(all, json_get(hit, "text"));
    return json_join(all, "|");
}

static void words_that_stand_together_rank_higher(UNUSED void **state)
{
    struct memory_reach reach = {.agent = "words"};

    note(SCOPE_AGENT, "words", NULL, "late fees apply to any old invoice we send by post");
    note(SCOPE_AGENT, "words", NULL, "late buses run to any old depot and fees are due");
    note(SCOPE_AGENT, "words", NULL, "The Café opens at nine");

    assert_true(text_starts(texts(find(reach, "What is the late fee?", NULL)), "late fees"));
    assert_text(texts(find(reach, "\"cafe’s\" NEAR( -opening* AND", NULL)),
                "The Café opens at nine");
    assert_text(texts(find(reach, "?! \"", NULL)), "");
    assert_true(json_real_value(json_get(json_array_get(find(reach, "cafe zebra", NULL), 0),
                                         "coverage")) < 0.6);
}

static void a_search_stays_within_its_reach(UNUSED void **state)
{
    const float *vector = random_vector();
    const struct memory_scope scopes[] = {
        {SCOPE_GLOBAL},          {SCOPE_GLOBAL, NULL, "shut"}, {SCOPE_CLUSTER, "open"},
        {SCOPE_CLUSTER, "shut"}, {SCOPE_AGENT, "a", "open"},   {SCOPE_AGENT, "a", "shut"},
        {SCOPE_AGENT, "b"},      {SCOPE_MISSION, "m", "open"},
    };

    for (int shut = 0; shut < 2; shut++)
        db_exec(db,
                "INSERT INTO clusters (id, name, private, account, created_at)"
                " VALUES (?1, ?1, ?2, ?3, 1)",
                shut ? "shut" : "open", shut, db_insert(db, "INSERT INTO accounts DEFAULT VALUES"));
    for (size_t i = 0; i < COUNT(scopes); i++)
        passage_set_vector(db, passage_put(db, &(struct passage){scopes[i], strf("pear %zu", i)}),
                           1, vector, DIMENSIONS);

    for (int by_vector = 0; by_vector < 2; by_vector++) {
        const char *words = by_vector ? NULL : "pears";
        const float *asked = by_vector ? vector : NULL;

        assert_text(texts(find((struct memory_reach){false, "a", "open", "m"}, words, asked)),
                    "pear 7|pear 4|pear 2|pear 0");
        assert_text(texts(find((struct memory_reach){false, "a", "shut"}, words, asked)),
                    "pear 5|pear 4|pear 3|pear 1|pear 0");
        assert_int_equal(json_array_size(find((struct memory_reach){true}, words, asked)), 8);
    }
    for (json_t *batch; json_array_size(batch = passages_to_embed(db, 2, false, NULL, 9, MIB));)
        EACH (passage, batch) {
            assert_false(text_is(json_str(passage, "origin"), "shut"));
            passage_set_vector(db, json_int(passage, "id"), 2, NULL, 0);
        }
    assert_int_equal(json_int(passages_census(db, 2, false), "kept_private"), 3);

    db_exec(db, "DELETE FROM clusters WHERE id = 'shut'");
    passages_retire(db, SCOPE_MISSION, "m");
    assert_text(texts(find((struct memory_reach){false, "a", "open", "m"}, "pear", NULL)),
                "pear 4|pear 2|pear 0");
    while (passages_sweep(db))
        continue;
    assert_int_equal(db_int(db, "SELECT count(*) FROM passage_words('pear')"), 6);
}

static void the_nearest_vectors_are_exact_as_passages_come_and_go(UNUSED void **state)
{
    struct memory_reach reach = {true, .only_owner = "many"};
    float *vectors[1500];
    int64_t ids[COUNT(vectors)];

    for (size_t round = 0; round < 3; round++) {
        db_begin(db);
        for (size_t i = 0; i < COUNT(vectors); i++) {
            if (round && unit_below(2))
                continue;
            if (round)
                passage_delete(db, ids[i]);
            ids[i] = note(SCOPE_AGENT, "many", NULL, strf("common plain w%zu r%zu", i, round));
            passage_set_vector(db, ids[i], 1, vectors[i] = random_vector(), DIMENSIONS);
        }
        assert_true(db_commit(db, &err));

        const float *query = random_vector();
        json_t *hits = find(reach, NULL, query);
        size_t as_near = 0;
        for (size_t i = 0; i < COUNT(vectors); i++)
            as_near += vector_dot(query, vectors[i], DIMENSIONS) >=
                       json_real_value(json_get(json_array_get(hits, 9), "similarity")) - 1e-6;
        assert_int_equal(as_near, 10);
    }
    /* Too common to choose by, but still found; and each way brings its own best. */
    assert_int_equal(json_array_size(find(reach, "plain common", NULL)), 10);
    assert_holds(texts(find(reach, "common w7", vectors[8])), " w7 ");
    assert_holds(texts(find(reach, "common w7", vectors[8])), " w8 ");
}

static void both_kinds_of_scan_agree(UNUSED void **state)
{
    struct neighbour nearest[2][20];
    struct vectors *sets[2];
    const struct vector_choice choice = {{(int64_t[]){0, 2}, 2}};
    const float *query = random_vector();

    for (size_t i = 0; i < 2; i++) {
        vectors_avoid_avx2(i == 0);
        sets[i] = vectors_new(DIMENSIONS);
    }
    for (int64_t id = 0; id < 200; id++) {
        const float *vector = random_vector();
        for (size_t i = 0; i < 2; i++)
            vectors_add(sets[i], id, id % 3, id, vector);
    }
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(vectors_scan(sets[i], query, &choice, nearest[i], 20), 20);
        vectors_free(sets[i]);
    }
    for (size_t i = 0; i < 20; i++) {
        assert_int_equal(nearest[0][i].id, nearest[1][i].id);
        assert_true(nearest[0][i].similarity == nearest[1][i].similarity);
        assert_int_not_equal(nearest[0][i].id % 3, 1);
    }
}

static void a_scan_lets_owners_in_and_leaves_them_out(UNUSED void **state)
{
    const struct vector_choice choice = {
        {(int64_t[]){0}, 1}, {(int64_t[]){102, 105, 107}, 3}, {(int64_t[]){100, 104, 107}, 3}};
    const float *query = random_vector();
    struct vectors *set = vectors_new(DIMENSIONS);
    struct neighbour nearest[8];

    /* Those that are not chosen are the nearest, and take no place even when there are few. */
    for (int64_t id = 0; id < 8; id++)
        vectors_add(set, id, id % 2, 100 + id,
                    id == 2 || id == 5 || id == 6 ? random_vector() : query);
    for (size_t most = 3; most <= COUNT(nearest); most++) {
        assert_int_equal(vectors_scan(set, query, &choice, nearest, most), 3);
        assert_int_equal(1 << nearest[0].id | 1 << nearest[1].id | 1 << nearest[2].id,
                         1 << 2 | 1 << 5 | 1 << 6);
    }
    vectors_free(set);
}

static void the_same_text_keeps_its_passage(UNUSED void **state)
{
    struct passage piece = {{SCOPE_GLOBAL}, "A clause.", 7, "lease.pdf", "page 1"};
    int64_t id = passage_put(db, &piece);

    piece.place = "page 2";
    assert_int_equal(passage_put(db, &piece), id);
    assert_text(json_str(passage_get(db, id), "place"), "page 2");
    assert_int_not_equal(note(SCOPE_GLOBAL, NULL, NULL, piece.text), id);
}

/* Fills a scope with passages that are nearer to the query than any other, in both ways. */
static void crowd(struct passage passage, const char *word, const float *vector)
{
    for (int i = 0; i < 60; i++) {
        passage.text = strf("%s %d", word, i);
        passage_set_vector(db, passage_put(db, &passage), 1, vector, DIMENSIONS);
    }
}

static void what_is_not_shared_crowds_out_nothing(UNUSED void **state)
{
    const float *vector = random_vector();
    const struct memory_reach reach = {.agent = "remote", .global = GLOBAL_SHARED};
    const int64_t whole = db_insert(db, "INSERT INTO long_notes (text) VALUES ('long')");
    const int64_t ids[] = {
        note(SCOPE_GLOBAL, NULL, NULL, "a quince that is shared"),
        passage_put(db, &(struct passage){{SCOPE_GLOBAL}, "a quince in part one", -whole}),
        passage_put(db, &(struct passage){{SCOPE_GLOBAL}, "a quince in part two", -whole}),
        note(SCOPE_AGENT, "remote", NULL, "a quince of the agent's"),
    };

    db_exec(db, "UPDATE long_notes SET head = ? WHERE id = ?", ids[1], whole);
    for (size_t i = 0; i < COUNT(ids); i++)
        passage_set_vector(db, ids[i], 1, random_vector(), DIMENSIONS);
    for (size_t i = 0; i < 2; i++)
        db_exec(db,
                "INSERT INTO mesh_notes (origin, id, seq, passage, text)"
                " VALUES ('', ?1, ?1, ?1, 'x')",
                ids[i]);
    crowd((struct passage){{SCOPE_GLOBAL}}, "quince", vector);

    for (int by_vector = 0; by_vector < 2; by_vector++) {
        const json_t *hits = find(reach, by_vector ? NULL : "quince", by_vector ? vector : NULL);

        assert_int_equal(json_array_size(hits), COUNT(ids));
        EACH (hit, hits)
            assert_true(text_starts(json_str(hit, "text"), "a quince"));
    }
}

static void a_hidden_mission_crowds_out_nothing(UNUSED void **state)
{
    const float *vector = random_vector();
    const struct memory_reach reach = {
        .agent = "step", .global = GLOBAL_NONE, .hidden_mission = "batch"};

    passage_set_vector(db, note(SCOPE_AGENT, "step", NULL, "a medlar from before"), 1,
                       random_vector(), DIMENSIONS);
    crowd((struct passage){{SCOPE_AGENT, "step"}, .mission = "batch"}, "medlar", vector);

    assert_text(texts(find(reach, "medlar", NULL)), "a medlar from before");
    assert_text(texts(find(reach, NULL, vector)), "a medlar from before");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(words_that_stand_together_rank_higher),
        TEST(a_search_stays_within_its_reach),
        TEST(the_nearest_vectors_are_exact_as_passages_come_and_go),
        TEST(both_kinds_of_scan_agree),
        TEST(a_scan_lets_owners_in_and_leaves_them_out),
        TEST(the_same_text_keeps_its_passage),
        TEST(what_is_not_shared_crowds_out_nothing),
        TEST(a_hidden_mission_crowds_out_nothing),
    };
    SCOPE;

    if (!(db = unit_store_open()) || !(searcher = searcher_open(&err)))
        return EXIT_FAILURE;

    int failures = cmocka_run_group_tests_name("search", tests, NULL, NULL);
    searcher_close(searcher);
    return failures + !unit_store_close(db);
}
