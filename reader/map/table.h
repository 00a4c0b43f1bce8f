/* table.h - hash tables and growing arrays that live in the current scope. */
#ifndef TP_MAP_TABLE_H
#define TP_MAP_TABLE_H

#include "lib/base.h"

/* All zeroes is an empty table. */
struct table {
    struct entry *entries;
};

/* NULL if the key is absent. */
void *table_get(const struct table *table, const void *key, size_t len);

/* Where the key's value is kept, which is NULL at first. Copies the key. */
void **table_slot(struct table *table, const void *key, size_t len);

/* `items`, which holds `count`, or a copy with room for one more. Start with NULL and 0. */
void *array_grown(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* The new last item, to be assigned to. Earlier items may move. */
#define APPEND(items, count)                                                                       \
    (*((items) = array_grown(items, count, sizeof *(items)), &(items)[(count)++]))

#endif
