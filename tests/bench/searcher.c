/* Times the store's own indexing and search, in the data folder that it is run in.
 *
 *   searcher fill NAME
 *   searcher keyword|vector|hybrid NAME [portable]
 *
 * NAME.txt has a text on each line, and NAME.f32 their vectors. Prints a line of JSON for each
 * transaction or search: {ms, cpu_ms}, with a transaction's `step` or a search's `ids`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lib/text.h"
#include "lib/vectors.h"
#include "sql/migrate.h"
#include "sql/store/search.h"

#define DIMENSIONS 384
#define SPACE 1
#define HITS 10
#define STEP_PASSAGES 16 /* as in a turn of a sync */
#define DOCUMENT_PASSAGES 10

struct item {
    char text[MOST_PASSAGE_BYTES];
    float vector[DIMENSIONS];
};

struct watch {
    double wall, cpu;
};

static FILE *texts, *vectors;
static struct error err;

static bool read_item(struct item *item)
{
    return fgets(item->text, sizeof item->text, texts) &&
           fread(item->vector, sizeof item->vector, 1, vectors) == 1;
}

static double milliseconds(clockid_t clock)
{
    struct timespec now;

    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static struct watch watch_start(void)
{
    return (struct watch){milliseconds(CLOCK_MONOTONIC), milliseconds(CLOCK_THREAD_CPUTIME_ID)};
}

static void report(struct watch began, json_t *line)
{
    struct watch now = watch_start();

    PUT(line, "ms", now.wall - began.wall);
    PUT(line, "cpu_ms", now.cpu - began.cpu);
    (void)puts(json_text(line));
}

static bool fill_step(struct db *db, const struct item *items, size_t count, size_t done)
{
    int64_t ids[STEP_PASSAGES];
    struct watch began = watch_start();
    SCOPE;

    db_begin(db);
    for (size_t i = 0; i < count; i++)
        ids[i] = passage_put(db, &(struct passage){{SCOPE_GLOBAL},
                                                   items[i].text,
                                                   (int64_t)(done + i) / DOCUMENT_PASSAGES + 1,
                                                   "haystack.txt",
                                                   "page 1"});
    if (!db_commit(db, &err))
        return false;
    report(began, OBJECT(KV("step", "words")));

    began = watch_start();
    db_begin(db);
    for (size_t i = 0; i < count; i++)
        passage_set_vector(db, ids[i], SPACE, items[i].vector, DIMENSIONS);
    if (!db_commit(db, &err))
        return false;
    report(began, OBJECT(KV("step", "vectors")));
    return true;
}

static bool fill(void)
{
    static struct item items[STEP_PASSAGES];
    struct db *db = db_open(true, &err);

    if (!db)
        return false;

    bool sound = db_migrate(db, &err);
    for (size_t done = 0, count = STEP_PASSAGES; sound && count == STEP_PASSAGES; done += count) {
        for (count = 0; count < STEP_PASSAGES && read_item(&items[count]);)
            count++;
        sound = fill_step(db, items, count, done);
    }
    db_close(db);
    return sound;
}

static bool ask(const char *mode)
{
    static struct item item;
    struct searcher *searcher = searcher_open(&err);
    struct search search = {.reach = {.agent = "asker"},
                            .words = text_is(mode, "vector") ? NULL : item.text,
                            .vector = text_is(mode, "keyword") ? NULL : item.vector,
                            .dimensions = DIMENSIONS,
                            .space = SPACE,
                            .most = HITS};
    bool sound = searcher != NULL;

    while (sound && read_item(&item)) {
        struct watch began = watch_start();
        SCOPE;
        json_t *hits = searcher_find(searcher, &search, &err), *ids = json_array();

        EACH (hit, hits)
            PUSH(ids, json_get(hit, "id"));
        report(began, OBJECT(KV("ids", ids)));
        sound = hits != NULL;
    }
    searcher_close(searcher);
    return sound;
}

int main(int argc, char **argv)
{
    SCOPE;

    if (argc < 3 || !(texts = fopen(strf("%s.txt", argv[2]), "re")) ||
        !(vectors = fopen(strf("%s.f32", argv[2]), "re")))
        fatal("give a mode, and the name of a .txt and a .f32 file");
    if (argc > 3)
        vectors_avoid_avx2(true);
    if (!(text_is(argv[1], "fill") ? fill() : ask(argv[1])))
        fatal("%s", err.detail);
    return 0;
}
