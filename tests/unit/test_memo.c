/* What a connection remembers must go whenever it could be wrong. */
#include "tests/unit/unit.h"

#include "lib/records.h"
#include "sql/memo.h"
#include "sql/store/audit.h"
#include "sql/store/journal.h"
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

static void a_part_of_a_transaction_fails_alone(UNUSED void **state)
{
    db_begin(db);
    db_begin_part(db);
    add_model(db, "first");
    assert_true(db_end_part(db, true, &err));

    db_begin_part(db);
    add_model(db, "refused");
    audit_add(db, AUDIT_CHANGE, "tester", "refused", json_object());
    assert_int_equal(models(), 2);
    assert_true(db_end_part(db, false, &err));
    assert_int_equal(models(), 1);

    db_begin_part(db);
    add_model(db, "broken");
    db_exec(db, "INSERT INTO accounts (period) VALUES ('hourly')");
    assert_false(db_end_part(db, true, &err));
    assert_non_null(strstr(err.detail, "CHECK constraint failed"));

    db_begin_part(db);
    add_model(db, "last");
    audit_add(db, AUDIT_CHANGE, "tester", "last", json_object());
    assert_true(db_end_part(db, true, &err));
    commit(db);
    assert_text(json_join(db_column(other, "SELECT id FROM models ORDER BY id"), " "),
                "first last");
    assert_int_equal(db_int(other, "SELECT count(*) FROM audit"), audit_size(other));
}

static void a_part_that_loses_the_transaction_fails_the_commit(UNUSED void **state)
{
    db_begin(db);
    db_begin_part(db);
    add_model(db, "lost");
    assert_true(db_end_part(db, true, &err));

    db_begin_part(db);
    db_exec(db, "INSERT OR ROLLBACK INTO accounts (period) VALUES ('hourly')");
    assert_false(db_end_part(db, true, &err));
    assert_false(db_commit(db, &err));
    assert_int_equal(db_int(db, "SELECT count(*) FROM models WHERE id = 'lost'"), 0);
}

static void a_page_of_a_journal_is_what_was_stored(UNUSED void **state)
{
    db_script(db, "PRAGMA foreign_keys = OFF");
    db_script(other, "PRAGMA foreign_keys = OFF");
    for (int round = 0; round < 100; round++) {
        SCOPE;
        struct db *writer = unit_below(4) ? db : other;
        const struct run run = {.id = unit_below(4) ? 1 : 2, .mission = 1, .agent_id = "tester"};

        db_begin(writer);
        for (size_t left = unit_below(4); left > 0; left--)
            journal_append(writer, &run,
                           record_new(RECORD_WAITING,
                                      OBJECT(KV("why", strf("%*d", 1 << unit_below(14), round)))));

        int64_t from = max64(journal_length(writer, run.id) - (int64_t)unit_below(6), 0);
        assert_true(json_equal(journal_page(writer, run.id, from),
                               db_column(writer,
                                         "SELECT record AS \"record:json\" FROM journal"
                                         " WHERE run = ? AND seq >= ? ORDER BY seq",
                                         run.id, from)));
        if (unit_below(4))
            commit(writer);
        else
            db_rollback(writer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_value_lasts_until_something_could_change_it),
        TEST(the_audit_tree_stays_whole_among_writers_and_rollbacks),
        TEST(a_part_of_a_transaction_fails_alone),
        TEST(a_part_that_loses_the_transaction_fails_the_commit),
        TEST(a_page_of_a_journal_is_what_was_stored),
    };
    SCOPE;

    if (!(db = unit_store_open()) || !(other = db_open(false, &err)))
        return EXIT_FAILURE;

    int failures = cmocka_run_group_tests_name("memo", tests, NULL, NULL);
    db_close(other);
    return failures + !unit_store_close(db);
}
