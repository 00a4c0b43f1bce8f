#include "sql/store/audit.h"

#include <inttypes.h>
#include <string.h>

#include "lib/clock.h"

#include "lib/records.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/acting.h"
#include "sql/memo.h"

#define MOST_SUBJECT_BYTES 200
#define MOST_AT_ONCE 4096
#define COUNTED_TOGETHER 1024

struct leaf {
    int64_t seq, at;
    const char *kind, *actor, *subject;
    int64_t journal;
    const char *content_hash;
};

static const char *text_of(const struct leaf *leaf)
{
    json_t *parts = json_array();

    PUSH(parts, leaf->seq);
    PUSH(parts, leaf->at);
    PUSH(parts, leaf->kind);
    PUSH(parts, leaf->actor);
    PUSH(parts, leaf->subject);
    PUSH(parts, leaf->journal);
    PUSH(parts, leaf->content_hash);
    return json_text(parts);
}

static struct hash hash_of(const struct leaf *leaf)
{
    return merkle_leaf(text_of(leaf));
}

struct hash audit_leaf(const json_t *row)
{
    return merkle_leaf(audit_leaf_text(row));
}

const char *audit_leaf_text(const json_t *row)
{
    return text_of(&(struct leaf){json_int(row, "seq"), json_int(row, "at"), json_str(row, "kind"),
                                  json_str(row, "actor"), json_str(row, "subject"),
                                  json_int(row, "journal"), json_str(row, "content_hash")});
}

int64_t audit_size(struct db *db)
{
    return db_int(db, "SELECT max(seq) FROM audit");
}

static struct hash peak_at(struct db *db, int64_t seq)
{
    return hash_read(db_text(db, "SELECT peak FROM audit WHERE seq = ?", seq));
}

void audit_frontier(struct db *db, int64_t size, struct frontier *frontier)
{
    frontier->size = size;
    for (int height = 0; size >> height; height++)
        if (size >> height & 1)
            frontier->peaks[height] = peak_at(db, size >> height << height);
}

/* The tree so far, with those of its peaks that the next leaf will be joined to. */
static struct log_ends *tree_for_next(struct db *db)
{
    struct log_ends *ends = memo_ends(db_memo(db));

    if (!ends->audit_known) {
        ends->audit.size = audit_size(db);
        ends->peaks_known = 0;
        ends->audit_known = true;
    }
    int64_t size = ends->audit.size;
    for (int height = 0; size >> height & 1; height++)
        if (!(ends->peaks_known >> height & 1))
            ends->audit.peaks[height] = peak_at(db, size >> height << height);
    ends->peaks_known |= (uint64_t)(size ^ (size + 1));
    return ends;
}

static const char *as_text(const char *text)
{
    return json_string_value(JSON(text));
}

static void add(struct db *db, const char *kind, const char *actor, const char *subject,
                int64_t journal_id, const char *content)
{
    struct frontier *tree = &tree_for_next(db)->audit;
    struct leaf leaf = {tree->size + 1,
                        clock_now(),
                        kind,
                        as_text(actor),
                        as_text(text_clip(text_or(subject, ""), MOST_SUBJECT_BYTES)),
                        journal_id,
                        secret_hash(content, strlen(content))};
    struct hash peak = frontier_add(tree, hash_of(&leaf));

    db_exec(db, "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", leaf.seq, leaf.at, kind,
            leaf.actor, leaf.subject, journal_id, leaf.content_hash, hash_text(peak),
            journal_id ? NULL : content);
    if (leaf.seq % COUNTED_TOGETHER == 0)
        db_exec(
            db,
            "INSERT INTO audit_counts SELECT kind, count(*) FROM audit WHERE seq > " AUDIT_COUNTED
            " GROUP BY kind ON CONFLICT DO UPDATE SET entries = entries + excluded.entries");
}

void audit_add(struct db *db, const char *kind, const char *actor, const char *subject,
               const json_t *content)
{
    add(db, kind, actor, subject, 0, secret_salted(json_text(content)));
}

struct audit_seal audit_seal(struct db *db, const char *mission_id, const char *content)
{
    add(db, AUDIT_EVIDENCE, ACTOR_ENGINE, mission_id, 0, content);

    int64_t seq = audit_size(db);
    return (struct audit_seal){seq, db_int(db, "SELECT at FROM audit WHERE seq = ?", seq)};
}

static bool is_secret(const char *name)
{
    static const char *const words[] = {"api_key", "apikey", "custom_headers", "password"};

    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    return false;
}

static json_t *without_secrets(const json_t *value)
{
    json_t *copy = json_is_array(value) ? json_array() : json_object();
    const char *name;
    json_t *member;

    if (!json_is_array(value) && !json_is_object(value))
        return (json_t *)value;
    EACH (item, value)
        PUSH(copy, without_secrets(item));
    json_object_foreach ((json_t *)value, name, member)
        PUT(copy, name, is_secret(name) ? JSON("(not recorded)") : without_secrets(member));
    return copy;
}

const char *audit_actor(const struct db *db)
{
    return text_or(db_acting(db).actor, ACTOR_OPERATOR);
}

void audit_change(struct db *db, const char *subject, const json_t *content)
{
    audit_add(db, AUDIT_CHANGE, audit_actor(db), subject, without_secrets(content));
}

/* The first host was entered at the call's start. Only its result can tell of the rest. */
static void add_redirects(struct db *db, const struct journal_row *row, const char *actor,
                          const json_t *result)
{
    EACH (host, json_get(result, "redirects"))
        audit_add(db, AUDIT_EGRESS, actor, json_string_value(host),
                  OBJECT(KV("purpose", json_get(result, "name")),
                         KV("mission_id",
                            db_text(db, "SELECT id FROM missions WHERE number = ?", row->mission)),
                         KV("run_id", row->run)));
}

void audit_record(struct db *db, const struct journal_row *row, const char *actor,
                  const json_t *record)
{
    enum record_kind kind = record_kind(record);
    const char *content = strf("%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64 "\n%s", row->mission,
                               row->run, row->seq, row->at, row->text);
    const char *class = AUDIT_RUN;
    const char *subject = json_str(record, "kind");

    /* The log already has the call or the request that it tells of. */
    if (json_get(record, "inherited")) {
        add(db, class, actor, subject, row->id, content);
        return;
    }
    if (kind == RECORD_TOOL_RESULT)
        add_redirects(db, row, actor, record);
    if ((kind == RECORD_TOOL_START || kind == RECORD_TOOL_RESULT) && !json_get(record, "host")) {
        class = AUDIT_TOOL;
        subject = json_str(record, "name");
    } else if (json_get(record, "host")) {
        class = kind == RECORD_MODEL_CALL ? AUDIT_EGRESS : AUDIT_BLOCKED;
        subject = json_str(record, "host");
    }
    add(db, class, actor, subject, row->id, content);
}

static void add_stored(void *frontier, struct db_cells *row)
{
    SCOPE;
    (void)frontier_add(frontier, hash_of(&(struct leaf){db_cell_int(row, 0), db_cell_int(row, 1),
                                                        db_cell_text(row, 2), db_cell_text(row, 3),
                                                        db_cell_text(row, 4), db_cell_int(row, 5),
                                                        db_cell_text(row, 6)}));
}

int64_t audit_extend(struct db *db, struct frontier *frontier)
{
    int64_t before = frontier->size;

    (void)db_each(db, add_stored, frontier,
                  "SELECT " AUDIT_LEAF_COLUMNS " FROM audit a WHERE seq > ? ORDER BY seq LIMIT ?",
                  before, MOST_AT_ONCE);
    return frontier->size - before;
}
