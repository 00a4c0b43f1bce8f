#include "sql/store/search_vectors.h"

#include <stdlib.h>
#include <string.h>

#include "lib/order.h"
#include "lib/vectors.h"

#define LOADED_AT_ONCE 5000

struct vector_search {
    struct db *db;
    struct vectors *set; /* by the vectors' own ids, in groups by scope */
    int64_t space, last_id;
    size_t dimensions;
    float row[MOST_DIMENSIONS]; /* SQLite does not align its blobs */
};

struct vector_search *vector_search_new(struct db *db)
{
    struct vector_search *search = xalloc(sizeof *search);

    search->db = db;
    return search;
}

void vector_search_free(struct vector_search *search)
{
    if (search)
        vectors_free(search->set);
    free(search);
}

/* The queries begin with these. */
#define VECTORS "SELECT space, floats"

static bool take_row(struct vector_search *search, struct db_cells *cells)
{
    return db_cell_int(cells, 0) == search->space &&
           db_cell_bytes(cells, 1, search->row, search->dimensions * sizeof(float));
}

static void hold(void *context, struct db_cells *cells)
{
    struct vector_search *search = context;

    search->last_id = db_cell_int(cells, 2);
    if (take_row(search, cells))
        vectors_add(search->set, search->last_id, db_cell_int(cells, 3), search->row);
}

void vector_search_load(struct vector_search *search, int64_t space, size_t dimensions)
{
    if (space != search->space || dimensions != search->dimensions) {
        vectors_free(search->set);
        *search = (struct vector_search){search->db, .space = space, .dimensions = dimensions};
        if (dimensions > 0 && dimensions <= MOST_DIMENSIONS)
            search->set = vectors_new(dimensions);
    }
    while (search->set &&
           db_each(search->db, hold, search,
                   VECTORS ", id, scope FROM vectors WHERE id > ? ORDER BY id LIMIT ?",
                   search->last_id, LOADED_AT_ONCE))
        continue;
}

struct id_list {
    int64_t *ids;
    size_t count, room;
};

static void list_id(void *context, struct db_cells *cells)
{
    struct id_list *list = context;

    if (list->count < list->room)
        list->ids[list->count++] = db_cell_int(cells, 0);
}

static void drop_deleted(struct vector_search *search)
{
    size_t room = (size_t)db_int(search->db, "SELECT count(*) FROM vectors");
    struct id_list list = {scope_alloc_raw((room + 1) * sizeof(int64_t)), .room = room};

    /* Ordering by id would read the vectors themselves, where an index is enough. */
    (void)db_each(search->db, list_id, &list, "SELECT id FROM vectors ORDER BY passage");
    qsort(list.ids, list.count, sizeof *list.ids, order_int64);
    if (db_is_sound(search->db))
        vectors_keep(search->set, list.ids, list.count);
}

/* Passages, by their own ids, of which the nearest are to be taken. */
struct shortlist {
    struct vector_search *search;
    const float *query;
    struct neighbour *all;
    size_t count;
};

static int64_t *ids_of(const json_t *list)
{
    int64_t *ids = scope_alloc_raw((json_array_size(list) + 1) * sizeof *ids);

    EACH (id, list)
        ids[id_index] = json_integer_value(id);
    return ids;
}

/* Lists the nearest in these scopes. Those that were deleted show only now: a few do no harm, and
 * more are reason to look for all of them and scan again. */
static void scan(struct shortlist *list, const json_t *scopes, size_t most, size_t may_be_gone)
{
    struct vector_search *search = list->search;
    const int64_t *groups = ids_of(scopes);

    for (bool tidied = false;; tidied = true) {
        size_t count = vectors_scan(search->set, list->query, groups, json_array_size(scopes),
                                    list->all, most);

        list->count = 0;
        for (size_t i = 0; i < count; i++) {
            struct neighbour one = list->all[i];

            one.id = db_int(search->db, "SELECT passage FROM vectors WHERE id = ?", one.id);
            if (one.id)
                list->all[list->count++] = one;
        }
        if (tidied || count - list->count <= may_be_gone)
            return;
        drop_deleted(search);
    }
}

static void compare(void *context, struct db_cells *cells)
{
    struct shortlist *list = context;
    struct vector_search *search = list->search;

    if (take_row(search, cells))
        list->all[list->count++] = (struct neighbour){
            db_cell_int(cells, 2), (float)vector_dot(list->query, search->row, search->dimensions)};
}

static int nearest_first(const void *first, const void *second)
{
    const struct neighbour *a = first, *b = second;

    return (a->similarity < b->similarity) - (a->similarity > b->similarity);
}

/* A scan knows only scopes. So it takes one more for each passage that is left out, and the single
 * passages that are let in are read from the store. */
static json_t *nearest_passages(struct vector_search *search, const float *query,
                                const struct memory_bounds *bounds, size_t most)
{
    size_t singles = json_array_size(bounds->also), hidden = json_array_size(bounds->except);
    struct shortlist list = {search, query,
                             scope_alloc_raw((most + hidden + singles) * sizeof *list.all)};
    const int64_t *except = ids_of(bounds->except);
    json_t *passages = json_array();

    scan(&list, bounds->scopes, most + hidden, most / 8);
    EACH (passage, bounds->also)
        (void)db_each(search->db, compare, &list,
                      VECTORS ", passage FROM vectors WHERE passage = ? LIMIT 1",
                      json_integer_value(passage));
    qsort(list.all, list.count, sizeof *list.all, nearest_first);
    for (size_t i = 0; i < list.count && json_array_size(passages) < most; i++)
        if (!bsearch(&list.all[i].id, except, hidden, sizeof *except, order_int64))
            PUSH(passages, list.all[i].id);
    return passages;
}

struct rescoring {
    struct vector_search *search;
    const float *query;
    struct candidate *candidate;
};

static void rescore(void *context, struct db_cells *cells)
{
    const struct rescoring *job = context;

    job->candidate->has_vector = take_row(job->search, cells);
    if (job->candidate->has_vector)
        job->candidate->similarity =
            vector_dot(job->query, job->search->row, job->search->dimensions);
}

static bool is_candidate(const struct candidates *found, int64_t passage)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->all[i].passage == passage)
            return true;
    return false;
}

void vector_search_find(struct vector_search *search, const float *query,
                        const struct memory_bounds *bounds, size_t most, struct candidates *found)
{
    size_t bytes = search->dimensions * sizeof *query;
    float *unit = search->set ? memcpy(scope_alloc_raw(bytes), query, bytes) : NULL;

    if (!unit || !vector_normalise(unit, search->dimensions))
        return;
    EACH (passage, nearest_passages(search, unit, bounds, most))
        if (!is_candidate(found, json_integer_value(passage)))
            found->all[found->count++] = (struct candidate){json_integer_value(passage)};
    for (size_t i = 0; i < found->count; i++)
        (void)db_each(search->db, rescore, (&(struct rescoring){search, unit, &found->all[i]}),
                      VECTORS " FROM vectors WHERE passage = ?", found->all[i].passage);
}
