/* Packs here are made by a forger who has the key, so only the rules themselves can catch them. */
#include "lib/evidence.h"

#include <inttypes.h>

#include "lib/buf.h"
#include "lib/head.h"
#include "lib/secret.h"
#include "tests/unit/unit.h"

#define KEY "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"
#define OTHER_KEY "1111111111111111111111111111111111111111111111111111111111111111"
#define MADE_AT 1700000000123
#define LOG_SIZE 43
#define SEAL_SEQ 41

#define RESULT "Done."
#define NOTE "Hello."

/* The places of the records below. */
enum { STARTED, CHILD_STARTED, CHILD_BEGINS, WROTE, CHILD_ENDS, FINISHED };

static const char *hash_of(const char *text)
{
    return secret_hash(text, strlen(text));
}

/* What goes into a pack. A record is {run, seq, record, mission?, withheld?}. */
static json_t *story(void)
{
    return unit_json(strf(
        "{'records': ["
        " {'run': 5, 'seq': 0, 'record': {'kind': 'started'}},"
        " {'run': 5, 'seq': 1, 'record': {'kind': 'child_started', 'run': 8}},"
        " {'run': 8, 'seq': 0, 'record': {'kind': 'started'}},"
        " {'run': 8, 'seq': 1, 'record': {'kind': 'tool_result', 'files': ["
        "   {'path': 'a.md', 'action': 'written', 'sha256': '%1$s'},"
        "   {'path': 'kept.md', 'action': 'written', 'vault': true},"
        "   {'path': 'gone.md', 'action': 'written'}, {'path': 'gone.md', 'action': 'deleted'}]}},"
        " {'run': 8, 'seq': 2, 'record': {'kind': 'finished'}},"
        " {'run': 5, 'seq': 2,"
        "  'record': {'kind': 'finished', 'status': 'completed', 'text_hash': '%2$s'}}],"
        " 'decided_for': 'm-1', 'result': '" RESULT "', 'note': '" NOTE "',"
        " 'mission': {'id': 'm-1', 'number': 3, 'status': 'completed'},"
        " 'runs': [{'id': 5, 'records': 3}, {'id': 8, 'parent': 5, 'records': 3}],"
        " 'deliverables': ["
        "  {'path': 'a.md', 'sha256': '%1$s', 'member': 'files/a.md', 'recorded': true}]}",
        hash_of(NOTE), hash_of(RESULT)));
}

struct forge {
    const char *leaves[LOG_SIZE + 1]; /* by number; NULL for another mission's */
    const char *proof;
    json_t *members;
    struct buf tar;
};

static const char *enter(struct forge *forge, int64_t seq, const char *kind, const char *subject,
                         int64_t journal, const char *content)
{
    return forge->leaves[seq] = strf("[%" PRId64 ",7,\"%s\",\"engine\",\"%s\",%" PRId64 ",\"%s\"]",
                                     seq, kind, subject, journal, hash_of(content));
}

static void add(struct forge *forge, const char *name, const char *text)
{
    static const char zeroes[TAR_BLOCK];
    struct tar_header header = tar_header("evidence-m-1", name, strlen(text), MADE_AT / 1000);

    buf_add(&forge->tar, header.bytes, TAR_BLOCK);
    buf_puts(&forge->tar, text);
    buf_add(&forge->tar, zeroes, tar_padding(strlen(text)));
    PUSH(forge->members,
         OBJECT(KV("name", name), KV("bytes", (int64_t)strlen(text)), KV("sha256", hash_of(text))));
}

static const char *journal_of(struct forge *forge, const json_t *records)
{
    const char *lines = "";

    EACH (row, records) {
        const char *text = json_text(json_get(row, "record"));
        const char *kind = json_str(json_get(row, "record"), "kind");
        const char *leaf = enter(forge, 3 * (int64_t)row_index + 4, "run", kind, 1,
                                 strf("%" PRId64 "/%" PRId64 "/%" PRId64 "/6\n%s",
                                      json_get(row, "mission") ? json_int(row, "mission") : 3,
                                      json_int(row, "run"), json_int(row, "seq"), text));

        lines =
            strf("%s%s\n", lines,
                 json_text(OBJECT(KV("run", json_get(row, "run")), KV("seq", json_get(row, "seq")),
                                  KV("at", 6), KV("leaf", leaf),
                                  KV("record", json_bool(row, "withheld") ? NULL : text))));
    }
    return lines;
}

static struct hash node(const struct forge *forge, int64_t after, int64_t last)
{
    struct frontier tree = {0};

    for (int64_t seq = after + 1; seq <= last; seq++)
        (void)frontier_add(&tree, merkle_leaf(text_or(forge->leaves[seq], strf("%" PRId64, seq))));
    return frontier_root(&tree);
}

static struct hash add_node(void *context, int64_t after, int64_t last)
{
    struct forge *forge = context;

    forge->proof = strf("%s%s\n", forge->proof, hash_text(node(forge, after, last)));
    return node(forge, after, last);
}

static void seal(struct forge *forge, const char *manifest, const char *key)
{
    struct known_leaf known[LOG_SIZE];
    struct merkle_proof proof = {known, 0, add_node, forge};
    struct frontier tree = {0};

    (void)enter(forge, SEAL_SEQ, "evidence", "m-1", 0,
                strf("{\"mission_id\":\"m-1\",\"manifest_sha256\":\"%s\"}", hash_of(manifest)));
    for (int64_t seq = 1; seq <= LOG_SIZE; seq++) {
        (void)frontier_add(&tree, node(forge, seq - 1, seq));
        if (forge->leaves[seq])
            known[proof.count++] = (struct known_leaf){seq, node(forge, seq - 1, seq)};
    }
    forge->proof = strf("%d\n7\n", SEAL_SEQ);
    (void)merkle_prove(&proof, LOG_SIZE);
    add(forge, EVIDENCE_MANIFEST, manifest);
    add(forge, EVIDENCE_PROOF, forge->proof);
    add(forge, EVIDENCE_HEAD, strf("%s\n", json_text(head_sign(key, &tree))));
}

static char *pack_of(json_t *from, const char *key, size_t *len)
{
    static const char end[2 * TAR_BLOCK];
    struct forge forge = {.members = json_array(), .tar = BUF(MIB)};
    const char *decision = json_text(OBJECT(KV("mission_id", json_get(from, "decided_for"))));
    const char *leaf = enter(&forge, 9, "decision", "tool", 0, decision);

    add(&forge, EVIDENCE_JOURNAL, journal_of(&forge, json_get(from, "records")));
    add(&forge, EVIDENCE_AUDIT,
        strf("%s\n", json_text(OBJECT(KV("leaf", leaf), KV("content", decision)))));
    add(&forge, EVIDENCE_RESULT, json_str(from, "result"));
    add(&forge, "files/a.md", json_str(from, "note"));
    if (json_get(from, "extra"))
        add(&forge, json_str(from, "extra"), "");
    add(&forge, EVIDENCE_RECEIPT, "{}");
    add(&forge, EVIDENCE_REPORT, "<p>A report.");
    seal(&forge,
         json_text(OBJECT(
             KV("format", EVIDENCE_FORMAT), KV("version", EVIDENCE_VERSION), KV("made_at", MADE_AT),
             KV("mission", json_get(from, "mission")), KV("runs", json_get(from, "runs")),
             KV("deliverables", json_get(from, "deliverables")), KV("members", forge.members))),
         key);
    buf_add(&forge.tar, end, sizeof end);
    *len = forge.tar.len;
    return buf_finish(&forge.tar);
}

static bool verifies(const char *bytes, size_t len, const char *public_key, struct error *err)
{
    SCOPE;
    struct evidence pack;

    return evidence_check_archive(bytes, len, public_key, &pack, err);
}

static const char *verdict_on(json_t *from)
{
    struct error err;
    size_t len = 0;
    const char *bytes = pack_of(from, KEY, &len);

    return verifies(bytes, len, head_public_key(KEY), &err) ? "verified" : strf("%s", err.detail);
}

static json_t *item(const json_t *from, const char *list, size_t index)
{
    return json_array_get(json_get(from, list), index);
}

static void a_pack_verifies_under_its_key_alone(UNUSED void **state)
{
    struct error err;
    size_t len = 0;
    char *bytes = pack_of(story(), OTHER_KEY, &len);

    assert_text(verdict_on(story()), "verified");
    assert_false(verifies(bytes, len, head_public_key(KEY), &err));
    assert_holds(err.detail, "not the one that you trust");

    char *named = memmem(bytes, len, head_public_key(OTHER_KEY), 64);
    for (const char *digit = head_public_key(KEY); *digit;)
        *named++ = *digit++;
    assert_false(verifies(bytes, len, head_public_key(KEY), &err));
    assert_holds(err.detail, "signature is not valid");
}

/* A hex digit becomes its capital, which a lax reader would take. */
static void a_change_to_any_byte_fails(UNUSED void **state)
{
    const char *key = head_public_key(KEY);
    struct error err;
    size_t len = 0;
    char *bytes = pack_of(story(), KEY, &len);

    for (size_t at = 0; at < len; at++) {
        char was = bytes[at];

        bytes[at] = (char)(was >= 'a' && was <= 'f' ? was ^ ' ' : was ^ 1 << unit_below(8));
        if (verifies(bytes, len, key, &err))
            fail_test("byte %zu of %zu can be changed", at, len);
        bytes[at] = was;
    }
    assert_true(verifies(bytes, len, key, &err));
    assert_false(verifies(bytes, len + 1, key, &err));
    for (size_t cut = 0; cut < len; cut += 1 + unit_below(100))
        assert_false(verifies(bytes, cut, key, &err));
}

static void no_record_can_be_left_out(UNUSED void **state)
{
    for (size_t gone = STARTED; gone <= FINISHED; gone++) {
        json_t *from = story();
        bool of_child = json_int(item(from, "records", gone), "run") == 8;

        PUT(item(from, "runs", of_child), "records", 2);
        (void)json_array_remove(json_get(from, "records"), gone);
        assert_holds(verdict_on(from), "missing");
    }
}

static void nor_a_whole_run(UNUSED void **state)
{
    json_t *from = story();

    for (size_t gone = CHILD_ENDS; gone >= CHILD_BEGINS; gone--)
        (void)json_array_remove(json_get(from, "records"), gone);
    (void)json_array_remove(json_get(from, "runs"), 1);
    PUT(from, "deliverables", json_array());
    assert_holds(verdict_on(from), "names run 8, which has been left out");
}

static void withholding_hides_no_start_or_end_of_a_run(UNUSED void **state)
{
    static const char *const verdicts[] = {[STARTED] = "verified",
                                           [CHILD_STARTED] = "may not be withheld",
                                           [CHILD_ENDS] = "may not be withheld"};

    for (size_t at = 0; at < COUNT(verdicts); at++) {
        json_t *from = story();

        PUT(item(from, "records", at), "withheld", json_true());
        if (verdicts[at])
            assert_holds(verdict_on(from), verdicts[at]);
    }
}

static const char *verdict_with(const char *changes)
{
    return verdict_on(json_overlay(story(), unit_json(changes)));
}

static void nothing_of_another_mission_passes_for_this_one(UNUSED void **state)
{
    json_t *from = story();

    PUT(item(from, "records", WROTE), "mission", 4);
    assert_holds(verdict_on(from), "line 4: the record does not match");
    assert_holds(verdict_with("{'decided_for': 'm-2'}"), "about another mission");
}

static void the_result_and_the_files_are_the_journals(UNUSED void **state)
{
    json_t *swapped = story(), *invented = story();

    assert_holds(verdict_with("{'result': 'Not done.'}"), "the result is not the one");
    assert_holds(verdict_with("{'mission': {'status': 'failed'}}"), "the result is not the one");
    assert_holds(verdict_with("{'note': 'Other.'}"), "not the file that the mission wrote");
    assert_holds(verdict_with("{'deliverables': []}"), "does not list a.md");

    PUT(swapped, "note", "Other.");
    PUT(item(swapped, "deliverables", 0), "sha256", hash_of("Other."));
    assert_holds(verdict_on(swapped), "does not list a.md");

    PUSH(json_get(invented, "deliverables"), unit_json("{'path': 'gone.md', 'recorded': true}"));
    assert_holds(verdict_on(invented), "did not write");
}

static void a_name_cannot_lead_out_of_the_folder_or_replace_another(UNUSED void **state)
{
    static const char *const names[] = {"../x",   "/x",         "files/../x",
                                        "a\\\\b", "files/a.md", "head.json"};

    assert_text(verdict_with("{'extra': 'files/b c.md'}"), "verified");
    for (size_t i = 0; i < COUNT(names); i++)
        assert_holds(verdict_with(strf("{'extra': '%s'}", names[i])), "unsafe or repeated");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_pack_verifies_under_its_key_alone),
        TEST(a_change_to_any_byte_fails),
        TEST(no_record_can_be_left_out),
        TEST(nor_a_whole_run),
        TEST(withholding_hides_no_start_or_end_of_a_run),
        TEST(nothing_of_another_mission_passes_for_this_one),
        TEST(the_result_and_the_files_are_the_journals),
        TEST(a_name_cannot_lead_out_of_the_folder_or_replace_another),
    };

    return cmocka_run_group_tests_name("evidence", tests, NULL, NULL);
}
