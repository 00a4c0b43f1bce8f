/* manual.c - tadpole manual: the man page, made from the tables of commands and settings. */
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/term.h"
#include "lib/buf.h"
#include "lib/settings.h"
#include "lib/text.h"

/* As roff text. Each line begins with a mark of no width, so that none reads as a request. */
static const char *roff(const char *text)
{
    struct buf out = BUF(MIB);

    buf_puts(&out, "\\&");
    for (; *text; text++) {
        switch (*text) {
        case '\\':
            buf_puts(&out, "\\e");
            break;
        case '-':
            buf_puts(&out, "\\-");
            break;
        case '\'':
            buf_puts(&out, "\\(aq");
            break;
        case '\n':
            buf_puts(&out, "\n\\&");
            break;
        default:
            buf_add(&out, text, 1);
        }
    }
    return buf_finish(&out);
}

static void entry(const char *term, const char *value, const char *meaning)
{
    say(".TP\n\\fB%s\\fR%s\n%s", roff(term), value ? strf(" \\fI%s\\fR", roff(value)) : "",
        roff(meaning));
}

static void describe(const struct command *command)
{
    say(".SS tadpole %s %s\n%s", command->name, roff(text_or(command->words, "")),
        roff(command->summary));
    for (const struct flag *flag = command->flags; flag && flag->name; flag++)
        entry(strf("--%s", flag->name), flag->value, flag->doc);

    /* Notes with indented lines are tables or examples. */
    if (command->notes)
        say(strstr(command->notes, "  ") ? ".PP\n.nf\n%s\n.fi" : ".PP\n%s", roff(command->notes));
}

static void describe_shared_flags(void)
{
    const struct command plain = {.calls_engine = true};
    const struct flag *flag = NULL;
    json_t *names = json_array();

    for (size_t i = 0; command_at(i); i++)
        if (command_at(i)->calls_engine)
            PUSH(names, command_at(i)->name);
    say(".SH OPTIONS\nEvery command takes \\fB\\-\\-help\\fR. "
        "The rest are for those that call an engine: %s.",
        json_join(names, ", "));
    for (size_t i = 0; (flag = command_flag_at(&plain, i)); i++)
        entry(strf("--%s", flag->name), flag->value, flag->doc);
}

static void describe_settings(void)
{
    say(".SH ENVIRONMENT\nSettings come from flags, then the environment, then a file. "
        "\\fBtadpole settings\\fR also lists the providers' keys.");
    for (const struct setting *setting = settings; setting < settings + SETTING_COUNT; setting++) {
        if (setting->section)
            say(".SS %s", roff(setting->section));
        entry(setting->name, NULL,
              setting->fallback ? strf("%s Default: %s", setting->doc, setting->fallback)
                                : setting->doc);
    }
}

static int print_manual(UNUSED const struct args *args)
{
    say(".TH TADPOLE 1 \"\" \"Tadpole OS " TADPOLE_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
        ".SH NAME\ntadpole \\- run teams of AI agents\n"
        ".SH SYNOPSIS\n\\fBtadpole\\fR \\fICOMMAND\\fR [\\fIFLAGS\\fR]\n"
        ".SH DESCRIPTION\n\\fBtadpole up\\fR runs an engine, and \\fBtadpole send\\fR gives one of "
        "its agents a task. The dashboard holds the whole manual.\n.SH COMMANDS");
    for (size_t i = 0; command_at(i); i++)
        describe(command_at(i));
    describe_shared_flags();
    describe_settings();

    say(".SH FILES");
    entry(".env", NULL, "The settings file, unless TADPOLE_DOTENV names another.");
    entry("/etc/tadpole/tadpole.env", NULL,
          "The Debian package's, read if there is no other and no data folder is named.");
    entry("data", NULL, "The default data folder. The package's is /var/lib/tadpole.");
    say(".SH EXIT STATUS\n0 is success, 4 an engine that refused or was out of reach, 64 a wrong "
        "command line and 78 a bad setting. Other failures are 1, unless the command says more.\n"
        ".SH SEE ALSO\n\\fBnginx\\fR(8), \\fBredis\\-server\\fR(1), \\fBbwrap\\fR(1)");
    return EXIT_SUCCESS;
}

const struct command command_manual = {
    .name = "manual",
    .summary = "Print the man page. To read it: tadpole manual | man -l -",
    .own_config = true,
    .run = print_manual,
};
