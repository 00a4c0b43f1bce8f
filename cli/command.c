#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>

#include "cli/term.h"
#include "lib/text.h"

static const struct flag engine_flags[] = {
    {"data", "DIR", "The data folder of the engine to talk to."},
    {"url", "URL", "The engine's address, if it is not the data folder's."},
    {"token", "TOKEN", "The access token, or an API token. NEURAL_TOKEN keeps it out of ps."},
    {0},
};

static const struct flag common_flags[] = {{"help", NULL, "Show this help."}, {0}};

const struct flag *command_flag_at(const struct command *command, size_t index)
{
    const struct flag *tables[] = {command->flags, command->calls_engine ? engine_flags : NULL,
                                   common_flags};

    for (size_t i = 0; i < COUNT(tables); i++)
        for (const struct flag *flag = tables[i]; flag && flag->name; flag++)
            if (index-- == 0)
                return flag;
    return NULL;
}

static const struct flag *find_flag(const struct command *command, const char *word)
{
    const struct flag *flag = NULL;

    for (size_t i = 0; (flag = command_flag_at(command, i)); i++)
        if (text_is(word, strf("--%s", flag->name)))
            break;
    return flag;
}

/* Takes the flag at **argv, and moves on to its value if that is the next word. */
static bool take_flag(struct args *args, char ***argv, struct error *err)
{
    const char *word = text_is(**argv, "-h") ? "--help" : **argv;
    const char *name = text_copy(word, strcspn(word, "="));
    const char *value = word[strlen(name)] ? word + strlen(name) + 1 : NULL;
    const struct flag *flag = find_flag(args->command, name);

    if (!flag)
        return fail(err, ERR_INVALID, "There is no flag %s.", text_clip(name, 60));
    if (!flag->value) {
        PUT(args->flags, flag->name, json_true());
        return !value || fail(err, ERR_INVALID, "%s takes no value.", name);
    }
    if (!value && !text_starts((*argv)[1], "--"))
        value = *++*argv;
    if (!value || !*value)
        return fail(err, ERR_INVALID, "%s needs a value: %s %s.", name, name, flag->value);

    /* Unchecked, because a path need not be UTF-8 and must not be repaired. */
    json_t *given = json_string_nocheck(value);
    if (flag->repeats && !json_get(args->flags, flag->name))
        PUT(args->flags, flag->name, json_array());
    if (flag->repeats)
        PUSH(json_get(args->flags, flag->name), given);
    else
        PUT(args->flags, flag->name, given);
    return true;
}

/* A word with a space in its name is a sentence that starts with a dash, such as a list item. */
static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && word[1] && word[strcspn(word, " =")] != ' ';
}

bool command_parse(const struct command *command, char **argv, struct args *args, struct error *err)
{
    size_t total = 0;
    bool only_words = false;

    while (argv[total])
        total++;
    *args = (struct args){command, json_object(), 0, scope_alloc((total + 1) * sizeof(char *))};
    for (; *argv; argv++) {
        if (only_words || !looks_like_flag(*argv))
            args->words[args->count++] = *argv;
        else if (text_is(*argv, "--"))
            only_words = true;
        else if (!take_flag(args, &argv, err))
            return false;
    }
    if (json_bool(args->flags, "help"))
        return true;
    if (args->count < command->least_words)
        return fail(err, ERR_INVALID, "It needs %s.", command->words);
    if (args->count > command->most_words)
        return fail(err, ERR_INVALID, "\"%s\" is not expected here.",
                    text_clip(args->words[command->most_words], 60));
    return true;
}

void command_help(const struct command *command)
{
    const struct flag *flag = NULL;
    int64_t width = 14;

    say("Usage: tadpole %s%s [FLAGS]\n\n%s\n", command->name,
        command->words ? strf(" %s", command->words) : "", command->summary);
    for (size_t i = 0; (flag = command_flag_at(command, i)); i++)
        width = max64(width, (int64_t)(strlen(flag->name) + 1 + strlen(text_or(flag->value, ""))));
    for (size_t i = 0; (flag = command_flag_at(command, i)); i++)
        say("  --%-*s %s", (int)width, strf("%s %s", flag->name, text_or(flag->value, "")),
            flag->doc);
    if (command->notes)
        say("\n%s", command->notes);
}

int command_misused(const struct command *command, const char *format, ...)
{
    char text[512];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    note("tadpole: %s See \"tadpole %s--help\".", term_line(text),
         command ? strf("%s ", command->name) : "");
    return EX_USAGE;
}

int command_failed(const struct error *err, int code)
{
    note("tadpole: %s", term_line(err->detail));
    return code;
}
