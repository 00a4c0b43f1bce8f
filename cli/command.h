/* command.h - one row describes a command, and feeds dispatch, flag parsing and --help.
 *
 * A command runs inside a scope that lasts until it returns, and returns the exit code. */
#ifndef TP_COMMAND_H
#define TP_COMMAND_H

#include "lib/json.h"

/* A table ends with a row whose name is NULL. */
struct flag {
    const char *name;  /* without the dashes */
    const char *value; /* what --help calls its value; NULL for a switch */
    const char *doc;
    const char *setting; /* the setting it overrides, if any */
    bool repeats;        /* it may be given several times, so its value is a list */
};

#define FLAGS(...) ((const struct flag[]){__VA_ARGS__, {0}})

struct args {
    const struct command *command;
    json_t *flags; /* {name: text, or true for a switch} */
    int count;
    const char **words; /* what is not a flag, NULL-terminated */
};

struct command {
    const char *name;
    const char *words;   /* as --help shows them */
    const char *actions; /* for completion, as "a|b", if `words` does not spell them out */
    const char *summary;
    const char *notes; /* the end of --help */
    const struct flag *flags;
    int least_words, most_words;
    bool calls_engine; /* also takes the flags that say where the engine is */
    bool own_config;   /* runs even if the settings are bad, and loads them itself if it cares */
    int (*run)(const struct args *args);
};

extern const struct command command_up, command_send, command_status, command_missions,
    command_receipt, command_retry, command_suites, command_eval, command_replay, command_fork,
    command_compare, command_versions, command_approvals, command_audit, command_evidence,
    command_verify, command_upload, command_download, command_export, command_template,
    command_people, command_tokens, command_nodes, command_settings, command_worker, command_doctor,
    command_serve, command_site, command_service, command_manual, command_completion, command_link,
    command_backup, command_restore, command_compact, command_erase, command_engines;

/* The commands, and a command's flags across its tables, numbered from 0. NULL after the last. */
const struct command *command_at(size_t index);
const struct flag *command_flag_at(const struct command *command, size_t index);

/* Parses what follows the command's name. Every command takes --help. */
MUST_USE bool command_parse(const struct command *command, char **argv, struct args *args,
                            struct error *err);
void command_help(const struct command *command);

/* Print one line on standard error, and return EX_USAGE or `code` for the command to exit with. */
int command_misused(const struct command *command, const char *format, ...) PRINTF(2, 3);
int command_failed(const struct error *err, int code);

#endif
