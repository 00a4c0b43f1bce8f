/* main.c - the tadpole command: finds the command's row, loads the settings and runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>

#include "cli/command.h"
#include "cli/config.h"
#include "cli/link.h"
#include "cli/term.h"
#include "lib/text.h"

static const struct command *const commands[] = {
    &command_up,         &command_send,    &command_link,    &command_status,    &command_missions,
    &command_receipt,    &command_retry,   &command_replay,  &command_fork,      &command_compare,
    &command_versions,   &command_suites,  &command_eval,    &command_approvals, &command_audit,
    &command_evidence,   &command_verify,  &command_upload,  &command_download,  &command_export,
    &command_template,   &command_people,  &command_tokens,  &command_nodes,     &command_erase,
    &command_backup,     &command_restore, &command_compact, &command_engines,   &command_settings,
    &command_doctor,     &command_serve,   &command_site,    &command_service,   &command_manual,
    &command_completion, &command_worker,
};

const struct command *command_at(size_t index)
{
    return index < COUNT(commands) ? commands[index] : NULL;
}

static void show_commands(void)
{
    say("Tadpole OS runs teams of AI agents.\n\nUsage: tadpole COMMAND [FLAGS]\n");
    for (size_t i = 0; i < COUNT(commands); i++)
        say("  %-10s %s", commands[i]->name, commands[i]->summary);
    say("\n\"tadpole COMMAND --help\" lists a command's flags; \"tadpole --version\" gives the "
        "version.\nSettings come from flags, then the environment, then .env in this folder.");
}

static int run(const struct command *command, char **argv)
{
    struct args args;
    struct error err;

    if (!command_parse(command, argv, &args, &err))
        return command_misused(command, "%s", err.detail);
    if (json_bool(args.flags, "help")) {
        command_help(command);
        return EXIT_SUCCESS;
    }
    if (!command->own_config && !config_load(&args, &err))
        return command_failed(&err, EX_CONFIG);
    return command->run(&args);
}

static int run_named(const char *name, char **rest)
{
    for (size_t i = 0; i < COUNT(commands); i++)
        if (text_is(name, commands[i]->name))
            return run(commands[i], rest);
    return command_misused(NULL, "There is no command \"%s\".", text_clip(name, 60));
}

static int dispatch(const char *name, char **rest)
{
    if (text_is(name, "--version")) {
        say("tadpole " TADPOLE_VERSION);
        return EXIT_SUCCESS;
    }
    if (text_is(name, "help") && rest[0] && !text_starts(rest[0], "-"))
        return run_named(rest[0], (char *[]){(char[]){"--help"}, NULL});
    if (text_is(name, "--help") || text_is(name, "-h") || text_is(name, "help")) {
        show_commands();
        return EXIT_SUCCESS;
    }
    return run_named(name, rest);
}

int main(int argc, char **argv)
{
    SCOPE;

    if (argc < 2)
        return command_misused(NULL, "Name a command, such as \"tadpole up\".");

    int code = dispatch(argv[1], argv + 2);
    if (code == EXIT_SUCCESS && ferror(stdout)) {
        note("tadpole: The output could not be written.");
        return EX_IOERR;
    }
    return code;
}
