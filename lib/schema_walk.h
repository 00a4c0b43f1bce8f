/* schema_walk.h - what the files behind schema.h share. */
#ifndef TP_SCHEMA_WALK_H
#define TP_SCHEMA_WALK_H

#include "lib/schema.h"

/* A place in the value. NULL is the whole. */
struct spot {
    const struct spot *above;
    const char *name; /* NULL for an item */
    size_t index;
};

struct walk;
typedef void walk_fn(struct walk *walk, const json_t *schema, const json_t *value,
                     const struct spot *spot);

struct walk {
    json_t *faults; /* NULL if they are only counted */
    size_t count, most;
    int depth;
    bool too_deep;
    walk_fn *more;         /* the keywords beyond the plain ones; may be NULL */
    struct effort *effort; /* for `more` */
};

walk_fn schema_walk;

/* A member that no `properties` or `patternProperties` covers. */
walk_fn schema_walk_extra;

/* `words` follow the name of the spot. */
void schema_fault(struct walk *walk, const struct spot *spot, const char *words);

/* In both, 1.0 is the same as 1. Neither copies a value. */
bool schema_same(const json_t *value, const json_t *other);
bool schema_has_repeats(const json_t *items);

/* What a "$ref" points at in its own schema, or NULL. */
const json_t *schema_resolve(const json_t *root, const char *ref);

/* The formats that are enforced, and whether text is of one of them. */
json_t *schema_formats(void);
bool schema_is_of_format(const char *format, const char *text);

#endif
