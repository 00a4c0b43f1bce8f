#include "sql/store/fork_runs.h"

#include <string.h>

#include "lib/persona.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/runs.h"
#include "sql/store/toolbox.h"

static json_t *skills_left(struct db *db, const json_t *had, const json_t *has)
{
    json_t *left = json_array();

    EACH (skill, had) {
        const struct tool *tool = toolbox_find(db, json_string_value(skill));

        if (json_holds(has, json_string_value(skill)) || (tool && tool_is_granted(tool, has)))
            PUSH(left, skill);
    }
    return left;
}

static bool same_text(const json_t *one, const json_t *other, const char *name)
{
    return text_is(text_or(json_str(one, name), ""), text_or(json_str(other, name), ""));
}

/* The slot in the same place is asked first, since two may have different keys for one provider. */
static void renew_key(json_t *slot, size_t place, const json_t *slots_now)
{
    (void)json_object_del(slot, "key");
    for (size_t i = 0; json_is_object(slot) && i < AGENT_SLOTS; i++) {
        const json_t *now = json_array_get(slots_now, (place + i) % AGENT_SLOTS);

        if (!json_is_object(now) || !same_text(slot, now, "provider") ||
            !same_text(slot, now, "base_url"))
            continue;
        if (json_get(now, "key"))
            PUT(slot, "key", json_get(now, "key"));
        return;
    }
}

/* A key that came with the task stays. Such a one differs from what `own` has in its place. */
static void renew_keys(json_t *profile, const json_t *slots_now)
{
    const json_t *own = json_get(json_get(profile, "own"), "slots");

    EACH (slot, json_get(profile, "slots"))
        if (!own || !json_get(slot, "key") ||
            same_text(slot, json_array_get(own, slot_index), "key"))
            renew_key(slot, slot_index, slots_now);
    EACH (slot, own)
        renew_key(slot, slot_index, slots_now);
}

const char *fork_payer(struct db *db, int64_t run)
{
    return db_text(db, "SELECT payer_id FROM runs WHERE id = ?", run);
}

json_t *fork_profile(struct db *db, int64_t run)
{
    const json_t *agent = agent_for_work(db, fork_payer(db, run));
    const json_t *now = agent_profile(agent);
    json_t *profile = run_profile(db, run);

    if (!json_get(profile, "slots"))
        return json_merge(json_object(), now);
    PUT(profile, "skills", skills_left(db, json_get(profile, "skills"), json_get(now, "skills")));
    renew_keys(profile, json_get(now, "slots"));
    return profile;
}

static json_t *first_record(struct db *db, int64_t run)
{
    return db_value(db,
                    "SELECT json_remove(record, '$.images', '$.history') AS \"record:json\""
                    " FROM journal WHERE run = ? AND seq = 0",
                    run);
}

static json_t *forked_records(struct db *db, int64_t run, int64_t from)
{
    return db_column(db,
                     "SELECT record AS \"record:json\" FROM journal WHERE run = ? AND seq >= ?"
                     " AND record GLOB '{\"kind\":\"forked\"*' ORDER BY seq",
                     run, from);
}

json_t *fork_prompt(struct db *db, int64_t run)
{
    EACH (forked, json_reversed(forked_records(db, run, 0)))
        if (json_get(forked, "prompt"))
            return OBJECT(KV("prompt", json_get(forked, "prompt")),
                          KV("prompt_at", json_get(forked, "prompt_at")));

    const json_t *started = first_record(db, run);
    const json_t *who = json_merge(json_merge(json_object(), run_profile(db, run)),
                                   db_row(db,
                                          "SELECT agent_id AS id, agent_name AS name,"
                                          " ephemeral AS \"ephemeral:bool\" FROM runs WHERE id = ?",
                                          run));
    size_t place = (size_t)max64(json_int(started, "slot"), 1) - 1;
    const char *own = persona_prompt(who, json_array_get(json_get(who, "slots"), place));
    const char *opening = strf("%s%s", persona_introduction(who), own);
    json_t *range = json_array();

    if (!text_starts(json_str(started, "system"), opening))
        return NULL;
    PUSH(range, (int64_t)(strlen(opening) - strlen(own)));
    PUSH(range, (int64_t)strlen(opening));
    return OBJECT(KV("prompt", text_trim(own)), KV("prompt_at", range));
}

static json_t *withdrawn_from(struct db *db, const json_t *started, const json_t *skills)
{
    json_t *offered = json_array(), *withdrawn = json_array();

    EACH (name, json_get(started, "tools"))
        PUSH(offered, name);
    EACH (added, json_get(started, "added"))
        PUSH(offered, json_get(added, "name"));
    EACH (name, offered) {
        const struct tool *tool = toolbox_find(db, json_string_value(name));

        if (!tool || !tool_is_granted(tool, skills))
            PUSH(withdrawn, name);
    }
    return withdrawn;
}

json_t *fork_carried(struct db *db, int64_t run, int64_t end, const json_t *profile)
{
    static const char *const lasting[] = {"slot", "options", "prompt", "prompt_at", "max_turns"};
    const json_t *withdrawn =
        withdrawn_from(db, first_record(db, run), json_get(profile, "skills"));
    json_t *carried = json_object();

    EACH (forked, forked_records(db, run, end))
        for (size_t i = 0; i < COUNT(lasting); i++)
            if (json_get(forked, lasting[i]))
                PUT(carried, lasting[i], json_get(forked, lasting[i]));
    if (json_array_size(withdrawn) > 0)
        PUT(carried, "withdrawn", withdrawn);
    return carried;
}
