/* evidence_records.c - that a pack's records are one whole mission's; see evidence.h.
 *
 * A record's content fixes its mission, run and place. A run ends with `finished`, and names the
 * runs that it starts. So from the first run's records, any that is left out can be seen to be. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/evidence.h"
#include "lib/handled.h"
#include "lib/order.h"
#include "lib/records.h"
#include "lib/secret.h"
#include "lib/sha.h"
#include "lib/text.h"

enum { LEAF_SEQ, LEAF_AT, LEAF_KIND, LEAF_ACTOR, LEAF_SUBJECT, LEAF_JOURNAL, LEAF_HASH };

struct tally {
    int64_t run, expected, seen;
    bool finished;
};

struct reading {
    struct evidence *pack;
    struct tally *runs; /* by rising id, so the mission's first run comes first */
    size_t run_count;
    struct arena kept; /* for `written`, since each line has a scope of its own */
    json_t *written;   /* {path: sha256}, of what has been written and not deleted since */
};

typedef bool line_fn(struct reading *reading, const json_t *line, const json_t *leaf,
                     struct error *err);

static struct tally *tally_of(const struct reading *reading, int64_t run)
{
    return bsearch(&run, reading->runs, reading->run_count, sizeof *reading->runs, order_int64);
}

static const char *part(const json_t *leaf, size_t index)
{
    return json_string_value(json_array_get(leaf, index));
}

static bool list_runs(struct reading *reading, struct error *err)
{
    const json_t *runs = json_get(reading->pack->manifest, "runs");

    reading->runs = scope_alloc((json_array_size(runs) + 1) * sizeof *reading->runs);
    EACH (run, runs) {
        bool placed = run_index == 0 ? !json_get(run, "parent")
                                     : json_int(run, "id") > reading->runs[run_index - 1].run &&
                                           tally_of(reading, json_int(run, "parent"));
        if (!placed)
            return fail(err, ERR_INVALID, "The manifest's runs do not form one tree.");
        reading->runs[reading->run_count++] =
            (struct tally){json_int(run, "id"), json_int(run, "records")};
    }
    return reading->run_count > 0 || fail(err, ERR_INVALID, "The manifest lists no runs.");
}

static void note_files(struct reading *reading, const json_t *record)
{
    scope_enter(&reading->kept);
    EACH (file, json_get(record, "files")) {
        const char *path = json_bool(file, "vault") ? NULL : json_str(file, "path");

        if (path && text_is(json_str(file, "action"), FILE_DELETED))
            (void)json_object_del(reading->written, path);
        else if (path && text_is(json_str(file, "action"), FILE_WRITTEN))
            PUT(reading->written, path, json_str(file, "sha256"));
    }
    scope_leave(&reading->kept);
}

static bool check_outcome(const struct evidence *pack, const json_t *finished, struct error *err)
{
    const struct tar_member *result = evidence_member(pack, EVIDENCE_RESULT);

    return (text_is(secret_hash(result->bytes, result->len), json_str(finished, "text_hash")) &&
            text_is(json_str(json_get(pack->manifest, "mission"), "status"),
                    json_str(finished, "status"))) ||
           fail(err, ERR_INVALID, "the result is not the one that this record ends with.");
}

static bool take_record(struct reading *reading, struct tally *tally, const json_t *record,
                        struct error *err)
{
    enum record_kind kind = record_kind(record);
    bool names_run = (kind == RECORD_CHILD_STARTED || kind == RECORD_STEP) &&
                     json_get(record, "run") && !json_bool(record, "inherited");

    if (names_run && !tally_of(reading, json_int(record, "run")))
        return fail(err, ERR_INVALID, "it names run %" PRId64 ", which has been left out.",
                    json_int(record, "run"));
    if (kind == RECORD_TOOL_RESULT)
        note_files(reading, record);
    tally->finished = kind == RECORD_FINISHED;
    return !tally->finished || tally != reading->runs || check_outcome(reading->pack, record, err);
}

/* Never a record that starts or ends a run, so withholding cannot hide a gap. */
static bool may_be_withheld(const json_t *leaf)
{
    const char *subject = part(leaf, LEAF_SUBJECT);

    return text_is(part(leaf, LEAF_KIND), "tool") ||
           (text_is(part(leaf, LEAF_KIND), "run") &&
            (text_is(subject, "started") || text_is(subject, "hook_result")));
}

static bool take_journal_line(struct reading *reading, const json_t *line, const json_t *leaf,
                              struct error *err)
{
    struct evidence *pack = reading->pack;
    struct tally *tally = tally_of(reading, json_int(line, "run"));
    const char *text = json_str(line, "record");
    unsigned char hash[SHA256_BYTES];

    if (!tally || json_integer_value(json_array_get(leaf, LEAF_JOURNAL)) <= 0)
        return fail(err, ERR_INVALID, "it is not of one of the mission's runs.");
    if (tally->finished || json_int(line, "seq") != tally->seen++)
        return fail(err, ERR_INVALID, "run %" PRId64 " has a record missing or out of place.",
                    tally->run);
    pack->records++;
    if (!text) {
        pack->withheld++;
        return may_be_withheld(leaf) || fail(err, ERR_INVALID, "it may not be withheld.");
    }

    const char *place = strf("%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64 "\n",
                             json_int(json_get(pack->manifest, "mission"), "number"), tally->run,
                             json_int(line, "seq"), json_int(line, "at"));
    sha256(hash, place, strlen(place), text, strlen(text));
    if (!text_is(sha256_text(hash), part(leaf, LEAF_HASH)))
        return fail(err, ERR_INVALID, "the record does not match its audit entry.");
    return take_record(reading, tally, json_read(text), err);
}

static bool take_audit_line(struct reading *reading, const json_t *line, const json_t *leaf,
                            struct error *err)
{
    const char *content = text_or(json_str(line, "content"), "");

    if (!text_is(secret_hash(content, strlen(content)), part(leaf, LEAF_HASH)))
        return fail(err, ERR_INVALID, "the content does not match its audit entry.");
    return text_is(json_str(json_read(content), "mission_id"), reading->pack->mission_id) ||
           fail(err, ERR_INVALID, "it is about another mission.");
}

static bool take_line(struct reading *reading, const char *bytes, size_t len, int64_t *last,
                      line_fn *take, struct error *err)
{
    SCOPE;
    struct evidence *pack = reading->pack;
    const json_t *line = json_parse(bytes, len, err);
    const char *text = json_str(line, "leaf");
    const json_t *leaf = json_read(text);
    int64_t number = json_integer_value(json_array_get(leaf, LEAF_SEQ));

    if (!text || number <= *last)
        return fail(err, ERR_INVALID, "it has no leaf that follows the one before.");
    *last = number;
    pack->leaves[pack->leaf_count++] = (struct known_leaf){number, merkle_leaf(text)};
    return take(reading, line, leaf, err);
}

static size_t count_lines(const struct tar_member *member)
{
    const char *end = member->bytes + member->len;
    size_t count = 0;

    for (const char *at = member->bytes; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    return count;
}

static bool take_lines(struct reading *reading, const struct tar_member *member, line_fn *take,
                       struct error *err)
{
    const char *at = member->bytes, *end = at + member->len;
    int64_t last = 0;

    for (size_t number = 1; at < end; number++) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));

        if (!line_end)
            return fail(err, ERR_INVALID, "%s does not end with a line feed.", member->name);
        if (!take_line(reading, at, (size_t)(line_end - at), &last, take, err))
            return fail(err, ERR_INVALID, "%s, line %zu: %s", member->name, number, err->detail);
        at = line_end + 1;
    }
    return true;
}

static bool check_ends(const struct reading *reading, struct error *err)
{
    for (const struct tally *run = reading->runs; run < reading->runs + reading->run_count; run++)
        if (!run->finished || run->seen != run->expected)
            return fail(err, ERR_INVALID, "The last records of run %" PRId64 " are missing.",
                        run->run);
    return true;
}

static bool check_deliverables(const struct reading *reading, struct error *err)
{
    json_t *listed = json_object();
    const char *path;
    json_t *hash;

    EACH (deliverable, json_get(reading->pack->manifest, "deliverables"))
        if (json_bool(deliverable, "recorded"))
            PUT(listed, text_or(json_str(deliverable, "path"), ""), deliverable);
    json_object_foreach (reading->written, path, hash)
        if (!json_equal(hash, json_object_get(json_get(listed, path), "sha256")))
            return fail(err, ERR_INVALID, "The manifest does not list %s as the mission wrote it.",
                        text_clip(path, 200));
    return json_object_size(listed) == json_object_size(reading->written) ||
           fail(err, ERR_INVALID, "The manifest lists a file that the mission did not write.");
}

static bool sort_leaves(struct evidence *pack, struct error *err)
{
    qsort(pack->leaves, pack->leaf_count, sizeof *pack->leaves, order_int64);
    for (size_t i = 1; i < pack->leaf_count; i++)
        if (pack->leaves[i].number == pack->leaves[i - 1].number)
            return fail(err, ERR_INVALID, "Entry %" PRId64 " is there twice.",
                        pack->leaves[i].number);
    return true;
}

bool evidence_check_records(struct evidence *pack, struct error *err)
{
    const struct tar_member *journal = evidence_member(pack, EVIDENCE_JOURNAL);
    const struct tar_member *audit = evidence_member(pack, EVIDENCE_AUDIT);
    struct reading reading = {pack};

    pack->leaves =
        scope_alloc((count_lines(journal) + count_lines(audit) + 1) * sizeof *pack->leaves);
    scope_enter(&reading.kept);
    reading.written = json_object();
    scope_leave(&reading.kept);

    bool whole = list_runs(&reading, err) &&
                 take_lines(&reading, journal, take_journal_line, err) &&
                 take_lines(&reading, audit, take_audit_line, err) && check_ends(&reading, err) &&
                 check_deliverables(&reading, err) && sort_leaves(pack, err);
    arena_free(&reading.kept);
    return whole;
}
