/* What a connection remembers must go whenever it could be wrong. */
#include "tests/unit/unit.h"

#include "sql/memo.h"
#include "sql/store/audit.h"
#include "tests/unit/store.h"

#define MODELS "SELECT count(*) FROM models"

static struct db *db, *other;
static struct error err;

static int64_t models(void)
{
    return json_integer_value(memo_query(db, MODELS));
}

static void commit(struct db *on)
{
    assert_true(db_commit(on, &err));
}

static void add_model(struct db *on, const char *id)
{
    db_exec(on, "INSERT OR IGNORE INTO providers (id, name, protocol) VALUES ('p', 'P', 'openai')");
    db_exec(on, "INSERT INTO models (id, provider_id, name) VALUES (?1, 'p', ?1)", id);
}

static void a_value_lasts_until_something_could_change_it(UNUSED void **state)
{
    db_begin(db);
    assert_int_equal(models(), 0);
    db_exec(db, "INSERT INTO accounts DEFAULT VALUES");
    commit(db);
    assert_null(memo_get(db_memo(db), MODELS)); /* outside a transaction, nothing is checked */

    db_begin(db);
    assert_non_null(memo_get(db_memo(db), MODELS));
    add_model(db, "own");
    assert_int_equal(models(), 1);
    db_rollback(db);

    db_begin_read(db);
    assert_int_equal(models(), 0);
    db_rollback(db);

    db_begin(other);
    add_model(other, "another's");
    commit(other);
    db_begin(db);
    assert_int_equal(models(), 1);
    db_exec(db, "DELETE FROM providers");
    assert_int_equal(models(), 0);
    commit(db);
}

static void the_audit_tree_stays_whole_among_writers_and_rollbacks(UNUSED void **state)
{
    struct frontier stored;
    struct frontier from_leaves = {0};

    for (int round = 0; round < 60; round++) {
        struct db *writer = unit_below(3) ? db : other;

        db_begin(writer);
        for (size_t left = unit_below(6); left > 0; left--)
            audit_add(writer, AUDIT_CHANGE, "tester", "subject", JSON(round));
        if (unit_below(4))
            commit(writer);
        else
            db_rollback(writer);
    }
    assert_true(audit_extend(db, &from_leaves) > 64);
    for (int64_t size = 1; size <= from_leaves.size; size++) {
        struct frontier leaves = {0};

        EACH (row, db_rows(db, "SELECT " AUDIT_LEAF_COLUMNS " FROM audit a WHERE seq <= ?", size))
            (void)frontier_add(&leaves, audit_leaf(row));
        audit_frontier(db, size, &stored);
        assert_text(hash_text(frontier_root(&stored)), hash_text(frontier_root(&leaves)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_value_lasts_until_something_could_change_it),
        TEST(the_audit_tree_stays_whole_among_writers_and_rollbacks),
    };
    SCOPE;

    if (!(db = unit_store_open()) || !(other = db_open(false, &err)))
        return EXIT_FAILURE;

    int failures = cmocka_run_group_tests_name("memo", tests, NULL, NULL);
    db_close(other);
    return failures + !unit_store_close(db);
}
