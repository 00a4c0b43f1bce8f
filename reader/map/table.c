#include "reader/map/table.h"

#include <string.h>

#include "lib/arena.h"

#define uthash_malloc(size) scope_alloc_raw(size)
#define uthash_free(memory, size) (void)(memory)
#include <uthash.h>

#define FIRST_ROOM 16

struct entry {
    void *value;
    UT_hash_handle hh;
    char key[];
};

static struct entry *find(const struct table *table, const void *key, size_t len)
{
    struct entry *entry = NULL;

    HASH_FIND(hh, table->entries, key, len, entry);
    return entry;
}

void *table_get(const struct table *table, const void *key, size_t len)
{
    const struct entry *entry = find(table, key, len);

    return entry ? entry->value : NULL;
}

void **table_slot(struct table *table, const void *key, size_t len)
{
    struct entry *entry = find(table, key, len);

    if (!entry) {
        entry = scope_alloc(sizeof *entry + len);
        memcpy(entry->key, key, len);
        HASH_ADD_KEYPTR(hh, table->entries, entry->key, len, entry);
    }
    return &entry->value;
}

void *array_grown(void *items, size_t count, size_t size)
{
    if (items && (count < FIRST_ROOM || (count & (count - 1))))
        return items;

    void *larger = scope_alloc_raw((count ? 2 * count : FIRST_ROOM) * size);
    if (items)
        memcpy(larger, items, count * size);
    return larger;
}
