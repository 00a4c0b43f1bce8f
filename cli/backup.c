/* backup.c - tadpole backup: the data folder as one file, whether or not the engine runs. */
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/offline.h"
#include "cli/term.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/migrate.h"
#include "sql/store/backup_history.h"
#include "sql/store/backups.h"

#define EXIT_FLAWED 3

static struct draft draft = {.dir = -1};

/* Half an archive holds the keys too, and must not be left lying about. */
static void on_signal(int number)
{
    if (setuid(getuid()) == 0)
        (void)unlinkat(draft.dir, draft.temp, 0);
    _exit(128 + number);
}

static const char *path_for(const char *given)
{
    struct stat about;
    struct tm now;
    char stamp[32];

    if (given && (stat(given, &about) != 0 || !S_ISDIR(about.st_mode)) && !text_ends(given, "/"))
        return given;
    (void)strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime_r(&(time_t){time(NULL)}, &now));
    return strf("%s%s" BACKUP_NAME_START "%s.tar.gz", text_or(given, ""),
                given && !text_ends(given, "/") ? "/" : "", stamp);
}

static bool open_draft(const char *path, bool replace, struct error *err)
{
    struct stat about;
    bool exists = lstat(path, &about) == 0;

    if (exists && !S_ISREG(about.st_mode))
        return fail(err, ERR_CONFLICT, "%s is not a plain file. To write to a pipe, give -.", path);
    if (exists && !replace)
        return fail(err, ERR_CONFLICT, "%s exists. Give another name, or --replace.", path);

    int dir = open(dirname(strf("%s", path)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return fail_errno(err, "Cannot write %s", path);
    if (!draft_open(&draft, dir, basename(strf("%s", path)), 0600, err))
        return false;
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; *number; number++)
        (void)signal(*number, on_signal);
    return true;
}

/* A backup is worth having even if this cannot be stored, as on a full disk. */
static void record(struct db *db, const json_t *made)
{
    struct error err;

    if (db_schema(db) != db_latest_schema())
        return;
    if (offline_act_as_owner(&err) && file_make_dirs(LAYOUT_RUN, &err)) {
        db_begin(db);
        backup_note(db, made);
        if (db_commit(db, &err))
            return;
    }
    note("The backup is not noted in the audit log. %s", err.detail);
}

/* Ends the draft, if there is one. On failure: NULL. */
static json_t *make(const char *path, struct error *err)
{
    struct db *db = offline_open(err);
    json_t *made = db ? backup_write(db, path ? draft.fd : STDOUT_FILENO,
                                     text_or(path, "the output"), true, err)
                      : NULL;

    if (!offline_act_as_self(err))
        made = NULL;
    if (path && !made)
        draft_discard(&draft);
    else if (path && !draft_commit(&draft, err))
        made = NULL;
    if (made)
        record(db, made);
    if (db)
        db_close(db);
    return made && offline_act_as_self(err) ? made : NULL;
}

static void tell(const json_t *made, const char *path, bool as_json)
{
    void (*print)(const char *, ...) = path ? say : note;
    int64_t untold = json_int(made, "flawed") - (int64_t)json_array_size(json_get(made, "flaws"));

    if (as_json)
        term_json(json_merge(OBJECT(KV("path", path)), made));
    else
        print("Backed up the database and %" PRId64 " files, %s before compression%s.",
              json_int(made, "files"), offline_size(json_int(made, "bytes")),
              path ? strf(", to %s", term_line(path)) : "");
    EACH (flaw, json_get(made, "flaws"))
        note("Warning: %s", term_line(json_string_value(flaw)));
    if (untold > 0)
        note("Warning: So it is with %" PRId64 " more.", untold);
    if (!json_get(made, "audit_key"))
        note("Warning: The audit log's signed head is missing or unreadable.");
    if (!as_json)
        print("It holds the engine's keys and is not encrypted. It does not hold the settings%s.",
              setting_is_set(SET_AUDIT_PRIVATE_KEY) ? ", so keep AUDIT_PRIVATE_KEY too" : "");
}

static int backup(const struct args *args)
{
    const char *given = args->words[0];
    const char *path = text_is(given, "-") ? NULL : path_for(given);
    bool as_json = json_bool(args->flags, "json");
    struct error err;

    if (given && !*given)
        return command_misused(args->command, "The FILE is empty.");
    if (!path && (as_json || isatty(STDOUT_FILENO)))
        return command_misused(args->command, "With -, redirect the output, and leave out --json.");
    (void)signal(SIGXFSZ, SIG_IGN);

    const json_t *made = !path || open_draft(path, json_bool(args->flags, "replace"), &err)
                             ? make(path, &err)
                             : NULL;
    if (!made)
        return command_failed(&err, EXIT_FAILURE);
    tell(made, path, as_json);
    return json_int(made, "flawed") ? EXIT_FLAWED : EXIT_SUCCESS;
}

const struct command command_backup = {
    .name = "backup",
    .words = "[FILE]",
    .summary = "Save the data folder to one file, even while the engine runs.",
    .flags = FLAGS({"data", "DIR", "The data folder."},
                   {"replace", NULL, "Overwrite FILE, once the new backup is whole."},
                   {"json", NULL, "Print what was saved as JSON."}),
    .notes =
        "FILE may be a folder, or - for standard output. Otherwise it gets a dated name here.\n"
        "Exits 3 if the backup was made, but some file could not be read or was changing.",
    .most_words = 1,
    .run = backup,
};
