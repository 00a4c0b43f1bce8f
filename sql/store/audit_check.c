#include "sql/store/audit_check.h"

#include <inttypes.h>
#include <string.h>

#include "lib/head.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/approvals.h"
#include "sql/store/audit.h"
#include "sql/store/audit_erasure.h"

#define PAGE_BYTES MIB
#define MOST_SENTENCES 20
#define MOST_DETAIL_BYTES (4 * KIB)

/* The row that an erasure leaves in the journal, to keep its id from being used again. */
#define EMPTIED "(j.mission = 0 AND j.record = '{}')"

/* With an entry come its content and, for a run's last record, the result that it vouches for. */
#define WITH_CONTENT                                                                               \
    "SELECT " AUDIT_LEAF_COLUMNS ", peak, j.run AS run_id, " AUDIT_ERASED_BY " AS erased_by,"      \
    " iif(journal, " AUDIT_JOURNAL_CONTENT ", content) AS content,"                                \
    " iif(subject = 'finished', coalesce(r.result, r.error), NULL) AS outcome_text, r.outcome,"    \
    " m.id AS mission_id FROM audit a LEFT JOIN journal j ON j.id = journal AND NOT " EMPTIED      \
    " LEFT JOIN runs r ON r.id = j.run"                                                            \
    " LEFT JOIN missions m ON m.number = j.mission"
#define OF_KINDS " WHERE (?1 IS NULL OR a.kind IN (SELECT value FROM json_each(?1)))"
#define RARE                                                                                       \
    " AND a.kind <> 'run' AND a.kind <> 'tool' AND a.kind <> 'egress'" /* as in its index */
#define PAGE " ORDER BY a.seq DESC LIMIT ?2 OFFSET ?3"

/* Its sentences live in its own arena, since each page of entries has a scope of its own. */
struct check {
    struct arena arena;
    json_t *problems, *notes;
    struct frontier tree;
    int64_t last_seq, seen, bad, journalled, erased;
    int64_t signed_size;
    struct hash signed_root;
};

static void say(struct check *check, json_t *list, const char *sentence)
{
    scope_enter(&check->arena);
    if (json_array_size(list) < MOST_SENTENCES)
        PUSH(list, sentence);
    scope_leave(&check->arena);
}

static const char *hash_of(const char *text)
{
    return text ? secret_hash(text, strlen(text)) : NULL;
}

static json_t *content_json(const json_t *row)
{
    const char *content = text_or(json_str(row, "content"), "");

    return json_read_own(json_int(row, "journal") ? strchr(content, '\n') : content);
}

/* Whether the ledger still says what a decision's entry does. */
static bool ledger_agrees(struct db *db, const json_t *row)
{
    const json_t *entry = content_json(row);
    const json_t *approval = approval_get(db, json_str(entry, "approval"));

    return json_equal(json_get(approval, "decision"), json_get(entry, "decision")) &&
           json_equal(json_object_get(approval, "reason"), json_object_get(entry, "reason")) &&
           text_is(json_str(approval, "decided_by"), json_str(row, "actor")) &&
           text_is(json_str(approval, "tool"), json_str(row, "subject")) &&
           text_is(hash_of(json_text(json_get(approval, "arguments"))),
                   json_str(entry, "arguments_hash"));
}

static bool is_erased(struct db *db, const json_t *row)
{
    return json_get(row, "erased_by") && !json_get(row, "run_id") &&
           audit_erasure_covers(db, json_int(row, "erased_by"), json_int(row, "seq"));
}

/* With its last records gone, nothing else would show a result that was put into an erased run. */
static bool has_regained_words(struct db *db, const json_t *row)
{
    return text_is(json_str(row, "subject"), AUDIT_ERASED) && !json_int(row, "journal") &&
           db_int(db,
                  "SELECT 1 FROM missions m JOIN runs ON mission = number WHERE m.id = ?"
                  " AND coalesce(result, error) IS NOT NULL",
                  json_str(content_json(row), "mission_id"));
}

/* What is wrong with an entry's content, or NULL. */
static const char *content_fault(struct db *db, const json_t *row)
{
    const char *what = json_int(row, "journal")
                           ? strf("journal record %" PRId64, json_int(row, "journal"))
                           : "content";

    if (is_erased(db, row))
        return NULL;
    if (!json_str(row, "content"))
        return strf("its %s is missing", what);
    if (!text_is(hash_of(json_str(row, "content")), json_str(row, "content_hash")))
        return strf("its %s no longer matches its hash", what);

    if (text_is(json_str(row, "kind"), AUDIT_DECISION) && !ledger_agrees(db, row))
        return "the ledger no longer agrees with this decision";
    if (has_regained_words(db, row))
        return "the mission that it erased has been given a result";

    const json_t *end = text_is(json_str(row, "subject"), "finished") ? content_json(row) : NULL;
    if (json_get(end, "text_hash") &&
        (!text_is(hash_of(json_str(row, "outcome_text")), json_str(end, "text_hash")) ||
         !text_is(json_str(row, "outcome"), json_str(end, "status"))))
        return strf("the result of run %" PRId64 " has been changed", json_int(row, "run_id"));
    return NULL;
}

static void check_entry(struct check *check, struct db *db, const json_t *row)
{
    int64_t seq = json_int(row, "seq");
    const char *fault = content_fault(db, row);

    if (seq != check->last_seq + 1)
        say(check, check->problems,
            strf("Entries %" PRId64 " to %" PRId64 " have been removed.", check->last_seq + 1,
                 seq - 1));

    /* A changed leaf changes every peak above it, so only the first mismatch says where. */
    struct hash peak = frontier_add(&check->tree, audit_leaf(row));
    if (!fault && json_array_size(check->problems) == 0 && !hash_is(peak, json_str(row, "peak")))
        fault = "it has been edited or moved";
    if (fault) {
        say(check, check->problems, strf("Entry %" PRId64 ": %s.", seq, fault));
        check->bad++;
    }
    if (text_is(json_str(row, "subject"), AUDIT_ACCEPTED) && !json_int(row, "journal"))
        say(check, check->notes,
            strf("At entry %" PRId64 " a person accepted the log as it then stood. Only a head "
                 "kept from before can vouch for the earlier entries.",
                 seq));
    if (check->tree.size == check->signed_size)
        check->signed_root = frontier_root(&check->tree);
    check->last_seq = seq;
    check->seen++;
    check->erased += !fault && json_get(row, "erased_by");
    check->journalled += json_get(row, "run_id") != NULL;
}

static bool check_page(struct check *check, struct db *db)
{
    SCOPE;
    json_t *rows =
        db_page(db, PAGE_BYTES, WITH_CONTENT " WHERE a.seq > ? ORDER BY a.seq", check->last_seq);

    EACH (row, rows)
        check_entry(check, db, row);
    return json_array_size(rows) > 0;
}

/* What is wrong with the head, or NULL. */
static const char *head_fault(const struct check *check, const json_t *head, const char *public_key)
{
    if (!head)
        return "The signed head is missing or unreadable.";
    if (!head_is_signed_by(head, public_key))
        return strf("The head is not signed by the key %s.", public_key);
    if (check->seen < check->signed_size)
        return strf("The log has been cut: %" PRId64 " entries were signed, and %" PRId64
                    " are there.",
                    check->signed_size, check->seen);
    if (!hash_is(check->signed_root, json_str(head, "root")))
        return "The entries do not add up to the signed root: the log has been rewritten.";
    return NULL;
}

json_t *audit_verify(struct db *db, const json_t *head, const char *public_key)
{
    struct check check = {.signed_size = json_int(head, "size")};

    scope_enter(&check.arena);
    check.problems = json_array();
    check.notes = json_array();
    scope_leave(&check.arena);
    check.signed_root = frontier_root(&check.tree);
    while (check_page(&check, db))
        continue;

    json_t *problems = json_deep_copy(check.problems);
    json_t *notes = json_deep_copy(check.notes);
    arena_free(&check.arena);

    /* Records from before there was an audit log lie below the first that it covers. */
    int64_t from = db_int(db, "SELECT json_extract(content, '$.journal_from') FROM audit"
                              " WHERE seq = 1 AND json_valid(content)");
    int64_t stray =
        db_int(db, "SELECT count(*) FROM journal j WHERE (id < 1 OR id > ?) AND NOT " EMPTIED,
               from) -
        check.journalled;
    int64_t early = db_int(db, "SELECT count(*) FROM audit WHERE seq < 1");
    if (from > 0)
        PUSH(notes, strf("The log began after journal record %" PRId64
                         ", and does not cover those up to it.",
                         from));
    if (check.erased > 0)
        PUSH(notes,
             strf("The content of %" PRId64 " entries has been erased. The entries \"" AUDIT_ERASED
                  "\" say which, and by whom.",
                  check.erased));
    if (early > 0)
        PUSH(problems, strf("%" PRId64 " entries have been added before the first.", early));
    if (stray > 0)
        PUSH(problems, strf("%" PRId64 " journal records have no audit entry.", stray));

    /* Without a good head, no entry is proven. */
    const char *fault = head_fault(&check, head, public_key);
    if (fault)
        PUSH(problems, fault);
    int64_t total = max64(check.seen, check.signed_size) + max64(stray, 0) + early;
    int64_t verified = fault ? 0 : check.seen - check.bad;
    bool secure = json_array_size(problems) == 0;

    return OBJECT(KV("status", secure ? "SECURE" : "TAMPERED"),
                  KV("integrity_score", secure ? 1.0 : (double)verified / (double)max64(total, 1)),
                  KV("verified_count", verified), KV("total_count", total),
                  KV("unsigned_count", max64(check.seen - check.signed_size, 0)),
                  KV("erased_count", check.erased), KV("problems", problems), KV("notes", notes),
                  KV("head", head));
}

bool audit_was_just_accepted(struct db *db)
{
    return db_int(db, "SELECT 1 FROM audit WHERE seq >= ? AND subject = ? AND NOT journal",
                  audit_size(db) - 1, AUDIT_ACCEPTED);
}

bool audit_head_holds(struct db *db, const json_t *head, const char *public_key)
{
    struct frontier tree;

    audit_frontier(db, max64(json_int(head, "size"), 0), &tree);
    return head_is_signed_by(head, public_key) &&
           hash_is(frontier_root(&tree), json_str(head, "root"));
}

/* The hash of entries (after, last], with `row` standing in for the stored entry of its number.
 * Subtrees that it is not in come from stored peaks, so this is an inclusion proof. */
static struct hash subtree(struct db *db, int64_t after, int64_t last, const json_t *row)
{
    int64_t seq = json_int(row, "seq");
    int64_t width = last - after;
    bool holds_row = seq > after && seq <= last;

    if (!holds_row && width == (last & -last))
        return hash_read(db_text(db, "SELECT peak FROM audit WHERE seq = ?", last));
    if (width == 1)
        return audit_leaf(
            holds_row
                ? row
                : db_row(db, "SELECT " AUDIT_LEAF_COLUMNS " FROM audit a WHERE seq = ?", last));

    int64_t left = merkle_left_width(width);
    return merkle_node(subtree(db, after, after + left, row), subtree(db, after + left, last, row));
}

struct hash audit_node(struct db *db, int64_t after, int64_t last)
{
    return subtree(db, after, last, NULL);
}

static struct hash stored_node(void *db, int64_t after, int64_t last)
{
    return audit_node(db, after, last);
}

/* One proof for all the signed rows of a page, newest first, since their paths are mostly shared.
 */
static bool all_are_included(struct db *db, const json_t *rows, int64_t size, const char *root)
{
    size_t count = json_array_size(rows);
    struct merkle_proof proof = {scope_alloc((count + 1) * sizeof *proof.known), 0, stored_node,
                                 db};

    while (count > 0) {
        const json_t *row = json_array_get(rows, --count);
        int64_t seq = json_int(row, "seq");

        if (seq < 1)
            return false;
        if (seq <= size)
            proof.known[proof.count++] = (struct known_leaf){seq, audit_leaf(row)};
    }
    return proof.count > 0 && hash_is(merkle_prove(&proof, size), root);
}

json_t *audit_list(struct db *db, const json_t *head, const char *public_key, const json_t *kinds,
                   int64_t offset, int64_t most)
{
    bool trusted = head_is_signed_by(head, public_key);
    int64_t signed_size = trusted ? json_int(head, "size") : 0;
    json_t *entries = json_array();

    bool rare = kinds && !json_holds(kinds, AUDIT_RUN) && !json_holds(kinds, AUDIT_TOOL) &&
                !json_holds(kinds, AUDIT_EGRESS);
    const char *query = rare ? WITH_CONTENT OF_KINDS RARE PAGE : WITH_CONTENT OF_KINDS PAGE;
    const json_t *rows = db_rows(db, query, kinds, most, offset);
    const char *root = json_str(head, "root");
    bool included = all_are_included(db, rows, signed_size, root);

    EACH (row, rows) {
        bool erased = is_erased(db, row);
        const json_t *content = erased ? NULL : content_json(row);
        bool verified = json_int(row, "seq") <= signed_size && !content_fault(db, row) &&
                        (included || hash_is(subtree(db, 0, signed_size, row), root));
        bool awaits = trusted && json_int(row, "seq") > signed_size && !content_fault(db, row);
        bool small = strlen(text_or(json_str(row, "content"), "")) <= MOST_DETAIL_BYTES;

        PUSH(entries,
             OBJECT(KV("seq", json_get(row, "seq")), KV("at", json_time(json_int(row, "at"))),
                    KV("kind", json_get(row, "kind")), KV("actor", json_get(row, "actor")),
                    KV("subject", json_get(row, "subject")),
                    KV("mission_id",
                       text_or(json_str(row, "mission_id"), json_str(content, "mission_id"))),
                    KV("run_id", json_get(row, "run_id")),
                    KV("event", json_int(row, "journal") ? json_get(content, "kind") : NULL),
                    KV("detail", small ? content : NULL),
                    KV("content_hash", json_get(row, "content_hash")), KV("is_verified", verified),
                    KV("awaits_signature", awaits),
                    KV("erased_by", erased ? json_get(row, "erased_by") : NULL)));
    }
    return entries;
}

int64_t audit_count(struct db *db, const json_t *kinds)
{
    if (!kinds)
        return audit_size(db);
    return db_int(db,
                  "SELECT (SELECT coalesce(sum(entries), 0) FROM audit_counts a" OF_KINDS
                  ") + count(*) FROM audit a" OF_KINDS " AND seq > " AUDIT_COUNTED,
                  kinds);
}
