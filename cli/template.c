/* template.c - tadpole template: lists, previews, installs, upgrades and uninstalls templates. */
#include <stdlib.h>
#include <string.h>

#include "cli/client.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/clock.h"
#include "lib/path.h"
#include "lib/text.h"
#include "sql/store/approvals.h"

#define TEMPLATES "/v1/engine/templates"
#define INSTALLED TEMPLATES "/installed"
#define EXIT_HELD 3
#define PATIENCE_MS (6 * MINUTE)

struct asking {
    const struct args *args;
    struct client client;
    struct error err;
};

/* A folder is given to the engine by its whole path. */
static const char *source(const struct asking *asking)
{
    const char *from = json_str(asking->args->flags, "from");

    return text_is(from, "builtin") ? from : text_or(path_real(from), from);
}

static json_t *list(struct asking *asking)
{
    return client_get(&asking->client, TEMPLATES, &asking->err);
}

static json_t *refresh(struct asking *asking)
{
    return client_post(&asking->client, TEMPLATES "/refresh",
                       OBJECT(KV("repository_url", source(asking))), NULL, &asking->err);
}

static json_t *list_installed(struct asking *asking)
{
    return client_get(&asking->client, INSTALLED, &asking->err);
}

/* Without --from, the catalogue says where it is. On failure: NULL. */
static json_t *order_of(struct asking *asking)
{
    const char *name = asking->args->words[1];
    const json_t *catalogue = source(asking) ? NULL : list(asking);

    if (source(asking))
        return OBJECT(KV("repository_url", source(asking)), KV("path", name));
    EACH (entry, json_get(catalogue, "templates"))
        if (text_is(name, json_str(entry, "path")) || text_is(name, json_str(entry, "id")))
            return OBJECT(KV("repository_url", json_get(entry, "repository_url")),
                          KV("path", json_get(entry, "path")));
    if (catalogue)
        fail(&asking->err, ERR_NOT_FOUND,
             "The catalogue has no \"%s\". See \"tadpole template list\", or give --from.", name);
    return NULL;
}

static json_t *send_order(struct asking *asking)
{
    json_t *order = order_of(asking);

    if (!order)
        return NULL;
    PUT(order, "cluster_id", json_str(asking->args->flags, "cluster"));
    return client_post(&asking->client, strf(TEMPLATES "/%s", asking->args->words[0]), order, NULL,
                       &asking->err);
}

static const char *path_of(const struct asking *asking)
{
    return strf(INSTALLED "/%s", text_url_encode(asking->args->words[1], ""));
}

static json_t *upgrade(struct asking *asking)
{
    return client_post(&asking->client, strf("%s/upgrade", path_of(asking)),
                       OBJECT(KV("preview", json_bool(asking->args->flags, "preview"))), NULL,
                       &asking->err);
}

static json_t *uninstall(struct asking *asking)
{
    return client_remove(&asking->client, path_of(asking), &asking->err);
}

static void show_sentences(const char *label, const json_t *sentences)
{
    EACH (sentence, sentences)
        say("%s%s", label, term_line(json_string_value(sentence)));
}

static void show_catalogue(const json_t *catalogue)
{
    json_t *rows = json_array();

    PUSH(rows, ROW("PATH", "NAME", "SEATS", "FROM", "INSTALLED"));
    EACH (entry, json_get(catalogue, "templates"))
        PUSH(rows, ROW(show_member(entry, "path"), show_member(entry, "name"),
                       show_member(entry, "company_size"),
                       json_bool(entry, "builtin") ? "built in" : "registry",
                       show_member(entry, "installed")));
    term_table(rows);
    show_sentences("Warning: ", json_get(catalogue, "warnings"));
    if (!json_get(json_get(catalogue, "registry"), "fetched_at"))
        note("\"tadpole template refresh\" adds those at %s.",
             show_member(json_get(catalogue, "registry"), "url"));
}

static void show_installed(const json_t *all)
{
    json_t *rows = json_array();

    PUSH(rows, ROW("CLUSTER", "NAME", "VERSION", "LEAD", "FROM"));
    EACH (one, all)
        PUSH(rows, ROW(show_member(one, "cluster_id"), show_member(one, "name"),
                       show_member(one, "version"), show_member(one, "lead"),
                       show_member(one, "repository_url")));
    if (json_array_size(all) > 0)
        term_table(rows);
    else
        say("No template is installed.");
}

static void show_names(const char *label, const json_t *items, const char *member)
{
    json_t *names = json_array();

    EACH (item, items)
        PUSH(names, member ? json_get(item, member) : item);
    if (json_array_size(names) > 0)
        say("%s: %s", label, term_line(json_join(names, ", ")));
}

static void show_preview(const json_t *preview)
{
    json_t *rows = json_array();

    say("%s, in the cluster %s", term_paint(stdout, BOLD, show_member(preview, "name")),
        show_member(preview, "cluster_id"));
    PUSH(rows, ROW("AGENT", "ROLE", "MODEL", "SKILLS"));
    EACH (agent, json_get(preview, "agents"))
        PUSH(rows, ROW(show_member(agent, "id"), show_member(agent, "role"),
                       term_line(text_or(json_str(agent, "model"), "default")),
                       term_line(json_join(json_get(agent, "skills"), ", "))));
    term_table(rows);
    show_names("Workflows", json_get(preview, "workflows"), "name");
    show_names("Knowledge", json_get(preview, "knowledge"), "title");
    show_names("Samples", json_get(preview, "samples"), "path");
    show_names("Schedules, switched off", json_get(preview, "schedules"), "name");
    show_names("Unknown skills", json_get(preview, "unknown_skills"), NULL);
    show_sentences("", json_get(preview, "changes"));
    show_sentences("Warning: ", json_get(preview, "warnings"));
    EACH (hold, json_get(preview, "holds"))
        say("Needs approval: %s: %s", show_member(hold, "subject"), show_member(hold, "detail"));
}

static void show_outcome(const json_t *reply)
{
    const json_t *preview = json_get(reply, "digest") ? reply : json_get(reply, "template");

    if (preview)
        show_preview(preview);
    if (json_get(reply, "message"))
        say("%s", show_member(reply, "message"));
    show_sentences("", json_get(preview ? preview : reply, "kept"));
    if (json_str(reply, "approval_id"))
        say("%s", show_decide_command(APPROVAL_INSTALL, json_str(reply, "approval_id")));
}

/* No approval covers the prompts, so a preview gives them in full. */
static void show_offer(const json_t *preview)
{
    EACH (agent, json_get(preview, "agents"))
        if (!text_blank(json_str(agent, "system_prompt")))
            say("%s\n%s\n",
                term_paint(stdout, BOLD, strf("Instructions for %s", show_member(agent, "id"))),
                term_text(json_str(agent, "system_prompt")));
    show_preview(preview);
}

static const struct verb {
    const char *word;
    const char *object;       /* NULL if it takes none */
    const char *const *flags; /* of those that only some verbs take */
    json_t *(*call)(struct asking *asking);
    void (*show)(const json_t *reply);
} verbs[] = {
    {"list", NULL, CHOICES(NULL), list, show_catalogue},
    {"refresh", NULL, CHOICES("from"), refresh, show_catalogue},
    {"installed", NULL, CHOICES(NULL), list_installed, show_installed},
    {"preview", "template's path", CHOICES("from", "cluster"), send_order, show_offer},
    {"install", "template's path", CHOICES("from", "cluster"), send_order, show_outcome},
    {"upgrade", "cluster's id", CHOICES("preview"), upgrade, show_outcome},
    {"uninstall", "cluster's id", CHOICES(NULL), uninstall, show_outcome},
};

/* One that was given, but means nothing to this verb; or NULL. */
static const char *stray_flag(const struct args *args, const struct verb *verb)
{
    for (const char *const *flag = CHOICES("from", "cluster", "preview"); *flag; flag++) {
        const char *const *taken = verb->flags;

        while (*taken && !text_is(*taken, *flag))
            taken++;
        if (!*taken && json_get(args->flags, *flag))
            return *flag;
    }
    return NULL;
}

static int manage(const struct args *args)
{
    struct asking asking = {args};
    const struct verb *verb = NULL;

    for (size_t i = 0; i < COUNT(verbs); i++)
        if (text_is(text_or(args->words[0], "list"), verbs[i].word))
            verb = &verbs[i];
    if (!verb)
        return command_misused(
            args->command, "Say list, refresh, installed, preview, install, upgrade or uninstall.");
    if (verb->object ? text_blank(args->words[1]) : args->count > 1)
        return command_misused(args->command, "\"%s\" takes %s%s.", verb->word,
                               verb->object ? "the " : "no name", text_or(verb->object, ""));
    if (stray_flag(args, verb))
        return command_misused(args->command, "\"%s\" takes no --%s.", verb->word,
                               stray_flag(args, verb));
    if (source(&asking) && !text_is(source(&asking), "builtin") && *source(&asking) != '/' &&
        !strchr(source(&asking), ':'))
        return command_misused(args->command, "There is no folder \"%s\".",
                               term_line(source(&asking)));
    if (!client_find(args, &asking.client, &asking.err))
        return command_failed(&asking.err, EXIT_REFUSED);
    asking.client.timeout_ms = PATIENCE_MS;

    const json_t *reply = verb->call(&asking);
    if (!reply)
        return command_failed(&asking.err, EXIT_REFUSED);
    (json_bool(args->flags, "json") ? term_json : verb->show)(reply);
    return json_get(reply, "approval_id") ? EXIT_HELD : EXIT_SUCCESS;
}

const struct command command_template = {
    .name = "template",
    .words = "[ACTION [NAME]]",
    .actions = "list|refresh|installed|preview|install|upgrade|uninstall",
    .summary = "List, preview, install, upgrade or uninstall ready-made teams.",
    .flags = FLAGS({"from", "SOURCE", "A git repository or a folder. Otherwise the catalogue."},
                   {"cluster", "ID", "For the new cluster. Otherwise the template's own id."},
                   {"preview", NULL, "With upgrade: only show what would change."},
                   {"json", NULL, "Print JSON."}),
    .notes = "ACTION is list, refresh or installed; preview or install, with a template's path\n"
             "(\".\" for the top of SOURCE); or upgrade or uninstall, with its cluster's id.\n"
             "It exits with 3 if the change waits for your approval.",
    .most_words = 2,
    .calls_engine = true,
    .run = manage,
};
