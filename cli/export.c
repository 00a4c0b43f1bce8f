/* export.c - tadpole export: writes a cluster as a template, in a new folder. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/client.h"
#include "cli/term.h"
#include "lib/encoding.h"
#include "lib/fields.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define MOST_OPEN_FOLDERS 16

static bool write_one(const char *folder, const json_t *file, struct error *err)
{
    const char *inside = workspace_clean_path(text_or(json_str(file, "path"), ""), err);
    const char *packed = json_str(file, "base64");
    size_t len = strlen(text_or(json_str(file, "text"), ""));
    const char *bytes = packed ? base64_decode(packed, &len) : json_str(file, "text");
    struct draft draft;

    if (!inside)
        return false;
    if (!bytes)
        return fail(err, ERR_INVALID, "The engine sent %s damaged.", inside);

    const char *parent = dirname(strf("%s/%s", folder, inside));
    if (!file_make_dirs(parent, err))
        return false;

    int dir = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return fail_errno(err, "Cannot write in %s", parent);
    return draft_open(&draft, dir, basename(strf("%s", inside)), 0666, err) &&
           draft_finish(&draft, bytes, len, err);
}

static int remove_one(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                      UNUSED struct FTW *place)
{
    return remove(path);
}

/* In a folder beside it that is then renamed, so that a failure leaves no half of a template. */
static bool write_all(const char *folder, const json_t *files, struct error *err)
{
    char *draft = strf("%s/" DRAFT_PREFIX "XXXXXX", dirname(strf("%s", folder)));
    bool ok = true;

    if (!mkdtemp(draft))
        return fail_errno(err, "Cannot make the folder %s", folder);
    EACH (file, files)
        ok = ok && write_one(draft, file, err);
    if (ok && rename(draft, folder) == 0)
        return true;
    if (ok && (errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR || errno == EBUSY))
        fail(err, ERR_CONFLICT, "%s exists already. Name a new folder with --out.", folder);
    else if (ok)
        fail_errno(err, "Cannot make the folder %s", folder);
    (void)nftw(draft, remove_one, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    return false;
}

static int run_export(const struct args *args)
{
    const char *cluster = args->words[0];
    const char *folder = text_or(json_str(args->flags, "out"), cluster);
    bool notes = json_bool(args->flags, "notes");
    json_t *body = OBJECT(KV("samples", json_get(args->flags, "sample")),
                          KV("workflows", json_get(args->flags, "workflow")),
                          KV("version", json_get(args->flags, "set-version")));
    struct client client;
    struct error err;

    if (!field_is_id(cluster))
        return command_misused(args->command, "Give a cluster's id.");
    if (notes && json_bool(args->flags, "no-notes"))
        return command_misused(args->command, "Give --notes or --no-notes, not both.");
    if (notes || json_bool(args->flags, "no-notes"))
        PUT(body, "knowledge", notes);

    const char *route = strf("/v1/clusters/%s/export", cluster);
    const json_t *reply =
        client_find(args, &client, &err) ? client_post(&client, route, body, NULL, &err) : NULL;
    if (!reply)
        return command_failed(&err, EXIT_REFUSED);
    if (!write_all(folder, json_get(reply, "files"), &err))
        return command_failed(&err, EX_IOERR);
    EACH (sentence, json_get(reply, "left_out"))
        note("Left out: %s", term_line(text_or(json_string_value(sentence), "")));
    say("%s", term_line(folder));
    return EXIT_SUCCESS;
}

const struct command command_export = {
    .name = "export",
    .words = "CLUSTER",
    .summary = "Save a cluster as a template, without its secrets.",
    .flags =
        FLAGS({"out", "FOLDER", "A new or empty folder. Otherwise the cluster's id."},
              {"sample", "PATH", "A file or folder of its workspace to include.", .repeats = true},
              {"workflow", "NAME", "A procedure to include, though no agent follows it.",
               .repeats = true},
              {"notes", NULL, "Include its notes even if it is private."},
              {"no-notes", NULL, "Leave its notes out."},
              {"set-version", "VERSION", "The template's version."}),
    .notes = "It prints the folder's name, and on standard error what was left out.",
    .least_words = 1,
    .most_words = 1,
    .calls_engine = true,
    .run = run_export,
};
