/* evidence.c - tadpole evidence: saves a mission's evidence pack. */
#include "lib/evidence.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/client.h"
#include "cli/term.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/text.h"

static int fetch(const struct args *args, const struct client *client, int fd)
{
    const char *path = strf("/v1/missions/%s/evidence%s", text_url_encode(args->words[0], ""),
                            json_bool(args->flags, "whole") ? "?whole=true" : "");
    struct draft target = {.fd = fd, .name = "the pack"};
    struct error err;

    if (client_save(client, path, &target, &err))
        return EXIT_SUCCESS;
    return command_failed(&err, err.kind == ERR_TOO_LARGE ? EX_IOERR : EXIT_REFUSED);
}

/* Through a draft, so that a failed download leaves no half of a pack, and spoils no earlier one.
 */
static int save(const struct args *args, const struct client *client, const char *path)
{
    const char *folder = dirname(strf("%s", path));
    int dir = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct draft draft;
    struct error err;

    if (dir < 0)
        fail_errno(&err, "Cannot write in %s", folder);
    if (dir < 0 || !draft_open(&draft, dir, basename(strf("%s", path)), 0666, &err))
        return command_failed(&err, EX_IOERR);

    int code = fetch(args, client, draft.fd);
    if (code != EXIT_SUCCESS) {
        draft_discard(&draft);
        return code;
    }
    if (!draft_commit(&draft, &err))
        return command_failed(&err, EX_IOERR);
    say("%s", term_line(path));
    return EXIT_SUCCESS;
}

static int evidence(const struct args *args)
{
    const char *name = strf(EVIDENCE_FOLDER ".tar", args->words[0]);
    const char *out = text_or(json_str(args->flags, "out"), name);
    struct client client;
    struct stat status;
    struct error err;

    if (!field_is_id(args->words[0]))
        return command_misused(args->command,
                               "Give a mission's id, as \"tadpole missions\" lists it.");
    if (text_is(out, "-") && isatty(STDOUT_FILENO))
        return command_misused(args->command, "A pack is not text. Redirect it to a file.");
    if (!client_find(args, &client, &err))
        return command_failed(&err, EXIT_REFUSED);
    if (text_is(out, "-"))
        return fetch(args, &client, STDOUT_FILENO);
    if (stat(out, &status) != 0 || S_ISREG(status.st_mode))
        return text_ends(out, "/") ? command_misused(args->command, "There is no folder %s.", out)
                                   : save(args, &client, out);
    if (!S_ISDIR(status.st_mode))
        return command_misused(args->command, "--out takes a file, a folder or -.");
    return save(args, &client, strf("%s%s%s", out, text_ends(out, "/") ? "" : "/", name));
}

const struct command command_evidence = {
    .name = "evidence",
    .words = "ID",
    .summary = "Save an ended mission's evidence pack.",
    .flags =
        FLAGS({"out", "PATH", "A file or folder, or - for standard output."},
              {"whole", NULL, "Withhold nothing, not even what it was told of other missions."}),
    .notes = "It prints the file's name, evidence-ID.tar unless you choose another.\n"
             "\"tadpole verify\" checks the pack.",
    .least_words = 1,
    .most_words = 1,
    .calls_engine = true,
    .run = evidence,
};
