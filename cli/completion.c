/* completion.c - tadpole completion: a script for a shell, made from the table of commands. */
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/term.h"
#include "lib/buf.h"
#include "lib/text.h"

#define ACTION_LETTERS "abcdefghijklmnopqrstuvwxyz-"

/* What may come first after the command's name, with spaces between: those of the alternatives in
 * its `words` that begin in lower case. */
static const char *actions(const struct command *command)
{
    json_t *found = json_array();

    for (char *rest = strf("%s", text_or(command->actions, text_or(command->words, ""))); rest;) {
        const char *choice = strsep(&rest, "|");
        choice += strspn(choice, " [");

        const char *word = text_copy(choice, strspn(choice, ACTION_LETTERS));
        if (*word && *word != '-' && !json_holds(found, word))
            PUSH(found, word);
    }
    return json_join(found, " ");
}

static bool names_path(const char *words)
{
    static const char *const kinds[] = {"FILE", "PATH", "DIR", "FOLDER", "PACK", "BACKUP"};

    for (size_t i = 0; words && i < COUNT(kinds); i++)
        if (strstr(words, kinds[i]))
            return true;
    return false;
}

/* For use between single quotes: each of `special` gets a backslash, and a quote becomes `quote`.
 */
static const char *escaped(const char *text, const char *special, const char *quote)
{
    struct buf out = BUF(MIB);

    for (; *text; text++)
        buf_puts(&out,
                 *text == '\'' ? quote : strf("%s%c", strchr(special, *text) ? "\\" : "", *text));
    return buf_finish(&out);
}

static void print_bash_case(const struct command *command)
{
    const struct flag *flag = NULL;
    const char *flags = "";
    const char *valued = "";

    for (size_t i = 0; (flag = command_flag_at(command, i)); i++) {
        flags = strf("%s --%s", flags, flag->name);
        valued = flag->value ? strf("%s --%s", valued, flag->name) : valued;
    }
    say("        %s) actions='%s' flags='%s' valued='%s ' ;;", command->name, actions(command),
        flags, valued);
}

static void print_bash(void)
{
    json_t *names = json_array();

    say("_tadpole() {\n"
        "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
        "    local actions='' flags='' valued='' choices=''\n"
        "    case ${COMP_WORDS[1]} in");
    for (size_t i = 0; command_at(i); i++) {
        PUSH(names, command_at(i)->name);
        print_bash_case(command_at(i));
    }
    say("    esac\n"
        "    if ((COMP_CWORD == 1)); then choices='%s --help --version'\n"
        "    elif [[ $valued == *\" $before \"* ]]; then choices=''\n"
        "    elif [[ $word == -* ]]; then choices=$flags\n"
        "    elif ((COMP_CWORD == 2)); then choices=$actions\n"
        "    fi\n"
        "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
        "}\n"
        "complete -o default -F _tadpole tadpole",
        json_join(names, " "));
}

static void print_zsh_case(const struct command *command)
{
    const struct flag *flag = NULL;

    say("        %s) _arguments -S \\", command->name);
    for (size_t i = 0; (flag = command_flag_at(command, i)); i++)
        say("            '%s--%s%s[%s]%s' \\", flag->repeats ? "*" : "", flag->name,
            flag->value ? "=" : "", escaped(flag->doc, "\\[]:", "'\\''"),
            flag->value ? strf(":%s:%s", escaped(flag->value, "\\:", "'\\''"),
                               names_path(flag->value) ? "_files" : " ")
                        : "");
    if (*actions(command))
        say("            '1:action:(%s)' \\", actions(command));
    say("            '*:argument:%s' ;;", names_path(command->words) ? "_files" : "()");
}

/* It works both as a file on fpath and when sourced. */
static void print_zsh(void)
{
    say("#compdef tadpole\n_tadpole() {\n    local -a listed=(");
    for (size_t i = 0; command_at(i); i++)
        say("        '%s:%s'", command_at(i)->name, escaped(command_at(i)->summary, "", "'\\''"));
    say("    )\n"
        "    if ((CURRENT == 2)); then _describe command listed; return; fi\n"
        "    shift words\n"
        "    ((CURRENT--))\n"
        "    case $words[1] in");
    for (size_t i = 0; command_at(i); i++)
        print_zsh_case(command_at(i));
    say("    esac\n}\n"
        "if [[ $funcstack[1] == _tadpole ]]; then _tadpole \"$@\"; else compdef _tadpole tadpole; "
        "fi");
}

static void print_fish_command(const struct command *command)
{
    const char *start = strf("complete -c tadpole -n '__tadpole_is %s'", command->name);
    const struct flag *flag = NULL;

    say("complete -c tadpole -n __fish_use_subcommand -a %s -d '%s'", command->name,
        escaped(command->summary, "\\", "\\'"));
    if (*actions(command))
        say("complete -c tadpole -n '__tadpole_is %s; and test (count (commandline -opc)) = 2' -a "
            "'%s'",
            command->name, actions(command));
    if (names_path(command->words))
        say("%s -F", start);
    for (size_t i = 0; (flag = command_flag_at(command, i)); i++)
        say("%s -l %s%s -d '%s'", start, flag->name,
            !flag->value              ? ""
            : names_path(flag->value) ? " -r -F"
                                      : " -x",
            escaped(flag->doc, "\\", "\\'"));
}

static void print_fish(void)
{
    say("function __tadpole_is\n"
        "    set -l words (commandline -opc)\n"
        "    test \"$words[2]\" = $argv[1]\n"
        "end\n"
        "complete -c tadpole -f");
    for (size_t i = 0; command_at(i); i++)
        print_fish_command(command_at(i));
}

static int print_completion(const struct args *args)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } shells[] = {{"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};

    for (size_t i = 0; i < COUNT(shells); i++) {
        if (text_is(args->words[0], shells[i].name)) {
            shells[i].print();
            return EXIT_SUCCESS;
        }
    }
    return command_misused(args->command, "Name bash, zsh or fish.");
}

const struct command command_completion = {
    .name = "completion",
    .words = "bash|zsh|fish",
    .summary = "Print the script that completes commands and flags in a shell.",
    .notes = "\"make install\" and the package install all three. Otherwise, in bash or zsh:\n"
             "  source <(tadpole completion bash)",
    .least_words = 1,
    .most_words = 1,
    .own_config = true,
    .run = print_completion,
};
