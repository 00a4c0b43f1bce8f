/* manual.c - /v1/docs: the installed manual, as Markdown. */
#include <dirent.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "handlers/resources.h"
#include "lib/file.h"
#include "lib/text.h"
#include "sql/store/meta.h"

#define KNOWLEDGE_PATH "/v1/docs/knowledge"
#define CATEGORY "manual"
#define MARKDOWN "text/markdown"
#define ENDING ".md"

/* {name: path} for every page, by name. Only these paths are ever opened. On failure: NULL. */
static json_t *find_pages(struct db *db, struct error *err)
{
    const char *defaults = text_or(meta_text(db, META_DEFAULTS), "");
    const char *folder = strf("%s/docs", dirname(text_copy(defaults, strlen(defaults))));
    struct dirent **found;
    int count = scandir(folder, &found, NULL, alphasort);
    if (count < 0) {
        fail(err, ERR_INTERNAL, "%s is missing or unreadable. Install Tadpole OS again.", folder);
        return NULL;
    }

    json_t *pages = json_object();
    for (int i = 0; i < count; i++) {
        const char *file = found[i]->d_name;

        if (text_ends(file, ENDING) && *file != '.')
            PUT(pages, text_copy(file, strlen(file) - strlen(ENDING)), strf("%s/%s", folder, file));
        free(found[i]);
    }
    free(found);
    return pages;
}

static const char *read_page(const json_t *pages, const char *name, struct error *err)
{
    const char *path = json_str(pages, name);

    if (path)
        return file_read_text(path, MIB, err);
    fail(err, ERR_NOT_FOUND, "The manual has no page \"%s\". GET " KNOWLEDGE_PATH " lists them.",
         text_clip(name, 200));
    return NULL;
}

/* A name that a release served gives the page that holds its text today. */
static const char *present_name(const char *name)
{
    static const struct {
        const char *released, *present;
    } moved[] = {
        {"benchmarks", "monitoring"}, {"evals", "expectations"}, {"live-voice", "voice"},
        {"mcp-server", "mcp"},        {"sources", "memory"},     {"store", "templates"},
        {"voice-page", "voice"},
    };

    for (size_t i = 0; i < COUNT(moved); i++)
        if (text_is(name, moved[i].released))
            return moved[i].present;
    return name;
}

static const char *title_of(const char *text, const char *name)
{
    return text_starts(text, "# ") ? text_copy(text + 2, strcspn(text + 2, "\n")) : name;
}

static bool reply_markdown(struct request *req, const char *text)
{
    req->reply.text = text;
    reply_header(req, "Content-Type", MARKDOWN "; charset=utf-8");
    return true;
}

static bool list(struct request *req)
{
    json_t *pages = find_pages(req->db, &req->err);
    json_t *views = json_array();
    const char *name;
    const json_t *path;

    json_object_foreach (pages, name, path) {
        const char *text = read_page(pages, name, &req->err);
        if (!text)
            return false;

        const json_t *self = reply_link("GET", resource_path(KNOWLEDGE_PATH "/" CATEGORY, name));
        PUSH(views,
             OBJECT(KV("category", CATEGORY), KV("name", name), KV("title", title_of(text, name)),
                    KV("_links", OBJECT(KV("self", self)))));
    }
    return pages && reply_json(req, views);
}

static bool get(struct request *req)
{
    const char *name = request_param(req, "name");

    if (!text_is(request_param(req, "category"), CATEGORY))
        return fail(&req->err, ERR_NOT_FOUND, "The only category is \"" CATEGORY "\".");
    if (text_ends(name, ENDING))
        name = text_copy(name, strlen(name) - strlen(ENDING));

    const json_t *pages = find_pages(req->db, &req->err);
    const char *text = pages ? read_page(pages, present_name(name), &req->err) : NULL;
    return text && reply_markdown(req, text);
}

static bool get_operations(struct request *req)
{
    const json_t *pages = find_pages(req->db, &req->err);
    json_t *texts = json_array();

    for (const char *const *name =
             NAMES("cli", "deployment", "security", "monitoring", "backup", "retention", "scaling");
         *name; name++) {
        const char *text = pages ? read_page(pages, *name, &req->err) : NULL;
        if (!text)
            return false;
        PUSH(texts, text);
    }
    return reply_markdown(req, json_join(texts, "\n"));
}

static const struct field entry_fields[] = {
    {"category", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"title", FIELD_LINE, .required = true},
    LINKS_FIELD,
    {NULL},
};

const struct route manual_routes[] = {
    {"GET", KNOWLEDGE_PATH, "list_manual_pages", "List the pages of the manual.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .no_transaction = true, .gives = GIVES_LIST,
     .reply = entry_fields, .handle = list},
    {"GET", KNOWLEDGE_PATH "/{category}/{name}", "get_manual_page", "Read a page, as Markdown.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .no_transaction = true, .gives = GIVES_BYTES,
     .media_type = MARKDOWN, .handle = get},
    {"GET", "/v1/docs/operations-manual", "get_operations_manual",
     "Read the pages on running an engine, as one Markdown text.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .no_transaction = true, .gives = GIVES_BYTES, .media_type = MARKDOWN,
     .handle = get_operations},
    {NULL},
};
