#include "sql/store/shelf.h"

#include <ctype.h>
#include <string.h>

#include "lib/fields.h"
#include "lib/text.h"
#include "sql/store/meta.h"

#define META_SHELF "shelf"
#define GB 1000000000
#define MOST_TAG_BYTES 300
#define MOST_SIZE 1e15

/* A rule of thumb, which docs/model-store.md states: the weights and a tenth, and this much for the
 * context. A tenth of the machine's memory is left for everything else. */
#define CONTEXT_BYTES ((int64_t)GB * 3 / 2)

static const struct field entry_fields[] = {
    {"tag", FIELD_LINE, .required = true},
    {"name", FIELD_LINE},
    {"provider", FIELD_LINE},
    {"description", FIELD_TEXT},
    {"size_bytes", FIELD_INT, .max = MOST_SIZE},
    {"estimated", FIELD_BOOL},
    {"tags", FIELD_LINES},
    {NULL},
};

static const struct field file_fields[] = {
    {"about", FIELD_TEXT},
    {"models", FIELD_OBJECTS, .fields = entry_fields, .required = true},
    {NULL},
};

bool shelf_is_tag(const char *tag)
{
    for (const char *c = tag; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("._-/:", *c))
            return false;
    return isalnum((unsigned char)*tag) && strlen(tag) <= MOST_TAG_BYTES && !strstr(tag, "//");
}

/* One spelling for all that Ollama takes to be the same model. */
static const char *key_of(const char *tag)
{
    char *key = strf("%s%s", tag, strchr(text_or(strrchr(tag, '/'), tag), ':') ? "" : ":latest");

    for (char *c = key; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return key;
}

bool shelf_load(struct db *db, const json_t *file, bool shipped, struct error *err)
{
    const json_t *checked = fields_check(file_fields, file, FIELDS_REFUSE_UNKNOWN, err);
    json_t *shelf =
        json_merge(json_object(), shipped ? NULL : json_read(meta_text(db, META_SHELF)));

    if (!checked)
        return false;
    EACH (entry, json_get(checked, "models")) {
        const char *tag = json_str(entry, "tag");
        if (!shelf_is_tag(tag))
            return fail(err, ERR_INVALID, "\"%s\" is not a model's tag, such as qwen3:8b.", tag);
        PUT(shelf, key_of(tag), entry);
    }
    meta_set_text(db, META_SHELF, json_text(shelf));
    return true;
}

/* By key. Only a model that Ollama has listed has a size. */
static json_t *installed(struct db *db, const char *provider_id)
{
    json_t *found = json_object();

    EACH (model, db_rows(db,
                         "SELECT name, learned AS \"learned:json\" FROM models"
                         " WHERE provider_id = ? AND json_extract(learned, '$.size') IS NOT NULL"
                         " AND NOT coalesce(json_extract(learned, '$.remote'), 0) ORDER BY name",
                         provider_id))
        PUT(found, key_of(json_str(model, "name")), model);
    return found;
}

json_t *shelf_entries(struct db *db, const char *provider_id)
{
    json_t *shelf = json_merge(json_object(), json_read(meta_text(db, META_SHELF)));

    EACH (model, json_values(installed(db, provider_id))) {
        const char *name = json_str(model, "name");
        const json_t *learned = json_get(model, "learned");
        json_t *tags = json_array();

        if (json_bool(learned, "supports_tools"))
            PUSH(tags, "tools");
        if (json_bool(learned, "supports_vision"))
            PUSH(tags, "vision");
        if (!json_get(shelf, key_of(name)))
            PUT(shelf, key_of(name),
                OBJECT(KV("tag", name), KV("description", "Already in this Ollama."),
                       KV("tags", tags)));
    }
    return json_values(shelf);
}

static const char *amount(int64_t bytes)
{
    return bytes < GB ? strf("%.0f MB", (double)bytes / 1e6) : strf("%.1f GB", (double)bytes / GB);
}

static int64_t need_of(int64_t size)
{
    return size + size / 10 + CONTEXT_BYTES;
}

static json_t *verdict(const char *fit, const char *why)
{
    return OBJECT(KV("fit", fit), KV("fit_why", why));
}

json_t *shelf_fit(int64_t size, const json_t *room)
{
    int64_t need = need_of(size);
    int64_t vram = json_int(room, "vram");
    int64_t memory = json_int(room, "memory") / 10 * 9;
    const char *needs = strf("It needs about %s", amount(need));

    if (json_get(room, "unknown"))
        return verdict("unknown", json_str(room, "unknown"));
    if (size <= 0)
        return verdict("unknown", "Its size is not known.");
    if (need <= vram)
        return verdict("gpu", strf("%s, and there are %s of VRAM.", needs, amount(vram)));

    const char *usable = strf("%s of usable RAM and %s", amount(memory),
                              vram ? strf("%s of VRAM", amount(vram)) : "no GPU that was found");
    if (need > vram + memory)
        return verdict("no", strf("%s, and this machine has only %s.", needs, usable));
    return verdict("cpu", strf("%s. With %s, it runs %son the CPU, which is slower.", needs, usable,
                               vram ? "partly " : ""));
}

static json_t *view(const json_t *entry, const json_t *model, const json_t *room)
{
    const char *tag = json_str(entry, "tag");
    const json_t *tags = json_get(entry, "tags");
    int64_t given =
        model ? json_int(json_get(model, "learned"), "size") : json_int(entry, "size_bytes");
    int64_t size = min64(max64(given, 0), (int64_t)MOST_SIZE);

    return json_merge(
        OBJECT(KV("id", tag), KV("tag", tag), KV("name", text_or(json_str(entry, "name"), tag)),
               KV("provider", text_or(json_str(entry, "provider"), "ollama")),
               KV("description", text_or(json_str(entry, "description"), "")),
               KV("size", size ? amount(size) : "unknown"),
               KV("vram", size ? amount(need_of(size)) : "unknown"),
               KV("size_bytes", size ? JSON(size) : NULL),
               KV("estimated", json_boolean(!model && json_bool(entry, "estimated"))),
               KV("tags", tags ? tags : json_array()), KV("installed", json_boolean(model))),
        shelf_fit(size, room));
}

json_t *shelf_views(struct db *db, const char *provider_id, const json_t *entries,
                    const json_t *room)
{
    const json_t *models = installed(db, provider_id);
    json_t *views = json_array();

    EACH (entry, entries) {
        const char *tag = text_or(json_str(entry, "tag"), "");
        if (shelf_is_tag(tag) || json_get(models, key_of(tag)))
            PUSH(views, view(entry, json_get(models, key_of(tag)), room));
    }
    return views;
}
