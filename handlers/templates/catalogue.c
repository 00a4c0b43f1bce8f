/* catalogue.c - /v1/engine/templates: the starter kits, and the registry that was last fetched. */
#include <string.h>

#include "fcgi/router.h"
#include "handlers/resources.h"
#include "handlers/templates/install.h"
#include "handlers/templates/source.h"
#include "lib/bundle.h"
#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/meta.h"
#include "sql/store/templates.h"

#define MOST_ENTRIES 1000
#define MOST_LABELS 50
#define MOST_DESCRIPTION_BYTES 2000

static const char *line_in(const json_t *entry, const char *member)
{
    const char *text = text_or(json_str(entry, member), NULL);

    return text && field_is_line(text) ? text : NULL;
}

static json_t *labels_in(const json_t *entry, const char *member)
{
    json_t *labels = json_array();

    EACH (label, json_get(entry, member))
        if (json_is_string(label) && field_is_line(json_string_value(label)) &&
            label_index < MOST_LABELS)
            PUSH(labels, label);
    return labels;
}

/* An entry installs from its own registry, whatever it says, so a list cannot send git elsewhere.
 * NULL if it has no usable path. */
static json_t *entry_of(const json_t *given, const char *url)
{
    const char *path = bundle_clean_path(json_str(given, "path"));
    const char *id = text_or(line_in(given, "id"), text_or(path, "template"));
    int64_t size = json_int(given, "company_size");

    if (!path)
        return NULL;
    return OBJECT(
        KV("id", id), KV("name", text_or(line_in(given, "name"), id)),
        KV("description",
           text_clip(text_or(json_str(given, "description"), ""), MOST_DESCRIPTION_BYTES)),
        KV("industry", text_or(line_in(given, "industry"),
                               strchr(path, '/') ? text_copy(path, strcspn(path, "/")) : "Other")),
        KV("tags", labels_in(given, "tags")), KV("company_size", size > 0 ? JSON(size) : NULL),
        KV("required_skills", labels_in(given, "required_skills")), KV("repository_url", url),
        KV("path", path), KV("builtin", text_is(url, BUILT_IN)));
}

/* On failure: NULL. */
static json_t *entries_in(struct request *req, const json_t *found)
{
    const json_t *files = json_get(found, "files");
    const char *name = json_get(files, BUNDLE_REGISTRY) ? BUNDLE_REGISTRY : BUNDLE_INDEX;
    const json_t *file = json_get(files, name) ? bundle_json(files, name, &req->err) : NULL;
    const json_t *list = json_is_array(file) ? file : json_get(file, "templates");
    json_t *entries = json_array();

    if (!json_get(files, name))
        fail(&req->err, ERR_NOT_FOUND, "It has no " BUNDLE_REGISTRY " or " BUNDLE_INDEX ".");
    else if (file && (!json_is_array(list) || json_array_size(list) > MOST_ENTRIES))
        fail(&req->err, ERR_INVALID, "%s must list \"templates\", at most %d.", name, MOST_ENTRIES);
    if (!json_is_array(list) || json_array_size(list) > MOST_ENTRIES)
        return NULL;
    EACH (given, list) {
        json_t *entry = entry_of(given, json_str(found, "repository_url"));

        if (entry)
            PUSH(entries, entry);
        else
            request_warn(req, "Entry %zu of %s is left out: it has no path inside the repository.",
                         given_index + 1, name);
    }
    return entries;
}

static json_t *starter_kits(struct request *req)
{
    json_t *found = NULL;
    json_t *kits = source_fetch(req, BUILT_IN, NULL, &found) ? entries_in(req, found) : NULL;

    if (!kits)
        request_warn(req, "The starter kits cannot be read. %s", req->err.detail);
    return kits ? kits : json_array();
}

static json_t *installed_as(const json_t *all, const json_t *entry)
{
    EACH (installed, all)
        if (source_is_same(json_get(installed, "preview"), entry))
            return json_get(installed, "id");
    return NULL;
}

static void add_size(json_t *sizes, json_t *size)
{
    size_t at = 0;

    EACH (other, sizes)
        at += json_integer_value(other) < json_integer_value(size);
    if (size && !json_equal(json_array_get(sizes, at), size))
        (void)json_array_insert(sizes, at, size);
}

static bool show(struct request *req)
{
    const json_t *registry = json_read_own(meta_text(req->db, META_TEMPLATE_REGISTRY));
    const json_t *installed = templates_list(req->db);
    json_t *entries = starter_kits(req), *industries = json_object(), *sizes = json_array();

    EACH (entry, json_get(registry, "templates"))
        if (!json_bool(entry, "builtin"))
            PUSH(entries, entry);
    EACH (entry, entries) {
        PUT(entry, "installed", installed_as(installed, entry));
        PUT(industries, json_str(entry, "industry"), json_true());
        add_size(sizes, json_get(entry, "company_size"));
    }
    return reply_json(
        req, OBJECT(KV("templates", entries), KV("industries", bundle_paths(industries)),
                    KV("company_sizes", sizes), KV("warnings", req->warnings),
                    KV("registry", OBJECT(KV("url", text_or(json_str(registry, "url"),
                                                            setting_text(SET_TEMPLATE_REGISTRY))),
                                          KV("fetched_at", json_get(registry, "fetched_at"))))));
}

static bool refresh(struct request *req)
{
    const char *url = text_or(json_str(req->body, "repository_url"),
                              text_or(setting_text(SET_TEMPLATE_REGISTRY), ""));
    json_t *found = NULL;

    if (!source_fetch(req, url, NULL, &found))
        return false;
    if (!found)
        return true;

    const json_t *entries = entries_in(req, found);
    if (!entries)
        return false;
    db_begin(req->db);
    meta_set_text(
        req->db, META_TEMPLATE_REGISTRY,
        json_text(OBJECT(KV("url", json_get(found, "repository_url")),
                         KV("fetched_at", json_time(clock_now())), KV("templates", entries))));
    router_audit(req, members_copy(json_object(), found, NAMES("repository_url", "commit")));
    return db_commit(req->db, &req->err) && show(req);
}

static const struct field refresh_fields[] = {
    {"repository_url", FIELD_LINE, "Otherwise TADPOLE_TEMPLATE_REGISTRY."},
    {NULL},
};

static const struct field entry_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"description", FIELD_TEXT},
    {"industry", FIELD_LINE},
    {"tags", FIELD_LINES},
    {"company_size", FIELD_INT, .nullable = true},
    {"required_skills", FIELD_LINES},
    {"repository_url", FIELD_LINE, .required = true},
    {"path", FIELD_LINE},
    {"builtin", FIELD_BOOL, .required = true},
    {"installed", FIELD_ID, "Its cluster.", .nullable = true},
    {NULL},
};

static const struct field catalogue_fields[] = {
    {"templates", FIELD_OBJECTS, .fields = entry_fields, .required = true},
    {"industries", FIELD_LINES, .required = true},
    {"company_sizes", FIELD_ANY, "A list of numbers."},
    {"registry", FIELD_OBJECT, "{url, fetched_at}", .required = true},
    WARNINGS_FIELD,
    {NULL},
};

const struct route catalogue_routes[] = {
    {"GET", TEMPLATES_PATH, "list_templates", "List the starter kits, and the fetched templates.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .reply = catalogue_fields, .handle = show},
    {"POST", TEMPLATES_PATH "/refresh", "refresh_templates", "Fetch a registry of templates.",
     .no_transaction = true, .body_optional = true, .body = refresh_fields,
     .reply = catalogue_fields, .handle = refresh},
    {NULL},
};
