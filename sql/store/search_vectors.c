#include "sql/store/search_vectors.h"

#include <stdlib.h>
#include <string.h>

#include "lib/order.h"
#include "lib/vectors.h"

#define LOADED_AT_ONCE 5000

struct vector_search {
    struct db *db;
    struct vectors *set; /* by the vectors' own ids, in groups by scope, owned by passages */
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
        vectors_add(search->set, search->last_id, db_cell_int(cells, 3), db_cell_int(cells, 4),
                    search->row);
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
                   VECTORS ", id, scope, passage FROM vectors WHERE id > ? ORDER BY id LIMIT ?",
                   search->last_id, LOADED_AT_ONCE))
        continue;
}

struct gathering {
    int64_t *ids;
    size_t count, room;
};

static void list_id(void *context, struct db_cells *cells)
{
    struct gathering *list = context;

    if (list->count < list->room)
        list->ids[list->count++] = db_cell_int(cells, 0);
}

static void drop_deleted(struct vector_search *search)
{
    size_t room = (size_t)db_int(search->db, "SELECT count(*) FROM vectors");
    struct gathering list = {scope_alloc_raw((room + 1) * sizeof(int64_t)), .room = room};

    /* Ordering by id would read the vectors themselves, where an index is enough. */
    (void)db_each(search->db, list_id, &list, "SELECT id FROM vectors ORDER BY passage");
    qsort(list.ids, list.count, sizeof *list.ids, order_int64);
    if (db_is_sound(search->db))
        vectors_keep(search->set, list.ids, list.count);
}

static struct id_list ids_of(const json_t *list)
{
    int64_t *ids = scope_alloc_raw((json_array_size(list) + 1) * sizeof *ids);

    EACH (id, list)
        ids[id_index] = json_integer_value(id);
    return (struct id_list){ids, json_array_size(list)};
}

/* Those that were deleted show only after a scan: a few do no harm, and more are reason to look for
 * all of them and scan again. */
static json_t *nearest_passages(struct vector_search *search, const float *query,
                                const struct memory_bounds *bounds, size_t most)
{
    const struct vector_choice choice = {ids_of(bounds->scopes), ids_of(bounds->also),
                                         ids_of(bounds->except)};
    struct neighbour *nearest = scope_alloc_raw(most * sizeof *nearest);

    for (bool tidied = false;; tidied = true) {
        size_t count = vectors_scan(search->set, query, &choice, nearest, most);
        json_t *passages = json_array();

        for (size_t i = 0; i < count; i++) {
            int64_t passage =
                db_int(search->db, "SELECT passage FROM vectors WHERE id = ?", nearest[i].id);
            if (passage)
                PUSH(passages, passage);
        }
        if (tidied || count - json_array_size(passages) <= most / 8)
            return passages;
        drop_deleted(search);
    }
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
