#include "sql/store/prepare.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/address.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/head.h"
#include "lib/layout.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/accounts.h"
#include "sql/store/agent_versions.h"
#include "sql/store/agents.h"
#include "sql/store/audit.h"
#include "sql/store/backup_history.h"
#include "sql/store/backups.h"
#include "sql/store/catalog.h"
#include "sql/store/clusters.h"
#include "sql/store/embedder.h"
#include "sql/store/governance.h"
#include "sql/store/journal.h"
#include "sql/store/meta.h"
#include "sql/store/providers.h"
#include "sql/store/rates.h"
#include "sql/store/secrets.h"
#include "sql/store/sessions.h"
#include "sql/store/shelf.h"
#include "sql/store/skills.h"

static json_t *read_json(const char *path, struct error *err)
{
    const char *text = file_read_text(path, 16 * MIB, err);
    json_t *value = text ? json_parse(text, strlen(text), err) : NULL;

    if (text && !value)
        fail(err, err->kind, "Mend %s. %s", path, err->detail);
    return value;
}

/* Whether this differs from what was loaded under that name last time. A start that changes nothing
 * writes nothing, so it works on a full disk. The mark is salted, since keys are among the inputs.
 */
static bool has_changed(struct db *db, const char *name, const json_t *input, const char *salt)
{
    const char *text = strf("%s\n" TADPOLE_VERSION "\n%s", salt, json_text(input));
    const char *mark = secret_hash(text, strlen(text));
    const char *key = strf("loaded %s", name);
    bool differs = !text_is(meta_text(db, key), mark);

    if (differs)
        meta_set_text(db, key, mark);
    return differs;
}

static bool take_address(json_t *preset, struct error *err)
{
    const char *setting = json_str(preset, "address");
    const char *url = text_trim(text_or(getenv(setting), ""));

    if (*url && (!field_is_line(url) || !address_host(url)))
        return fail(err, ERR_INVALID, "%s must be an address such as %s, with no password in it.",
                    setting, json_str(preset, "example"));
    PUT(preset, "base_url", address_join(url, ""));
    return true;
}

static bool complete_preset(json_t *preset, struct error *err)
{
    const char *setting = json_str(preset, "key");
    const char *key = text_trim(text_or(setting ? getenv(setting) : NULL, ""));

    if (!field_is_key(key))
        return fail(err, ERR_INVALID, "%s holds more than a key. Set it to the key alone.",
                    setting);
    PUT(preset, "key_setting", setting);
    PUT(preset, "key", text_or(key, NULL));
    if (text_is(json_str(preset, "wire"), "ollama"))
        PUT(preset, "base_url", address_of_ollama(setting_text(SET_OLLAMA_HOST)));
    return !json_str(preset, "address") || take_address(preset, err);
}

static bool load_presets(struct db *db, const char *defaults, const char *salt, struct error *err)
{
    json_t *file = read_json(strf("%s/providers.json", defaults), err);
    json_t *presets = json_get(file, "providers");

    if (!file)
        return false;
    EACH (preset, presets)
        if (!complete_preset(preset, err))
            return false;
    if (has_changed(db, "presets", presets, salt)) {
        EACH (preset, presets)
            PUT(preset, "key", meta_seal(db, json_str(preset, "key")));
        providers_load_presets(db, presets);
        rates_reconsider(db);
    }
    providers_from_presets(db, presets);
    return true;
}

static void load_secrets(struct db *db, const char *salt)
{
    json_t *values = json_object();

    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (settings[id].vaulted && setting_is_set(id))
            PUT(values, settings[id].name, setting_text(id));
    if (has_changed(db, "secrets", values, salt))
        secrets_load_settings(db, values);
}

/* The shipped file, then the data folder's if it has one. */
static bool load_both(struct db *db, catalog_load_fn *take, const char *defaults, const char *name,
                      struct error *err)
{
    const char *const paths[] = {strf("%s/%s", defaults, name), name};
    json_t *files = json_array();

    for (size_t i = 0; i < COUNT(paths) && (i == 0 || access(name, F_OK) == 0); i++) {
        const json_t *file = read_json(paths[i], err);
        if (!file)
            return false;
        PUSH(files, file);
    }
    EACH (file, has_changed(db, name, files, "") ? files : NULL)
        if (!take(db, file, file_index == 0, err))
            return fail(err, err->kind, "Mend %s. %s", paths[file_index > 0], err->detail);
    return true;
}

static bool seed_directives(const char *defaults, struct error *err)
{
    static const char *const names[] = {LAYOUT_IDENTITY, LAYOUT_MEMORY};

    if (!file_make_dirs(LAYOUT_DIRECTIVES, err))
        return false;
    for (size_t i = 0; i < COUNT(names); i++) {
        if (access(names[i], F_OK) == 0)
            continue;
        const char *text = file_read_text(strf("%s/%s", defaults, names[i]), MIB, err);
        if (!text || !file_write(names[i], text, err))
            return false;
    }
    return true;
}

/* Limits set lower than the default roster leave out its last agents and clusters. */
static bool seed_roster(struct db *db, const char *defaults, struct error *err)
{
    json_t *roster = read_json(strf("%s/roster.json", defaults), err);

    EACH (agent, json_get(roster, "agents"))
        if (agents_count(db) < setting_int(SET_MAX_AGENTS))
            account_set_limits(db, agent_save(db, agent), agent);
    EACH (cluster, json_get(roster, "clusters")) {
        json_t *members = json_array();
        EACH (member, json_get(cluster, "members"))
            if (agent_get(db, json_string_value(member)))
                PUSH(members, member);
        PUT(cluster, "members", members);
        if (clusters_count(db) < setting_int(SET_MAX_CLUSTERS) &&
            !cluster_save(db, json_str(cluster, "id"), cluster, err))
            return false;
    }
    meta_set_int(db, META_SEEDED, 1);
    return roster != NULL;
}

/* The log opens with the settings, and notes each start at which they differ. The keeper cannot
 * tell a new log from one whose head was taken away, so a new log is marked as one to sign. */
static void audit_settings(struct db *db)
{
    json_t *values = json_object();
    bool is_new = audit_size(db) == 0;

    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (setting_is_set(id))
            PUT(values, settings[id].name,
                settings[id].sensitive ? "(not recorded)" : setting_text(id));
    if (!is_new && text_is(meta_text(db, META_SETTINGS), json_text(values)))
        return;

    json_t *content = OBJECT(KV("settings", values));
    if (is_new)
        PUT(content, "journal_from", journal_last_id(db));
    audit_add(db, AUDIT_CHANGE, ACTOR_ENGINE, "settings", content);
    meta_set_text(db, META_SETTINGS, json_text(values));
}

/* A new log starts with the head of the empty tree, from which the keeper signs on. */
static bool publish_audit_key(struct db *db, struct error *err)
{
    const char *key = head_private_key(true, err);
    bool is_new = audit_size(db) == 0 && db_is_sound(db) && access(LAYOUT_AUDIT_HEAD, F_OK) != 0;

    return key && (!is_new || head_write(head_sign(key, &(struct frontier){0}), true, err)) &&
           (setenv(AUDIT_PUBLIC_KEY_VARIABLE, head_public_key(key), 1) == 0 ||
            fail_errno(err, "Cannot set " AUDIT_PUBLIC_KEY_VARIABLE));
}

static bool load(struct db *db, const char *defaults, const char *public_key, struct error *err)
{
    db_begin(db);
    meta_set_text(db, META_PUBLIC_KEY, public_key);
    meta_set_text(db, META_DEFAULTS, defaults);
    governance_refresh(db);
    audit_settings(db);
    backup_settle_restored(db);

    bool first_time = !meta_int(db, META_SEEDED);
    const char *salt = secret_load_seed(LAYOUT_ENGINE_KEY, false, err);
    if (!salt)
        return false;
    load_secrets(db, salt);
    skills_load_folder(db);
    embedder_refresh(db);
    bool loaded =
        load_presets(db, defaults, salt, err) &&
        load_both(db, catalog_load_prices, defaults, LAYOUT_PRICES, err) &&
        load_both(db, catalog_load_models, defaults, LAYOUT_MODELS, err) &&
        load_both(db, shelf_load, defaults, LAYOUT_MODEL_STORE, err) &&
        (!first_time || (seed_directives(defaults, err) && seed_roster(db, defaults, err)));

    agent_versions_begin(db); /* after the roster, or the next start would have to write */
    return loaded && db_commit(db, err);
}

static bool bind_sessions(struct db *db, const char *token, struct error *err)
{
    const char *salt = secret_load_seed(LAYOUT_ENGINE_KEY, false, err);
    if (!salt)
        return false;

    db_begin(db);
    sessions_bind(db, token, salt);
    return db_commit(db, err);
}

bool store_prepare(const char *defaults, const char *token, struct error *err)
{
    SCOPE;
    if (access(LAYOUT_RESTORING, F_OK) == 0)
        return fail(
            err, ERR_CONFLICT,
            "A restore of this data folder was interrupted. Run \"tadpole restore\" again.");

    struct db *db = db_open(true, err);
    if (!db)
        return false;

    const char *public_key = backup_and_migrate(db, err) ? secret_load_key(true, err) : NULL;
    bool ok = public_key && publish_audit_key(db, err) && load(db, defaults, public_key, err) &&
              bind_sessions(db, token, err);

    /* On a full disk, a checkpoint would take the little room that the servers need to start. */
    (void)sqlite3_db_config(db_sqlite(db), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    db_close(db);
    return ok;
}

bool store_has_own_provider(void)
{
    SCOPE;
    struct error ignored;
    struct db *db = db_open(false, &ignored);
    if (!db)
        return false;

    bool any = providers_any_own(db);
    db_close(db);
    return any;
}
