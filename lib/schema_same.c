/* schema_same.c - when a schema takes two values for the same. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/schema_walk.h"
#include "lib/sha.h"

/* False for what is no number, has a fraction or is too large. */
static bool as_whole(const json_t *value, int64_t *whole)
{
    double real = json_real_value(value);
    bool fits = json_is_real(value) && real == floor(real) && fabs(real) < 0x1p63;

    *whole = fits ? (int64_t)real : json_integer_value(value);
    return fits || json_is_integer(value);
}

bool schema_same(const json_t *value, const json_t *other)
{
    int64_t whole, other_whole;
    const char *name;
    json_t *member;

    if (as_whole(value, &whole) && as_whole(other, &other_whole))
        return whole == other_whole;
    if (!json_is_array(value) && !json_is_object(value))
        return json_equal(value, other);
    if (!other || json_typeof(value) != json_typeof(other) ||
        json_array_size(value) != json_array_size(other) ||
        json_object_size(value) != json_object_size(other))
        return false;
    EACH (item, value)
        if (!schema_same(item, json_array_get(other, item_index)))
            return false;
    json_object_foreach ((json_t *)value, name, member)
        if (!schema_same(member, json_object_get(other, name)))
            return false;
    return true;
}

static uint64_t mixed(uint64_t before, const void *bytes, size_t len)
{
    unsigned char hash[SHA256_BYTES];

    sha256(hash, &before, sizeof before, bytes, len);
    memcpy(&before, hash, sizeof before);
    return before;
}

/* The members of an object are summed, since their order does not count. */
static uint64_t hash_of(const json_t *value)
{
    uint64_t hash = json_typeof(value);
    double real = json_real_value(value);
    int64_t whole;
    const char *name;
    json_t *member;

    if (as_whole(value, &whole))
        return mixed(JSON_INTEGER, &whole, sizeof whole);
    if (json_is_real(value))
        return mixed(hash, &real, sizeof real);
    if (json_is_string(value))
        return mixed(hash, json_string_value(value), json_string_length(value));
    EACH (item, value)
        hash = mixed(hash_of(item), &hash, sizeof hash);
    json_object_foreach ((json_t *)value, name, member)
        hash += mixed(hash_of(member), name, strlen(name));
    return hash;
}

struct hashed {
    uint64_t hash;
    const json_t *value;
};

static int by_hash(const void *left, const void *right)
{
    const struct hashed *one = left, *other = right;

    return (one->hash > other->hash) - (one->hash < other->hash);
}

bool schema_has_repeats(const json_t *items)
{
    SCOPE;
    size_t count = json_array_size(items);
    struct hashed *all = scope_alloc((count + 1) * sizeof *all);

    EACH (item, items)
        all[item_index] = (struct hashed){hash_of(item), item};
    qsort(all, count, sizeof *all, by_hash);
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count && all[j].hash == all[i].hash; j++)
            if (schema_same(all[i].value, all[j].value))
                return true;
    return false;
}
