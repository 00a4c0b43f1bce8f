/* stdio.c - an MCP server as a child process, with a message on each line. */
#include <stdlib.h>
#include <string.h>

#include "engine-worker/egress/sealed.h"
#include "engine-worker/mcp/hidden.h"
#include "engine-worker/mcp/transport.h"
#include "engine-worker/sandbox/child.h"
#include "lib/fields.h"
#include "lib/lines.h"
#include "lib/text.h"

#define MOST_ERROR_BYTES (16 * KIB)

struct process {
    struct link *link;
    struct child *child;
    struct lines lines;
};

static void on_output(void *context, const char *bytes, size_t len)
{
    struct process *process = context;

    if (!lines_feed(&process->lines, bytes, len))
        link_broken(process->link, "sent a message that is too large");
}

static void on_end(void *context, const struct child_end *end)
{
    struct process *process = context;

    lines_finish(&process->lines);
    link_broken(process->link, end->stopped ? strf("stopped: %s", end->stopped)
                                            : strf("exited with status %d", end->status));
}

/* What programs such as npx need to find themselves and their caches, then the server's own. */
static json_t *environment(const json_t *server, struct error *err)
{
    const json_t *own = hidden_open(server, "env", err);
    json_t *env = json_object();

    for (const char *const *name = CHOICES("PATH", "HOME", "USER", "LOGNAME", "LANG"); *name;
         name++)
        if (getenv(*name))
            PUT(env, *name, getenv(*name));
    return own ? json_merge(env, own) : NULL;
}

static bool add_word(json_t *argv, const json_t *word, const json_t *server, struct error *err)
{
    const char *filled = sealed_fill(json_string_value(word), json_get(server, "secrets"), err);

    PUSH(argv, filled);
    return filled != NULL;
}

static void *open_process(struct link *link, const json_t *server, struct error *err)
{
    const json_t *config = json_get(server, "config");
    const json_t *env = environment(server, err);
    const char *folder = sealed_fill(text_or(json_str(config, "cwd"), text_or(getenv("HOME"), "/")),
                                     json_get(server, "secrets"), err);
    json_t *argv = json_array();

    if (!env || !folder || !add_word(argv, json_get(config, "command"), server, err))
        return NULL;
    EACH (arg, json_get(config, "args"))
        if (!add_word(argv, arg, server, err))
            return NULL;

    struct process *process = xalloc(sizeof *process);
    process->link = link;
    lines_init(&process->lines, false, link_receive, link);
    process->child = child_start(&(struct child_plan){.argv = argv,
                                                      .env = env,
                                                      .confinement = CONFINE_HIDE,
                                                      .network = !json_bool(server, "private"),
                                                      .folder = folder,
                                                      .most_output = MOST_ERROR_BYTES,
                                                      .keep_input_open = true,
                                                      .on_output = on_output,
                                                      .on_end = on_end,
                                                      .context = process},
                                 err);
    if (process->child)
        return process;
    free(process);
    return NULL;
}

static void close_process(void *channel, UNUSED bool politely)
{
    struct process *process = channel;

    child_free(process->child);
    lines_free(&process->lines);
    free(process);
}

static bool send_line(void *channel, const struct mcp_message *message)
{
    const struct process *process = channel;
    const char *line = strf("%s\n", json_text(message->body));

    return child_write(process->child, line, strlen(line));
}

static const char *last_words(void *channel)
{
    const struct process *process = channel;

    return child_errors(process->child);
}

const struct transport stdio_transport = {open_process, close_process, send_line,
                                          .last_words = last_words};
