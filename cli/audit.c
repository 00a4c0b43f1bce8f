/* audit.c - tadpole audit: checks the data folder's audit log, without calling the engine. */
#include "sql/store/audit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/offline.h"
#include "cli/show.h"
#include "cli/term.h"
#include "cli/trust.h"
#include "lib/fields.h"
#include "lib/head.h"
#include "lib/layout.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/audit_check.h"
#include "sql/store/meta.h"
#include "supervisor/folder.h"

static bool enter_folder(struct error *err)
{
    const char *folder = setting_text(SET_DATA);

    return (chdir(folder) == 0 && access(setting_database(), F_OK) == 0) ||
           fail(err, ERR_NOT_FOUND, "There is no database in %s. Give the data folder with --data.",
                text_clip(folder, 400));
}

/* On failure: NULL. */
static const char *own_public_key(struct error *err)
{
    const char *key = trust_own_key(err);

    if (!key)
        fail(err, err->kind, "%s Set AUDIT_PRIVATE_KEY, or give --public-key.", err->detail);
    return key;
}

/* A kept head is trusted for where it was kept, so it still counts after a change of key. */
static void check_kept_head(struct db *db, json_t *report, const json_t *kept)
{
    const json_t *earlier = audit_verify(db, kept, text_or(json_str(kept, "public_key"), ""));
    json_t *problems = json_get(report, "problems");

    if (text_is(json_str(earlier, "status"), "SECURE")) {
        PUSH(json_get(report, "notes"),
             strf("Entries 1 to %" PRId64 " match the kept head.", json_int(kept, "size")));
        return;
    }
    EACH (problem, json_get(earlier, "problems"))
        if (!json_holds(problems, json_string_value(problem)))
            PUSH(problems, strf("Against the kept head: %s", json_string_value(problem)));
    if (text_is(json_str(report, "status"), "SECURE"))
        for (const char *const *name =
                 CHOICES("status", "integrity_score", "verified_count", "total_count");
             *name; name++)
            PUT(report, *name, json_get(earlier, *name));
}

/* On failure: NULL. */
static json_t *check(const char *public_key, const json_t *kept, struct error *err)
{
    struct error ignored;
    const json_t *head = head_read(LAYOUT_AUDIT_HEAD, &ignored);
    struct db *db = db_open(false, err);
    if (!db)
        return NULL;

    db_begin_read(db);
    json_t *report = audit_verify(db, head, public_key);
    if (kept)
        check_kept_head(db, report, kept);
    PUT(report, "public_key", public_key);

    bool read = db_check(db, err);
    db_close(db);
    return read ? report : NULL;
}

static void show_report(const json_t *report, bool secure)
{
    say("%s: %s of %s entries check out.",
        term_paint(stdout, secure ? GREEN : RED, json_str(report, "status")),
        show_member(report, "verified_count"), show_member(report, "total_count"));
    EACH (problem, json_get(report, "problems"))
        say("Problem: %s", term_line(json_string_value(problem)));
    EACH (remark, json_get(report, "notes"))
        say("Note: %s", term_line(json_string_value(remark)));
    if (secure && json_int(report, "unsigned_count"))
        say("Note: No head covers the newest %s yet.", show_member(report, "unsigned_count"));
    say("Key: %s", json_str(report, "public_key"));
}

static int verify(const struct args *args)
{
    const char *key = json_str(args->flags, "public-key");
    const char *kept_path = json_str(args->flags, "head");
    struct error err;

    if (key && !(key = trust_given_key(key, &err)))
        return command_misused(args->command, "%s", err.detail);

    /* Before leaving the folder that its path may be relative to. */
    const json_t *kept = kept_path ? head_read(kept_path, &err) : NULL;
    if ((kept_path && !kept) || !enter_folder(&err))
        return command_failed(&err, EX_NOINPUT);

    key = key ? key : own_public_key(&err);
    const json_t *report = key ? check(key, kept, &err) : NULL;
    if (!report)
        return command_failed(&err, EX_NOINPUT);

    bool secure = text_is(json_str(report, "status"), "SECURE");
    if (json_bool(args->flags, "json"))
        term_json(report);
    else
        show_report(report, secure);
    return secure ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int print_head(void)
{
    struct error err;
    const json_t *head = head_read(folder_path(LAYOUT_AUDIT_HEAD), &err);

    if (!head)
        return command_failed(&err, EX_NOINPUT);
    say("%s", term_line(json_text(head)));
    return EXIT_SUCCESS;
}

static int print_key(void)
{
    struct error err;
    const char *key = trust_own_key(&err);

    if (!key)
        return command_failed(&err, EX_NOINPUT);
    say("%s", key);
    return EXIT_SUCCESS;
}

/* Returns the problems that a new head will not mend. On failure: NULL. */
static json_t *record_acceptance(struct error *err)
{
    struct error ignored;
    const json_t *head = head_read(LAYOUT_AUDIT_HEAD, &ignored);
    struct db *db = db_open(false, err);
    if (!db)
        return NULL;

    db_begin(db);
    json_t *problems = json_get(audit_verify(db, NULL, ""), "problems");
    (void)json_array_remove(problems, json_array_size(problems) - 1); /* that there is no head */
    audit_add(db, AUDIT_CHANGE, ACTOR_OPERATOR, AUDIT_ACCEPTED, OBJECT(KV("previous_head", head)));
    meta_set_int(db, META_AUDIT_UNSIGNED, 1);

    bool stored = db_commit(db, err);
    db_close(db);
    return stored ? problems : NULL;
}

static int accept_log(void)
{
    struct error err;

    if (!enter_folder(&err))
        return command_failed(&err, EX_NOINPUT);

    const json_t *problems =
        offline_act_as_owner(&err) && folder_claim(&err) ? record_acceptance(&err) : NULL;
    if (!problems || !offline_act_as_self(&err))
        return command_failed(&err, EXIT_FAILURE);
    say("Accepted. The engine signs the log as it stands at its next start, and every check from "
        "then on notes this.");
    EACH (problem, problems)
        say("Still a problem: %s", term_line(json_string_value(problem)));
    return EXIT_SUCCESS;
}

static int audit(const struct args *args)
{
    const char *action = args->words[0];

    if (text_is(action, "verify"))
        return verify(args);
    if (!text_is(action, "head") && !text_is(action, "key") && !text_is(action, "accept"))
        return command_misused(args->command, "Say verify, head, key or accept.");
    if (json_get(args->flags, "public-key") || json_get(args->flags, "head"))
        return command_misused(args->command, "--public-key and --head are for verify.");
    return text_is(action, "head")  ? print_head()
           : text_is(action, "key") ? print_key()
                                    : accept_log();
}

const struct command command_audit = {
    .name = "audit",
    .words = "verify|head|key|accept",
    .summary = "Check the audit log in the data folder.",
    .flags = FLAGS({"data", "DIR", "The data folder."},
                   {"public-key", "HEX", "The key to trust. Otherwise that of the signing key."},
                   {"head", "FILE", "Also check against a head that was kept earlier."},
                   {"json", NULL, "Print the report as JSON."}),
    .notes = "verify  checks every entry, and exits 0 only if the log is SECURE.\n"
             "head    prints the signed head, to keep somewhere else.\n"
             "key     prints the public key, for those who check evidence packs.\n"
             "accept  has the log signed as it stands, as after a change of key.\n"
             "        The engine must be stopped.",
    .least_words = 1,
    .most_words = 1,
    .run = audit,
};
