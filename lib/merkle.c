#include "lib/merkle.h"

#include <string.h>

#include "lib/arena.h"
#include "lib/encoding.h"
#include "lib/sha.h"
#include "lib/text.h"

/* The first byte keeps a leaf from ever passing for a node. */
static struct hash tagged(unsigned char tag, const void *bytes, size_t len)
{
    struct hash hash;

    sha256(hash.bytes, &tag, 1, bytes, len);
    return hash;
}

struct hash merkle_leaf(const char *text)
{
    return tagged(0, text, strlen(text));
}

struct hash merkle_node(struct hash left, struct hash right)
{
    const struct hash pair[] = {left, right};

    return tagged(1, pair, sizeof pair);
}

char *hash_text(struct hash hash)
{
    return sha256_text(hash.bytes);
}

struct hash hash_read(const char *text)
{
    struct hash hash;

    return hex_decode(text, hash.bytes, sizeof hash.bytes) ? hash : (struct hash){0};
}

bool hash_is(struct hash hash, const char *text)
{
    return text_is(hash_text(hash), text);
}

struct hash frontier_add(struct frontier *frontier, struct hash leaf)
{
    int height = 0;

    for (; frontier->size >> height & 1; height++)
        leaf = merkle_node(frontier->peaks[height], leaf);
    frontier->peaks[height] = leaf;
    frontier->size++;
    return leaf;
}

struct hash frontier_root(const struct frontier *frontier)
{
    struct hash root;
    bool any = false;

    sha256(root.bytes, "", 0, "", 0);
    for (int height = 0; frontier->size >> height; height++) {
        if (frontier->size >> height & 1) {
            root = any ? merkle_node(frontier->peaks[height], root) : frontier->peaks[height];
            any = true;
        }
    }
    return root;
}

int64_t merkle_left_width(int64_t width)
{
    int64_t left = 1;

    while (left < width - left)
        left *= 2;
    return left;
}

static struct hash prove(const struct merkle_proof *proof, size_t *next, int64_t after,
                         int64_t last)
{
    if (*next == proof->count || proof->known[*next].number > last)
        return proof->other(proof->context, after, last);
    if (last - after == 1)
        return proof->known[(*next)++].hash;

    int64_t middle = after + merkle_left_width(last - after);
    struct hash left = prove(proof, next, after, middle);
    return merkle_node(left, prove(proof, next, middle, last));
}

struct hash merkle_prove(const struct merkle_proof *proof, int64_t size)
{
    size_t next = 0;

    return prove(proof, &next, 0, size);
}
