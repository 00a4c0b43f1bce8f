#include "sql/store/slots.h"

#include <inttypes.h>

#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/meta.h"
#include "sql/store/models.h"
#include "sql/store/runs.h"

json_t *fallbacks_get(struct db *db)
{
    json_t *stored = json_read(meta_text(db, META_FALLBACKS));

    return stored ? stored : json_array();
}

void fallbacks_set(struct db *db, const json_t *fallbacks)
{
    meta_set_text(db, META_FALLBACKS, json_text(fallbacks));
}

static const char *key_of(int64_t number)
{
    return strf("%" PRId64, number);
}

static void add(json_t *slots, json_t *slot, int64_t number, const json_t *run)
{
    const json_t *pin = json_get(json_get(run, "pins"), key_of(number));

    PUT(slot, "number", number);
    PUT(slot, "pinned", json_boolean(pin));
    PUT(slot, "latest", json_boolean(pin && number == json_int(run, "slot")));
    PUSH(slots, json_merge(slot, pin));
}

static void cap_replies(json_t *slots, int64_t cap)
{
    EACH (slot, cap ? slots : NULL) {
        int64_t own = json_int(slot, "max_tokens");
        PUT(slot, "max_tokens", min64(cap, own > 0 ? own : setting_int(SET_MAX_OUTPUT_TOKENS)));
    }
}

json_t *slots_of_run(struct db *db, int64_t run)
{
    json_t *row =
        db_row(db,
               "SELECT profile AS \"profile:json\", pins AS \"pins:json\", slot,"
               " (SELECT value FROM meta WHERE key = '" META_FALLBACKS "') AS \"fallbacks:json\""
               " FROM live JOIN runs ON id = run WHERE run = ?",
               run);
    json_t *slots = json_array();

    EACH (slot, json_get(json_get(row, "profile"), "slots"))
        if (json_is_object(slot))
            add(slots, slot, (int64_t)slot_index + 1, row);
    EACH (fallback, json_get(row, "fallbacks"))
        add(slots, fallback, AGENT_SLOTS + (int64_t)fallback_index + 1, row);
    cap_replies(slots, json_int(json_get(row, "profile"), "reply_cap"));
    return slots;
}

json_t *slot_of_run(struct db *db, int64_t run, int64_t number)
{
    EACH (slot, slots_of_run(db, run))
        if (json_int(slot, "number") == number)
            return slot;
    return NULL;
}

static void patch_pin(struct db *db, int64_t run, int64_t number, const json_t *patch)
{
    db_exec(db, "UPDATE live SET pins = json_patch(pins, ?) WHERE run = ?",
            OBJECT(KV(key_of(number), patch)), run);
}

void slot_note_call(struct db *db, int64_t run, const json_t *slot, const json_t *route)
{
    int64_t number = json_int(slot, "number");

    if (json_bool(slot, "latest"))
        return;
    if (!json_bool(slot, "pinned"))
        patch_pin(db, run, number,
                  OBJECT(KV("provider", json_get(route, "provider")),
                         KV("model_id", json_get(route, "asked"))));
    db_exec(db, "UPDATE runs SET slot = ?1, provider = ?2, model = ?3 WHERE id = ?4", number,
            json_str(route, "provider"), json_str(route, "model"), run);
}

void slot_learn(struct db *db, int64_t run, const json_t *learned)
{
    patch_pin(db, run, db_int(db, "SELECT slot FROM runs WHERE id = ?", run),
              OBJECT(KV("learned", learned)));
}

/* A parameter may have been refused for its value, or for the company that it was in. */
static bool may_be_to_blame(const json_t *slot)
{
    return json_get(slot, "extra_parameters") ||
           !!json_get(slot, "temperature") + !!json_get(slot, "top_p") + !!json_get(slot, "top_k") >
               1;
}

void slot_confirm(struct db *db, int64_t run)
{
    const json_t *latest = db_row(db, "SELECT slot, provider, model FROM runs WHERE id = ?", run);
    const json_t *slot = slot_of_run(db, run, json_int(latest, "slot"));
    json_t *learned = json_get(slot, "learned");

    if (!learned)
        return;
    (void)run_add_notice(db, run,
                         strf("Requests to %s were changed after it refused them: %s",
                              json_str(latest, "model"), json_text(learned)));

    /* A quota belongs to an account, and changes with it. */
    (void)json_object_del(learned, "max_request_tokens");
    if (may_be_to_blame(slot))
        (void)json_object_del(json_get(learned, "quirks"), "omit");
    if (text_blank(json_str(slot, "base_url")) && !json_get(slot, "key"))
        model_learn(db, json_str(latest, "provider"), json_str(latest, "model"), learned);
}
