/* restore.c - tadpole restore: checks a backup, and makes a data folder of it. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/offline.h"
#include "cli/staging.h"
#include "cli/term.h"
#include "lib/head.h"
#include "lib/layout.h"
#include "lib/packing.h"
#include "lib/path.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/migrate.h"
#include "sql/store/audit_check.h"
#include "sql/store/backup_history.h"
#include "sql/store/erasures.h"
#include "sql/upkeep.h"
#include "supervisor/folder.h"

#define STAGED(name) STAGING_FOLDER "/" name
#define MOST_NAMED 20

struct restore {
    const char *name;
    struct tarball *ball;
    const json_t *manifest;
    bool only_check, replace, cancel;
    json_t *report;
};

static bool read_manifest(struct restore *restore, struct error *err)
{
    struct member first;
    bool read = tarball_next(restore->ball, &first, err);

    if (!read && err->kind != ERR_INVALID)
        return false;

    const char *text = read && text_is(first.path, BACKUP_MANIFEST)
                           ? tarball_read_text(restore->ball, 64 * KIB, err)
                           : NULL;
    const json_t *manifest = restore->manifest = json_read_own(text_or(text, ""));
    if (json_int(manifest, "format") < 1)
        return fail(err, ERR_INVALID,
                    "%s is not a file that \"tadpole backup\" made, or its start is damaged.",
                    restore->name);
    return (json_int(manifest, "format") <= BACKUP_FORMAT &&
            json_int(manifest, "schema") <= db_latest_schema()) ||
           fail(err, ERR_CONFLICT, "%s was made by a newer Tadpole OS, %s. Restore it with that.",
                restore->name, term_fit(json_str(manifest, "version"), 20));
}

static bool is_own_key(const char *public_key)
{
    struct error ignored;
    const char *seed = secret_load_seed(STAGED(LAYOUT_AUDIT_KEY), false, &ignored);
    const char *given =
        setting_is_set(SET_AUDIT_PRIVATE_KEY) ? head_private_key(false, &ignored) : NULL;

    return (seed && text_is(head_public_key(seed), public_key)) ||
           (given && text_is(head_public_key(given), public_key));
}

/* The whole check reads tables that an older database may lack. */
static void check_audit(struct db *db, json_t *report)
{
    struct error ignored;
    const json_t *head = head_read(STAGED(LAYOUT_AUDIT_HEAD), &ignored);
    const char *key = text_or(json_str(head, "public_key"), "");
    const json_t *audit = audit_verify(db, head, key);

    PUT(report, "audit", db_check(db, &ignored) ? audit : NULL);
    PUT(report, "has_audit_key", json_boolean(!head || is_own_key(key)));
}

/* Those that the folder's present database has erased, and the backup still holds. */
static json_t *erased_since(struct db *backup)
{
    struct error ignored;
    struct db *present = db_open(false, &ignored);
    json_t *ids = present ? erasures_undone_by(present, backup) : json_array();

    if (present)
        db_close(present);
    return ids;
}

static bool examine(struct restore *restore, struct error *err)
{
    struct db *db = db_open_file(STAGED(LAYOUT_DATABASE), false, err);

    if (!db)
        return false;

    bool ok = db_check_pages(db, err);
    if (ok) {
        check_audit(db, restore->report);
        PUT(restore->report, "unfinished", backup_unfinished(db));
    }
    if (ok && !restore->only_check) {
        PUT(restore->report, "erased_since", erased_since(db));
        backup_mark_restored(db, restore->manifest, restore->cancel);
    }
    ok = ok && db_check(db, err);
    db_close(db);
    return ok;
}

static bool check(struct restore *restore, struct error *err)
{
    const char *under = text_or(getenv("TMPDIR"), "/var/tmp");
    char *folder = strf("%s/tadpole-check-XXXXXX", under);
    const char *real = path_real(mkdtemp(folder));
    struct error left;

    if (!real)
        return fail_errno(err, "Set TMPDIR to another folder. Cannot write to %s", under);

    bool ok = (chdir(real) == 0 || fail_errno(err, "Cannot enter %s", real)) &&
              staging_unpack(restore->ball, false, err) && examine(restore, err);
    if (!packing_remove(real, &left))
        note("Warning: %s", left.detail);
    return ok;
}

static bool claim(const struct restore *restore, struct error *err)
{
    const char *folder = text_clip(setting_text(SET_DATA), 400);

    /* First, since a claim empties the folder of sockets that servers on their own may be using. */
    if (chdir(setting_text(SET_DATA)) == 0 && db_is_in_use())
        return fail(err, ERR_CONFLICT, "Tadpole OS is running in %s. Stop it first.", folder);
    if (!offline_act_as_owner(err) || !folder_claim(err))
        return false;
    return restore->replace || access(setting_database(), F_OK) != 0 ||
           access(LAYOUT_RESTORING, F_OK) == 0 ||
           fail(err, ERR_CONFLICT,
                "%s already has a database. Choose another folder with --data, or give --replace, "
                "which moves the present data aside.",
                folder);
}

static bool put_back(struct restore *restore, struct error *err)
{
    if (!claim(restore, err))
        return false;

    bool was_engine = staging_finds_engine();
    const json_t *aside = NULL;
    if (staging_unpack(restore->ball, true, err) && examine(restore, err))
        aside = staging_swap(was_engine && json_bool(restore->manifest, "whole"),
                             was_engine || restore->replace, err);
    else
        fail(err, err->kind, "%s Nothing was changed.", err->detail);
    staging_clear();
    PUT(restore->report, "replaced", aside);
    return aside && offline_act_as_self(err);
}

static bool is_tampered(const json_t *report)
{
    return text_is(json_str(json_get(report, "audit"), "status"), "TAMPERED");
}

static void tell_of_audit(const json_t *report)
{
    const json_t *audit = json_get(report, "audit");

    if (audit)
        say("Its audit log is %s: %" PRId64 " of %" PRId64 " entries check out.",
            json_str(audit, "status"), json_int(audit, "verified_count"),
            json_int(audit, "total_count"));
    else
        say("Its audit log was not checked. After the next start, run \"tadpole audit verify\".");
    EACH (problem, json_get(audit, "problems"))
        say("Problem: %s", term_line(json_string_value(problem)));
    if (!json_bool(report, "has_audit_key"))
        say("The log was signed with an AUDIT_PRIVATE_KEY that is not set here. Set it before the "
            "engine starts.");
}

static void tell(const struct restore *restore)
{
    const json_t *report = restore->report, *erased = json_get(report, "erased_since");
    const char *when = term_line(json_str(restore->manifest, "created_at"));
    int64_t unfinished = json_int(report, "unfinished");

    if (restore->only_check)
        say("The backup of %s is undamaged.", when);
    else
        say("Restored the backup of %s to %s.", when, term_line(setting_text(SET_DATA)));
    if (!json_bool(restore->manifest, "whole"))
        say("It was made for an upgrade, so it has only the database and the keys.");
    tell_of_audit(report);
    EACH (folder, json_get(report, "replaced"))
        say("What it replaced is in %s. Delete that once you are sure.",
            term_line(json_string_value(folder)));
    if (unfinished)
        say("Unfinished missions: %" PRId64 ". %s", unfinished,
            restore->cancel ? "They are cancelled at the next start."
                            : "They carry on from then, so may repeat what they did afterwards, "
                              "unless you restore with --cancel-unfinished.");
    if (json_array_size(erased) > 0)
        say("Missions that were erased after the backup, and are back: %zu. To erase them again:",
            json_array_size(erased));
    EACH (id, erased)
        if (id_index < MOST_NAMED)
            say("  tadpole erase %s", term_line(json_string_value(id)));
}

static int restore_file(const struct args *args)
{
    bool piped = text_is(args->words[0], "-");
    struct restore restore = {.name = piped ? "The input" : text_clip(args->words[0], 300),
                              .only_check = json_bool(args->flags, "check"),
                              .replace = json_bool(args->flags, "replace"),
                              .cancel = json_bool(args->flags, "cancel-unfinished"),
                              .report = json_object()};
    struct error err;

    if (restore.only_check && (restore.replace || restore.cancel))
        return command_misused(args->command, "--check changes nothing, so give it alone.");

    int fd = piped ? STDIN_FILENO : open(args->words[0], O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(&err, "Cannot open %s", restore.name);
        return command_failed(&err, EX_NOINPUT);
    }
    restore.ball = tarball_open(fd, restore.name, &err);

    bool ok = restore.ball && read_manifest(&restore, &err) &&
              (restore.only_check ? check(&restore, &err) : put_back(&restore, &err));
    tarball_close(restore.ball);
    (void)close(fd);
    if (!ok)
        return command_failed(&err, EXIT_FAILURE);
    if (json_bool(args->flags, "json"))
        term_json(json_merge(OBJECT(KV("backup", restore.manifest)), restore.report));
    else
        tell(&restore);
    return restore.only_check && is_tampered(restore.report) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command command_restore = {
    .name = "restore",
    .words = "FILE",
    .summary = "Make a data folder from a backup, or only check one.",
    .flags = FLAGS({"data", "DIR", "The data folder, made if need be."},
                   {"replace", NULL, "Move aside what the folder holds. Nothing is deleted."},
                   {"cancel-unfinished", NULL, "Cancel the missions that were under way."},
                   {"check", NULL, "Check the archive, its database and its audit log, and stop."},
                   {"json", NULL, "Print the outcome as JSON."}),
    .notes = "FILE may be - for standard input. The engine must be stopped, except for --check.",
    .least_words = 1,
    .most_words = 1,
    .run = restore_file,
};
