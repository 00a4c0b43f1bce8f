#include "lib/merkle.h"

#include <inttypes.h>

#include "lib/head.h"
#include "tests/unit/unit.h"

#define MOST_LEAVES 130

/* The first key pair of RFC 8032's test vectors. */
#define PRIVATE_KEY "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"
#define PUBLIC_KEY "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"
#define OTHER_KEY "1111111111111111111111111111111111111111111111111111111111111111"

static struct hash leaf(int64_t index)
{
    return merkle_leaf(strf("leaf %" PRId64, index));
}

/* The recursion of RFC 6962, section 2.1, over `count` leaves from `first`. */
static struct hash reference(int64_t first, int64_t count)
{
    int64_t left = 1;

    if (count == 1)
        return leaf(first);
    while (left * 2 < count)
        left *= 2;
    return merkle_node(reference(first, left), reference(first + left, count - left));
}

static json_t *signed_head(void)
{
    struct frontier tree = {0};

    while (tree.size < 5)
        (void)frontier_add(&tree, leaf(tree.size));
    return head_sign(PRIVATE_KEY, &tree);
}

static void leaves_and_the_empty_tree_hash_as_the_standard_says(UNUSED void **state)
{
    assert_text(hash_text(frontier_root(&(struct frontier){0})),
                "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    assert_text(hash_text(merkle_leaf("")),
                "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d");
    assert_text(hash_text(merkle_node(merkle_leaf("a"), merkle_leaf("b"))),
                "b137985ff484fb600db93107c77b0365c80d78f5b429ded0fd97361d077999eb");
}

static void the_frontier_agrees_with_the_recursion(UNUSED void **state)
{
    struct frontier tree = {0};

    for (int64_t size = 1; size <= MOST_LEAVES; size++) {
        int64_t width = size & -size;
        struct hash peak = frontier_add(&tree, leaf(size - 1));

        assert_int_equal(tree.size, size);
        assert_text(hash_text(peak), hash_text(reference(size - width, width)));
        assert_text(hash_text(frontier_root(&tree)), hash_text(reference(0, size)));
    }
}

static struct hash other_node(void *covered, int64_t after, int64_t last)
{
    *(int64_t *)covered += last - after;
    return reference(after, last - after);
}

static void any_leaves_prove_the_root_and_a_wrong_one_does_not(UNUSED void **state)
{
    struct known_leaf known[MOST_LEAVES];

    for (int64_t size = 1; size <= MOST_LEAVES; size++) {
        int64_t covered = 0;
        size_t sparseness = 1 + unit_below(12);
        struct merkle_proof proof = {known, 0, other_node, &covered};

        for (int64_t number = 1; number <= size; number++)
            if (unit_below(sparseness) == 0 || (number == size && proof.count == 0))
                known[proof.count++] = (struct known_leaf){number, leaf(number - 1)};
        assert_text(hash_text(merkle_prove(&proof, size)), hash_text(reference(0, size)));
        assert_int_equal(covered + (int64_t)proof.count, size);

        known[unit_below(proof.count)].hash = leaf(size);
        assert_false(hash_is(merkle_prove(&proof, size), hash_text(reference(0, size))));
    }
}

static void only_the_whole_hex_names_a_hash(UNUSED void **state)
{
    const char *hex = hash_text(leaf(0));

    assert_text(hash_text(hash_read(hex)), hex);
    assert_true(hash_is(leaf(0), hex));
    assert_false(hash_is(leaf(1), hex));
    assert_false(hash_is(leaf(0), text_copy(hex, 62)));
    assert_false(hash_is(leaf(0), strf("%s00", hex)));
    assert_false(hash_is(leaf(0), NULL));
}

static void a_head_verifies_under_its_key_alone(UNUSED void **state)
{
    const json_t *head = json_read(json_text(signed_head()));

    assert_text(head_public_key(PRIVATE_KEY), PUBLIC_KEY);
    assert_text(json_str(head, "root"), hash_text(reference(0, 5)));
    assert_true(head_is_signed_by(head, PUBLIC_KEY));
    assert_false(head_is_signed_by(head, head_public_key(OTHER_KEY)));
    assert_false(head_is_signed_by(head, ""));
    assert_false(head_is_signed_by(NULL, PUBLIC_KEY));
}

static void a_changed_head_does_not_verify(UNUSED void **state)
{
    const json_t *head = signed_head();
    const json_t *changes[] = {
        OBJECT(KV("size", 4)),
        OBJECT(KV("root", hash_text(reference(0, 4)))),
        OBJECT(KV("at", json_int(head, "at") + 1)),
        OBJECT(KV("signature", text_copy(json_str(head, "signature"), 126))),
        OBJECT(KV("signature", OTHER_KEY OTHER_KEY)),
    };

    for (size_t i = 0; i < COUNT(changes); i++)
        assert_false(head_is_signed_by(json_merge(json_deep_copy(head), changes[i]), PUBLIC_KEY));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(leaves_and_the_empty_tree_hash_as_the_standard_says),
        TEST(the_frontier_agrees_with_the_recursion),
        TEST(any_leaves_prove_the_root_and_a_wrong_one_does_not),
        TEST(only_the_whole_hex_names_a_hash),
        TEST(a_head_verifies_under_its_key_alone),
        TEST(a_changed_head_does_not_verify),
    };

    return cmocka_run_group_tests_name("merkle", tests, NULL, NULL);
}
