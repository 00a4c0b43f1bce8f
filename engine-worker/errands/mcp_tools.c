/* mcp_tools.c - lists the tools of the route's `server`, page by page.
 *
 * The outcome is {tools, protocol}, the tools as rows for the store's toolbox.h. */
#include <string.h>

#include "engine-worker/errands/errand.h"
#include "engine-worker/mcp/catalog.h"
#include "engine-worker/mcp/hidden.h"
#include "engine-worker/mcp/link.h"
#include "lib/errands.h"
#include "lib/json_bounds.h"
#include "lib/text.h"

#define MOST_PAGES 100
#define MOST_TOOLS 1000
#define MOST_LIST_BYTES (4 * MIB)

struct pages {
    struct mcp_request *request;
    json_t *tools;
    size_t count, bytes;
    struct json_tally tally;
};

static void ask(struct errand *errand, const char *cursor);

static void finish(struct errand *errand, const char *protocol)
{
    const struct pages *pages = errand->state;
    const json_t *server = json_get(errand->route, "server");
    json_t *rows = catalog_rows(json_str(server, "id"), pages->tools);

    if (strlen(json_text(rows)) > MOST_LIST_BYTES) {
        errand_end(errand,
                   errand_failure(FAULT_PROTOCOL, "The MCP server's schemas are too large."));
        return;
    }
    EACH (row, rows)
        json_merge(row,
                   hidden_in_result(server, OBJECT(KV("description", json_get(row, "description")),
                                                   KV("parameters", json_get(row, "parameters")))));
    errand_end(errand, OBJECT(KV("tools", rows), KV("protocol", protocol)));
}

static void on_page(void *context, const struct mcp_answer *answer)
{
    struct errand *errand = context;
    struct pages *pages = errand->state;
    const json_t *listed = json_get(answer->result, "tools");
    const char *cursor = json_str(answer->result, "nextCursor");

    pages->request = NULL;
    if (!json_is_array(listed)) {
        errand_end(errand,
                   errand_failure(answer->blocked ? FAULT_PRIVACY : FAULT_PROVIDER,
                                  answer->result ? "The MCP server sent no list of tools."
                                                 : text_or(answer->failure, answer->refusal)));
        return;
    }

    const char *text = json_text(listed);
    struct error err;

    if (!json_tally_add(&pages->tally, text, strlen(text), &err)) {
        errand_end(errand,
                   errand_failure(FAULT_PROTOCOL,
                                  strf("The MCP server's list is too large. %s", err.detail)));
        return;
    }
    pages->bytes += strlen(text);
    scope_enter(&errand->arena);
    EACH (tool, listed)
        PUSH(pages->tools, json_deep_copy(tool));
    scope_leave(&errand->arena);

    if (++pages->count > MOST_PAGES || pages->bytes > MOST_LIST_BYTES ||
        json_array_size(pages->tools) > MOST_TOOLS)
        errand_end(errand,
                   errand_failure(FAULT_PROTOCOL,
                                  strf("The MCP server's list is longer than %d tools, %d pages or "
                                       "%zu MiB.",
                                       MOST_TOOLS, MOST_PAGES, MOST_LIST_BYTES / MIB)));
    else if (cursor)
        ask(errand, cursor);
    else
        finish(errand, answer->protocol);
}

static void ask(struct errand *errand, const char *cursor)
{
    struct pages *pages = errand->state;

    pages->request =
        mcp_ask(&(struct mcp_question){.server = json_get(errand->route, "server"),
                                       .method = "tools/list",
                                       .params = cursor ? OBJECT(KV("cursor", cursor)) : NULL,
                                       .on_answer = on_page,
                                       .context = errand});
}

static void begin(struct errand *errand)
{
    struct pages *pages = errand->state;

    scope_enter(&errand->arena);
    pages->tools = json_array();
    scope_leave(&errand->arena);
    ask(errand, NULL);
}

static void release(struct errand *errand)
{
    const struct pages *pages = errand->state;

    mcp_cancel(pages->request);
}

const struct errand_kind mcp_tools_errand = {ERRAND_MCP_TOOLS, sizeof(struct pages), begin,
                                             release};
