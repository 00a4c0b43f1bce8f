/* engines.c - tadpole engines install: hands over to engines/install.py, as the data's owner. */
#include <grp.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/offline.h"
#include "lib/engines.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "supervisor/folder.h"
#include "supervisor/install.h"

/* The sandbox shows the system's Python without being asked, and every user may read it. */
#define SYSTEM_PYTHON "/usr/bin/python3"

/* For good, since what runs next comes from the network. */
static bool become_owner(struct error *err)
{
    if (!file_make_dirs(setting_text(SET_DATA), err) || !offline_act_as_owner(err))
        return false;

    uid_t user = geteuid();
    gid_t group = getegid();
    if (user == getuid())
        return true;
    return (seteuid(0) == 0 && setgroups(0, NULL) == 0 && setgid(group) == 0 && setuid(user) == 0 &&
            setenv("HOME", folder_path(ENGINES_FOLDER), true) == 0) ||
           fail_errno(err, "Cannot act as the owner of %s", setting_text(SET_DATA));
}

static json_t *command_line(const struct args *args, const char *python, const char *script)
{
    json_t *words = json_array();

    for (const char *const *word = CHOICES(python, "-BEs", script); *word; word++)
        PUSH(words, *word);
    PUSH(words, folder_path(ENGINES_FOLDER));
    for (int i = 1; i < args->count; i++)
        PUSH(words, args->words[i]);
    PUSH(words, strf("--hub=%s", setting_text(SET_HF_ENDPOINT)));
    if (json_str(args->flags, "whisper"))
        PUSH(words, strf("--whisper=%s", json_str(args->flags, "whisper")));
    EACH (voice, json_get(args->flags, "voice"))
        PUSH(words, strf("--voice=%s", json_string_value(voice)));
    return words;
}

static int engines(const struct args *args)
{
    struct error err;

    if (!text_is(args->words[0], "install"))
        return command_misused(args->command, "The only action is \"install\".");

    const char *python =
        access(SYSTEM_PYTHON, X_OK) == 0 ? SYSTEM_PYTHON : install_program("python3", &err);
    const char *script = python ? install_shared(ENGINES_FOLDER "/install.py", &err) : NULL;
    if (!script || !become_owner(&err))
        return command_failed(&err, EXIT_FAILURE);

    const json_t *words = command_line(args, python, script);
    const char **argv = scope_alloc((json_array_size(words) + 1) * sizeof *argv);
    EACH (word, words)
        argv[word_index] = json_string_value(word);
    (void)execv(python, (char *const *)argv);
    fail_errno(&err, "Cannot run %s", python);
    return command_failed(&err, EXIT_FAILURE);
}

const struct command command_engines = {
    .name = "engines",
    .words = "install [ENGINE...]",
    .actions = "install",
    .summary = "Install the optional engines: voice, and map for the Neural Map.",
    .flags = FLAGS({"data", "DIR", "The data folder."},
                   {"whisper", "MODEL", "tiny, base or small; or a model's file or folder."},
                   {"voice", "VOICE", "A Piper voice's name, or its .onnx file.", .repeats = true}),
    .notes = "With no ENGINE it installs them all, in the data folder. Run it again to add voices.",
    .least_words = 1,
    .most_words = 8,
    .run = engines,
};
