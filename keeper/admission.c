#include "keeper/admission.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/joining.h"
#include "lib/log.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/meta.h"

#define MOST_REFUSALS 8
#define SHOWN_MS (10 * MINUTE)
#define MOST_WORD 64

static struct refusal {
    char id[MOST_WORKER_ID + 4], host[MOST_WORD + 4], version[MOST_WORD + 4], reason[400];
    int64_t at;
} refusals[MOST_REFUSALS];

void admission_start(void)
{
    struct error err;

    for (size_t i = 0; setting_is_set(SET_REDIS_URL) && i < SHARED_FOLDER_COUNT; i++)
        if (!file_make_dirs(SHARED_FOLDERS[i], &err))
            log_warn("%s", err.detail);
}

static const char *word(const json_t *heartbeat, const char *name)
{
    return text_clip(text_or(json_str(heartbeat, name), "unknown"), MOST_WORD);
}

/* NULL if there is none. */
static const char *objection(struct db *db, const json_t *heartbeat)
{
    const char *id = json_str(heartbeat, "worker");
    const char *key = meta_text(db, META_PUBLIC_KEY);

    if (!text_is(json_str(heartbeat, "version"), TADPOLE_VERSION))
        return strf("Its version is %s, and the engine's is " TADPOLE_VERSION
                    ". Install the same on both hosts.",
                    word(heartbeat, "version"));
    if (strlen(id) > MOST_WORKER_ID || id[strspn(id, WORKER_ID_CHARACTERS)])
        return "Its name is too long, or has more than letters, digits, dots and dashes.";
    if (key && !text_is(json_str(heartbeat, "key"), key))
        return "Its " LAYOUT_ENGINE_KEY
               " is not this engine's, so it could open no provider's key. "
               "Copy that file from the engine's data folder.";
    if (!json_bool(heartbeat, "guest") || !json_bool(heartbeat, "joining"))
        return NULL;
    for (size_t i = 0; i < SHARED_FOLDER_COUNT; i++)
        if (access(strf(JOINING_PROOF, SHARED_FOLDERS[i], id), R_OK) != 0)
            return strf(
                "Its folder \"%s\" is not the engine's: the engine cannot read a file that "
                "it wrote there. Mount the shared volume, and run both as the same user id.",
                SHARED_FOLDERS[i]);
    return NULL;
}

/* A service manager starts a refused worker again and again, which is news only once. */
static void remember(const json_t *heartbeat, const char *reason)
{
    struct refusal latest = {.at = clock_now()};
    size_t slot = 0;

    (void)snprintf(latest.id, sizeof latest.id, "%s", word(heartbeat, "worker"));
    (void)snprintf(latest.host, sizeof latest.host, "%s", word(heartbeat, "host"));
    (void)snprintf(latest.version, sizeof latest.version, "%s", word(heartbeat, "version"));
    (void)snprintf(latest.reason, sizeof latest.reason, "%s", reason);
    while (slot < MOST_REFUSALS - 1 && !text_is(refusals[slot].host, latest.host))
        slot++;
    if (!text_is(refusals[slot].host, latest.host) || !text_is(refusals[slot].reason, reason) ||
        latest.at - refusals[slot].at > SHOWN_MS)
        log_warn("Refused the worker %s on %s. %s", latest.id, latest.host, reason);
    memmove(refusals + 1, refusals, slot * sizeof *refusals);
    refusals[0] = latest;
}

bool admission_allows(struct keeper *keeper, const json_t *heartbeat)
{
    const char *reason = objection(keeper->db, heartbeat);

    if (reason && !json_bool(heartbeat, "leaving")) {
        remember(heartbeat, reason);
        turn_tell(keeper, json_str(heartbeat, "worker"),
                  OBJECT(KV("type", "refused"), KV("reason", reason)));
    }
    return !reason;
}

/* A run has the same limits wherever it lands. What depends on the host's size is left to it. */
json_t *admission_terms(void)
{
    static const enum setting_id shared[] = {
        SET_LEASE_SECS,        SET_MODEL_TIMEOUT,     SET_OLLAMA_CONTEXT,  SET_SANDBOX_SECS,
        SET_SANDBOX_MEMORY_MB, SET_SANDBOX_PROCESSES, SET_SANDBOX_FILE_MB, SET_HOOK_SECS,
        SET_MCP_SECS,          SET_SOURCE_ROOTS,
    };
    json_t *terms = json_object();

    for (size_t i = 0; i < COUNT(shared); i++)
        PUT(terms, settings[shared[i]].name, text_or(setting_text(shared[i]), ""));
    return terms;
}

json_t *admission_refusals(void)
{
    json_t *list = json_array();

    for (const struct refusal *one = refusals; one < refusals + MOST_REFUSALS; one++)
        if (clock_now() - one->at <= SHOWN_MS)
            PUSH(list, OBJECT(KV("id", one->id), KV("host", one->host), KV("version", one->version),
                              KV("reason", one->reason), KV("at", json_time(one->at))));
    return list;
}
