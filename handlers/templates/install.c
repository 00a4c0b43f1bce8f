/* install.c - /v1/engine/templates: previewing, installing, upgrading and uninstalling. */
#include "handlers/templates/install.h"

#include <unistd.h>

#include "fcgi/router.h"
#include "handlers/resources.h"
#include "handlers/templates/change.h"
#include "handlers/templates/plan.h"
#include "handlers/templates/source.h"
#include "lib/bundle.h"
#include "lib/layout.h"
#include "lib/text.h"
#include "sql/store/approvals.h"
#include "sql/store/templates.h"

#define INSTALLED_PATH TEMPLATES_PATH "/installed"
#define MOST_WAITING 20

/* What was approved before, and is still the same, needs no second approval. */
static json_t *new_holds(struct db *db, const json_t *plan)
{
    const json_t *before = json_get(template_get(db, json_str(plan, "id")), "preview");
    json_t *holds = json_array();

    EACH (hold, json_get(json_get(plan, "preview"), "holds")) {
        bool approved = false;

        EACH (old, json_get(before, "holds"))
            approved = approved || json_equal(old, hold);
        if (!approved)
            PUSH(holds, hold);
    }
    return holds;
}

static const char *why_held(const json_t *plan, const json_t *holds)
{
    static const char *const words[][2] = {{"shell", "shell commands"},
                                           {"spending", "more spending"},
                                           {"script", "scripts"},
                                           {"mcp", "MCP servers"}};
    json_t *wants = json_array();

    for (size_t i = 0; i < COUNT(words); i++)
        EACH (hold, holds)
            if (text_is(json_str(hold, "kind"), words[i][0]) && !json_holds(wants, words[i][1]))
                PUSH(wants, words[i][1]);
    return strf("The %stemplate \"%s\" asks for: %s.", json_bool(plan, "is_new") ? "" : "upgraded ",
                json_str(json_get(plan, "preview"), "name"), json_join(wants, ", "));
}

/* Asking twice for the same thing gives the same approval. */
static bool ask(struct request *req)
{
    const json_t *preview = json_get(req->body, "preview");
    const json_t *waiting = templates_waiting(req->db);

    EACH (other, waiting)
        if (json_equal(json_get(other, "preview"), preview)) {
            PUT(req->body, "approval", json_get(other, "id"));
            return true;
        }
    if (json_array_size(waiting) >= MOST_WAITING)
        return fail(&req->err, ERR_CONFLICT,
                    "%d installs already wait in Oversight. Decide some of them first.",
                    MOST_WAITING);

    const char *id = approval_ask_install(req->db, preview, json_str(req->body, "why"));
    template_hold(req->db, id, json_get(req->body, "order"));
    PUT(req->body, "approval", id);
    router_audit(req, members_copy(OBJECT(KV("approval", id)), preview,
                                   NAMES("repository_url", "path", "commit", "digest")));
    request_announce(req, "oversight:new",
                     OBJECT(KV("entry", approval_entry(approval_get(req->db, id)))));
    return true;
}

static bool hold(struct request *req, const json_t *order, const json_t *plan, const json_t *holds)
{
    const char *why = why_held(plan, holds);
    json_t *asked =
        OBJECT(KV("order", order), KV("preview", json_get(plan, "preview")), KV("why", why));

    if (!router_transact(req, ask, asked))
        return false;
    req->reply.status = HTTP_ACCEPTED;
    reply_header(req, "Location", resource_path(OVERSIGHT_PATH, json_str(asked, "approval")));
    return reply_json(
        req,
        OBJECT(KV("status", "pending"),
               KV("message", strf("%s Nothing changes until you approve it in Oversight.", why)),
               KV("approval_id", json_get(asked, "approval")),
               KV("template", json_get(plan, "preview"))));
}

static const char *summary_of(const json_t *plan)
{
    const json_t *preview = json_get(plan, "preview");
    const char *name = json_str(preview, "name");
    size_t agents = json_array_size(json_get(preview, "agents"));

    if (!json_bool(plan, "is_new"))
        return json_array_size(json_get(plan, "changes")) ? strf("\"%s\" was upgraded.", name)
                                                          : strf("\"%s\" is up to date.", name);
    return strf("\"%s\" was installed, with %zu agent%s, in the cluster %s.", name, agents,
                agents == 1 ? "" : "s", json_str(plan, "id"));
}

static bool carry_out(struct request *req, const json_t *order, bool only_shows)
{
    json_t *plan = plan_install(req, order);

    if (!plan || !change_try(req, plan))
        return false;
    if (only_shows)
        return reply_json(req, json_get(plan, "preview"));

    const json_t *holds = new_holds(req->db, plan);
    if (json_array_size(holds) > 0)
        return hold(req, order, plan, holds);
    return change_make(req, plan) &&
           reply_ok(req, OBJECT(KV("message", summary_of(plan)),
                                KV("template", json_get(plan, "preview"))));
}

/* `from` has the repository_url and the path, and `more` is added to the order. */
static bool take_order(struct request *req, const json_t *from, const json_t *more, bool only_shows)
{
    const char *digest = json_str(req->body, "digest");
    json_t *order = NULL;

    if (!source_fetch(req, json_str(from, "repository_url"), json_str(from, "path"), &order))
        return false;
    if (!order)
        return true;
    if (digest && !text_is(digest, bundle_digest(json_get(order, "files")))) {
        fail(&req->err, ERR_CONFLICT, "The template has changed since that preview. Look again.");
        return request_blame(req, "/digest");
    }

    bool ok = change_begin(req) && carry_out(req, json_merge(order, more), only_shows);
    change_end();
    return ok;
}

static bool install(struct request *req)
{
    return take_order(req, req->body, members_copy(json_object(), req->body, NAMES("cluster_id")),
                      req->route->only_reads);
}

static json_t *find(struct request *req)
{
    return resource_found(req, "installed template",
                          template_get(req->db, request_param(req, "id")));
}

static bool upgrade(struct request *req)
{
    const json_t *installed = find(req);

    return installed && take_order(req, json_get(installed, "preview"),
                                   OBJECT(KV("upgrades", json_get(installed, "id"))),
                                   json_bool(req->body, "preview"));
}

static bool were_all_shown(const json_t *holds, const json_t *shown)
{
    json_t *marks = json_array();

    EACH (hold, shown)
        PUSH(marks, json_get(hold, "mark"));
    EACH (hold, holds)
        if (!json_holds(marks, json_str(hold, "mark")))
            return false;
    return json_array_size(holds) <= json_array_size(shown);
}

/* Ids may have been taken since, which is no matter. But it may ask for nothing more. */
static bool approve(struct request *req, const char *id, const char *reason)
{
    const json_t *order = template_held(req->db, id);
    const json_t *shown = json_get(json_get(approval_get(req->db, id), "arguments"), "holds");

    if (!order)
        return fail(&req->err, ERR_NOT_FOUND, "Approval %s is no longer pending.", id);

    json_t *plan = plan_install(req, order);
    if (!plan)
        return false;
    if (!were_all_shown(json_get(json_get(plan, "preview"), "holds"), shown))
        return fail(&req->err, ERR_CONFLICT,
                    "The template would now get more than was shown. Reject this, and install it "
                    "again.");
    PUT(plan, "approval", OBJECT(KV("id", id), KV("reason", reason)));
    return change_try(req, plan) && change_make(req, plan);
}

bool install_approve(struct request *req, const char *approval, const char *reason)
{
    db_rollback(req->db);

    bool ok = change_begin(req) && approve(req, approval, reason);
    change_end();
    db_begin(req->db);
    return ok;
}

static bool remove_all(struct request *req)
{
    const json_t *installed = find(req);
    json_t *plan = installed ? plan_uninstall(req, installed) : NULL;

    if (!plan || !change_make(req, plan))
        return false;

    const char *folder = strf(LAYOUT_WORKSPACES "/%s", json_str(plan, "id"));
    if (access(folder, F_OK) == 0)
        PUSH(json_get(plan, "kept"),
             strf("The team's work stays in the data folder's %s.", folder));
    return reply_ok(req,
                    OBJECT(KV("message", strf("\"%s\" was uninstalled.",
                                              json_str(json_get(installed, "preview"), "name"))),
                           KV("kept", json_get(plan, "kept"))));
}

static bool uninstall(struct request *req)
{
    bool ok = change_begin(req) && remove_all(req);

    change_end();
    return ok;
}

static json_t *view(const json_t *installed)
{
    return members_copy(json_get(installed, "preview"), installed, NAMES("installed_at"));
}

static bool list(struct request *req)
{
    json_t *views = json_array();

    EACH (installed, templates_list(req->db))
        PUSH(views, view(installed));
    return reply_json(req, views);
}

static bool get(struct request *req)
{
    const json_t *installed = find(req);

    return installed && reply_json(req, view(installed));
}

/* clang-format off */
#define DIGEST_FIELD {"digest", FIELD_LINE, "A preview's. Other contents are then refused."}
/* clang-format on */

static const struct field install_fields[] = {
    DIGEST_FIELD,
    {"repository_url", FIELD_LINE,
     "\"" BUILT_IN "\", a git repository's address, or a folder's absolute path.",
     .required = true},
    {"path", FIELD_LINE, "The template's folder there.", .required = true, .may_be_empty = true},
    {"cluster_id", FIELD_ID, "For its new cluster. Otherwise made from the template's id."},
    {NULL},
};

static const struct field upgrade_fields[] = {
    DIGEST_FIELD,
    {"preview", FIELD_BOOL, "Changes nothing, and gives the preview alone."},
    {NULL},
};

static const struct field hold_fields[] = {
    {"kind", FIELD_LINE, .choices = CHOICES("shell", "spending", "script", "mcp"),
     .required = true},
    {"subject", FIELD_LINE, .required = true},
    {"detail", FIELD_TEXT, .required = true},
    {NULL},
};

static const struct field preview_fields[] = {
    {"cluster_id", FIELD_ID, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"description", FIELD_TEXT},
    {"version", FIELD_TEXT, .nullable = true},
    {"author", FIELD_TEXT, .nullable = true},
    {"industry", FIELD_LINE, .nullable = true},
    {"tags", FIELD_LINES},
    {"company_size", FIELD_INT, .nullable = true},
    {"swarm", FIELD_OBJECT, "Its swarm.json."},
    {"repository_url", FIELD_LINE},
    {"path", FIELD_LINE},
    {"commit", FIELD_LINE, .nullable = true},
    {"digest", FIELD_LINE, "Of all its files.", .required = true},
    {"lead", FIELD_ID, "The agent that takes its tasks.", .required = true},
    {"agents", FIELD_OBJECTS, .required = true},
    {"workflows", FIELD_OBJECTS},
    {"knowledge", FIELD_OBJECTS},
    {"samples", FIELD_OBJECTS},
    {"mcp_servers", FIELD_OBJECTS},
    {"scripts", FIELD_OBJECTS},
    {"schedules", FIELD_OBJECTS, "They are installed switched off."},
    {"first_task", FIELD_OBJECT, "A task to try.", .nullable = true},
    {"holds", FIELD_OBJECTS, "Why a person must approve it.", .fields = hold_fields},
    {"unknown_skills", FIELD_LINES, "They bring no tool here."},
    {"changes", FIELD_LINES, "For an upgrade."},
    {"kept", FIELD_LINES, "For an upgrade: what stays as you have it."},
    {"installed_at", FIELD_LINE},
    WARNINGS_FIELD,
    {NULL},
};

static const struct field installed_fields[] = {
    {"status", FIELD_LINE, "With pending, the HTTP status is 202.",
     .choices = CHOICES("ok", "pending")},
    {"message", FIELD_TEXT},
    {"approval_id", FIELD_LINE, "While it is pending."},
    {"template", FIELD_OBJECT, .fields = preview_fields},
    {NULL},
};

static const struct field removed_fields[] = {
    STATUS_FIELD,
    {"message", FIELD_TEXT, .required = true},
    {"kept", FIELD_LINES, "What stays, and why.", .required = true},
    {NULL},
};

const struct route template_routes[] = {
    {"POST", TEMPLATES_PATH "/preview", "preview_template",
     "Show what a template would install. Changes nothing.", .no_transaction = true,
     .only_reads = true, .body = &install_fields[1], .reply = preview_fields, .handle = install},
    {"POST", TEMPLATES_PATH "/install", "install_template",
     "Install a template, or hold it for approval.", .no_transaction = true, .body = install_fields,
     .reply = installed_fields, .may_defer = true, .handle = install},
    {"GET", INSTALLED_PATH, "list_installed_templates", "List the installed templates.",
     .role = ROLE_VIEWER, .gives = GIVES_LIST, .reply = preview_fields, .handle = list},
    {"GET", INSTALLED_PATH "/{id}", "get_installed_template", "Read an installed template.",
     .role = ROLE_VIEWER, .reply = preview_fields, .handle = get},
    {"POST", INSTALLED_PATH "/{id}/upgrade", "upgrade_template",
     "Apply what has changed at its source.", .no_transaction = true, .body_optional = true,
     .body = upgrade_fields, .reply = installed_fields, .may_defer = true, .handle = upgrade},
    {"DELETE", INSTALLED_PATH "/{id}", "uninstall_template",
     "Remove its team, and all else of its own that is unchanged.", .no_transaction = true,
     .reply = removed_fields, .handle = uninstall},
    {NULL},
};
