/* merkle.h - the Merkle tree of RFC 6962, over SHA-256.
 *
 * A tree of n leaves is made of complete subtrees, one for each 1 bit of n. Their hashes, its
 * frontier, are all that is needed to add a leaf or to give the root. */
#ifndef TP_MERKLE_H
#define TP_MERKLE_H

#include "lib/base.h"

struct hash {
    unsigned char bytes[32];
};

struct hash merkle_leaf(const char *text);
struct hash merkle_node(struct hash left, struct hash right);

/* Hex, in scope; and back, where anything but 64 hex digits reads as zeroes. */
char *hash_text(struct hash hash);
struct hash hash_read(const char *text);
bool hash_is(struct hash hash, const char *text);

/* All zeroes is the empty tree. */
struct frontier {
    int64_t size;
    struct hash peaks[64]; /* by height; meaningful where size has that bit */
};

/* Returns the hash of the largest complete subtree that ends with this leaf. */
struct hash frontier_add(struct frontier *frontier, struct hash leaf);
struct hash frontier_root(const struct frontier *frontier);

/* How many of a node's leaves, which are at least two, lie under its left child. */
int64_t merkle_left_width(int64_t width);

/* Proves many leaves at once. Leaves count from 1, and `known` is in rising order. */
struct merkle_proof {
    struct known_leaf {
        int64_t number;
        struct hash hash;
    } * known;
    size_t count;

    /* Gives the node over leaves (after, last]. It is called for each largest subtree that holds
     * no known leaf, from left to right. */
    struct hash (*other)(void *context, int64_t after, int64_t last);
    void *context;
};

/* The root of a tree of `size` leaves. No known leaf may lie beyond it. */
struct hash merkle_prove(const struct merkle_proof *proof, int64_t size);

#endif
