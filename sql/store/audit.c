#include "sql/store/audit.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/fields.h"
#include "lib/records.h"
#include "lib/secret.h"
#include "lib/text.h"

#define MOST_SUBJECT_BYTES 200
#define MOST_AT_ONCE 4096

struct hash audit_leaf(const json_t *row)
{
    json_t *parts = json_array();

    for (const char *const *name =
             CHOICES("seq", "at", "kind", "actor", "subject", "journal", "content_hash");
         *name; name++)
        PUSH(parts, json_get(row, *name));
    return merkle_leaf(json_text(parts));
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

static void add(struct db *db, const char *kind, const char *actor, const char *subject,
                int64_t journal_id, const char *content)
{
    int64_t seq = audit_size(db) + 1;
    json_t *row = OBJECT(
        KV("seq", seq), KV("at", clock_now()), KV("kind", kind), KV("actor", actor),
        KV("subject", text_clip(text_or(subject, ""), MOST_SUBJECT_BYTES)),
        KV("journal", journal_id), KV("content_hash", secret_hash(content, strlen(content))));
    struct hash peak = audit_leaf(row);

    for (int64_t width = 1; (seq & width) == 0; width *= 2)
        peak = merkle_node(peak_at(db, seq - width), peak);
    db_exec(db, "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", seq, json_int(row, "at"),
            kind, json_str(row, "actor"), json_str(row, "subject"), journal_id,
            json_str(row, "content_hash"), hash_text(peak), journal_id ? NULL : content);
}

void audit_add(struct db *db, const char *kind, const char *actor, const char *subject,
               const json_t *content)
{
    add(db, kind, actor, subject, 0, json_text(content));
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

void audit_change(struct db *db, const char *subject, const json_t *content)
{
    audit_add(db, AUDIT_CHANGE, ACTOR_OPERATOR, subject, without_secrets(content));
}

void audit_record(struct db *db, int64_t journal_id, const char *actor, const json_t *record)
{
    enum record_kind kind = record_kind(record);
    const char *content =
        db_text(db, "SELECT " AUDIT_JOURNAL_CONTENT " FROM journal j WHERE id = ?", journal_id);
    const char *class = AUDIT_RUN;
    const char *subject = json_str(record, "kind");

    if (kind == RECORD_TOOL_START || kind == RECORD_TOOL_RESULT) {
        class = AUDIT_TOOL;
        subject = json_str(record, "name");
    } else if (json_get(record, "host")) {
        class = kind == RECORD_MODEL_CALL ? AUDIT_EGRESS : AUDIT_BLOCKED;
        subject = json_str(record, "host");
    }
    if (content)
        add(db, class, actor, subject, journal_id, content);
}

int64_t audit_extend(struct db *db, struct frontier *frontier)
{
    json_t *rows =
        db_rows(db, "SELECT " AUDIT_LEAF_COLUMNS " FROM audit a WHERE seq > ? ORDER BY seq LIMIT ?",
                frontier->size, MOST_AT_ONCE);

    EACH (row, rows)
        (void)frontier_add(frontier, audit_leaf(row));
    return (int64_t)json_array_size(rows);
}
