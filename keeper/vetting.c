#include "keeper/vetting.h"

#include <string.h>

#include "lib/records.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/hooks.h"
#include "sql/store/journal.h"
#include "sql/store/privacy.h"

static const char *hash_of(const struct question *call)
{
    const char *text = json_text(call->arguments);

    return secret_hash(text, strlen(text));
}

static bool has_run(const json_t *result, const json_t *hook)
{
    EACH (ran, json_get(result, "ran"))
        if (text_is(json_str(ran, "hook"), hook_label(hook)))
            return true;
    return false;
}

enum verdict vetting_verdict(struct db *db, const struct run *run, const struct question *call,
                             const char **veto)
{
    const json_t *hooks = hooks_active(db, HOOK_PRE);

    if (json_array_size(hooks) == 0)
        return VETTING_PASSED;

    const json_t *latest = hooks_latest_records(db, run->id, call->call);
    const json_t *result = json_array_get(latest, 0);
    const json_t *start = json_array_get(latest, 1);
    if (record_kind(result) != RECORD_HOOK_RESULT || record_kind(start) != RECORD_HOOK_START ||
        !text_is(json_str(start, "name"), call->tool->name) ||
        !text_is(json_str(start, "arguments_hash"), hash_of(call)))
        return VETTING_DUE;
    if (json_bool(result, "failed")) {
        *veto = text_or(json_str(result, "text"), "");
        return VETTING_VETOED;
    }
    EACH (hook, hooks)
        if (!has_run(result, hook))
            return VETTING_DUE;
    return VETTING_PASSED;
}

void vetting_begin(struct db *db, const struct run *run, const struct question *call)
{
    journal_append(db, run,
                   record_new(RECORD_HOOK_START,
                              OBJECT(KV("call", call->call), KV("name", call->tool->name),
                                     KV("stage", HOOK_PRE), KV("arguments_hash", hash_of(call)))));
}

void vetting_follow_up(struct db *db, const struct run *run, const json_t *intent)
{
    journal_append(db, run,
                   record_new(RECORD_HOOK_START, OBJECT(KV("call", json_int(intent, "call")),
                                                        KV("name", json_str(intent, "name")),
                                                        KV("stage", HOOK_POST))));
}

json_t *vetting_warrant(struct db *db, const struct run *run, const json_t *record)
{
    const char *stage = json_str(record, "stage");
    const json_t *hooks = hooks_active(db, stage);
    bool on_the_host = false;

    EACH (hook, hooks)
        on_the_host = on_the_host || json_get(hook, "path");
    return OBJECT(KV("performer", HOOKS_PERFORMER), KV("stage", stage), KV("hooks", hooks),
                  KV("private", privacy_applies(db, run->cluster_id)), KV("outbound", on_the_host));
}
