#include "sql/store/search_words.h"

#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "lib/text.h"
#include "lib/words.h"

#define MOST_WORDS 64 /* that are weighed */
#define MOST_TERMS 16 /* the rarest of those are searched for */
#define MOST_SCORED 1200
#define MOST_COUNTED 400

/* BM25's usual constants. */
#define K1 1.2
#define B 0.75

struct term {
    const char *quoted;
    double passages, weight;
};

/* The query in hand. It names the first `choosing` terms once more, before all of them. */
struct word_search {
    struct db *db;
    struct term terms[MOST_WORDS];
    size_t count, choosing;
    double passages, mean_length;
};

static double saturated(double amount, double damping)
{
    return amount * (K1 + 1) / (amount + damping);
}

struct tally {
    double times[MOST_TERMS], nearness[MOST_TERMS];
};

/* FTS5 lists a row's matches in the order of their places. */
static bool tally_row(const Fts5ExtensionApi *api, Fts5Context *row, struct tally *tally)
{
    const struct word_search *search = api->xUserData(row);
    int count = 0, last = -1, last_at = 0;

    if (api->xInstCount(row, &count) != SQLITE_OK)
        return false;
    for (int i = 0, term, column, at; i < count; i++) {
        if (api->xInst(row, i, &term, &column, &at) != SQLITE_OK)
            return false;
        term -= (int)search->choosing;
        if (term < 0 || term >= (int)search->count)
            continue;
        tally->times[term]++;
        if (last >= 0 && last != term && at > last_at) {
            double apart = at - last_at;
            tally->nearness[term] += search->terms[last].weight / (apart * apart);
            tally->nearness[last] += search->terms[term].weight / (apart * apart);
        }
        last = term;
        last_at = at;
    }
    return true;
}

/* For SQL: a row's score, with its coverage in the last three digits, so that one pass gives both.
 */
static void score_row(const Fts5ExtensionApi *api, Fts5Context *row, sqlite3_context *result,
                      UNUSED int argument_count, UNUSED sqlite3_value **arguments)
{
    const struct word_search *search = api->xUserData(row);
    struct tally tally = {0};
    double score = 0, held = 0, whole = 0;
    int length = 0;

    if (!tally_row(api, row, &tally) || api->xColumnSize(row, 0, &length) != SQLITE_OK) {
        sqlite3_result_error(result, "the index of words cannot be read", -1);
        return;
    }
    double damping = K1 * (1 - B + B * length / search->mean_length);
    for (size_t i = 0; i < search->count; i++) {
        double weight = search->terms[i].weight;

        score += weight * saturated(tally.times[i], damping) +
                 fmin(1, weight) * saturated(tally.nearness[i], damping);
        held += tally.times[i] > 0 ? weight : 0;
        whole += weight;
    }
    sqlite3_result_int64(result, llround(score * 1e9) * 1000 + llround(999 * held / whole));
}

/* For SQL: notes the size of the whole index, which FTS5 tells only to a function such as this. */
static void note_totals(const Fts5ExtensionApi *api, Fts5Context *row, sqlite3_context *result,
                        UNUSED int argument_count, UNUSED sqlite3_value **arguments)
{
    struct word_search *search = api->xUserData(row);
    sqlite3_int64 rows = 0, words = 0;

    if (api->xRowCount(row, &rows) != SQLITE_OK ||
        api->xColumnTotalSize(row, 0, &words) != SQLITE_OK) {
        sqlite3_result_error(result, "the index of words cannot be read", -1);
        return;
    }
    search->passages = (double)rows;
    search->mean_length = fmax(1, (double)words / search->passages);
}

struct word_search *word_search_new(struct db *db, struct error *err)
{
    struct word_search *search = xalloc(sizeof *search);
    sqlite3_stmt *asking = NULL;
    fts5_api *api = NULL;

    search->db = db;
    if (sqlite3_prepare_v2(db_sqlite(db), "SELECT fts5(?)", -1, &asking, NULL) == SQLITE_OK &&
        sqlite3_bind_pointer(asking, 1, (void *)&api, "fts5_api_ptr", NULL) == SQLITE_OK)
        (void)sqlite3_step(asking);
    (void)sqlite3_finalize(asking);
    if (api && api->xCreateFunction(api, "score_row", search, score_row, NULL) == SQLITE_OK &&
        api->xCreateFunction(api, "note_totals", search, note_totals, NULL) == SQLITE_OK)
        return search;
    free(search);
    fail(err, ERR_INTERNAL, "Memory cannot be searched, since this SQLite has no FTS5.");
    return NULL;
}

void word_search_free(struct word_search *search)
{
    free(search);
}

/* Past MOST_COUNTED, an estimate from how far into the passages the count got. */
static double passages_with(struct word_search *search, const char *quoted)
{
    const json_t *seen = db_row(search->db,
                                "SELECT count(*) AS count, max(rowid) - min(rowid) + 1 AS span,"
                                " (SELECT max(id) FROM passages) - min(rowid) + 1 AS rest FROM"
                                " (SELECT rowid FROM passage_words(?) LIMIT ?)",
                                quoted, MOST_COUNTED);
    double count = (double)json_int(seen, "count");

    if (count > 0 && search->passages == 0)
        (void)db_value(search->db, "SELECT note_totals(passage_words) FROM passage_words(?)",
                       quoted);
    if (count < MOST_COUNTED)
        return count;
    return fmin(search->passages,
                count * (double)json_int(seen, "rest") / (double)json_int(seen, "span"));
}

static int rarest_first(const void *first, const void *second)
{
    const struct term *a = first, *b = second;

    return (a->passages > b->passages) - (a->passages < b->passages);
}

/* Returns the weight of the words that are in no passage. */
static double weigh(struct word_search *search, const char *text)
{
    size_t absent = 0;

    *search = (struct word_search){search->db};
    EACH (word, words_to_search(text, MOST_WORDS)) {
        struct term term = {strf("\"%s\"", json_string_value(word))};

        term.passages = passages_with(search, term.quoted);
        term.weight = log(1 + (search->passages - term.passages + 0.5) / (term.passages + 0.5));
        if (term.passages > 0)
            search->terms[search->count++] = term;
        else
            absent++;
    }
    qsort(search->terms, search->count, sizeof *search->terms, rarest_first);
    search->count = search->count < MOST_TERMS ? search->count : MOST_TERMS;
    return search->count ? (double)absent * search->terms[0].weight : 0;
}

static const char *joined(const struct word_search *search, size_t count, const char *joint)
{
    json_t *quoted = json_array();

    for (size_t i = 0; i < count; i++)
        PUSH(quoted, search->terms[i].quoted);
    return json_join(quoted, joint);
}

/* Scores the passages that have any, or all, of the first `choosing` terms. With 0, any term. */
static json_t *rank(struct word_search *search, size_t choosing, const char *joint,
                    const struct memory_bounds *bounds, size_t most)
{
    const char *any = joined(search, search->count, " OR ");

    search->choosing = choosing;
    return db_rows(search->db,
                   "SELECT p.id, score_row(passage_words) AS score FROM passage_words(?)"
                   " CROSS JOIN passages p INDEXED BY passages_scope ON p.id = passage_words.rowid"
                   " WHERE (+p.scope IN (SELECT value FROM json_each(?))"
                   "  OR +p.id IN (SELECT value FROM json_each(?)))"
                   " AND +p.id NOT IN (SELECT value FROM json_each(?))"
                   " ORDER BY score DESC, p.id DESC LIMIT ?",
                   choosing ? strf("(%s) AND (%s)", joined(search, choosing, joint), any) : any,
                   bounds->scopes, bounds->also, bounds->except, most);
}

/* Each wider than the last, until there are enough. The reach may be a small part of memory. */
static json_t *best(struct word_search *search, const struct memory_bounds *bounds, size_t most)
{
    size_t rare = 0;

    for (double scored = 0; rare < search->count; rare++)
        if ((scored += search->terms[rare].passages) > MOST_SCORED)
            break;
    if (rare == search->count)
        return rank(search, 0, NULL, bounds, most);

    json_t *rows = rare ? rank(search, rare, " OR ", bounds, most) : NULL;
    if (!rare && search->count > 1)
        rows = rank(search, 2, " AND ", bounds, most);
    for (; json_array_size(rows) < most / 4 && rare < search->count;) {
        rare = (size_t)min64((int64_t)(2 * rare + 1), (int64_t)search->count);
        rows = rank(search, rare, " OR ", bounds, most);
    }
    return rows;
}

void word_search_find(struct word_search *search, const char *text,
                      const struct memory_bounds *bounds, size_t most, struct candidates *found)
{
    double absent = weigh(search, text), present = 0;

    for (size_t i = 0; i < search->count; i++)
        present += search->terms[i].weight;
    EACH (row, search->count ? best(search, bounds, most) : NULL) {
        int64_t both = json_int(row, "score");

        found->all[found->count++] = (struct candidate){json_int(row, "id"), .words = (double)both,
                                                        .coverage = (double)(both % 1000) / 999 *
                                                                    present / (present + absent)};
    }
}
