#include "handlers/templates/read.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "handlers/front_matter.h"
#include "handlers/resources.h"
#include "handlers/slug.h"
#include "lib/accents.h"
#include "lib/bundle.h"
#include "lib/expect.h"
#include "lib/text.h"
#include "sql/store/workflows.h"

#define MOST_CLUSTER_ID_BYTES 48
#define MOST_KNOWLEDGE_BYTES MIB
#define MOST_NOTES 1000
#define MOST_SWARM_BYTES (256 * KIB)
#define SAMPLES "samples/"

static const struct field cluster_fields[] = {
    {"department", FIELD_LINE}, {"private", FIELD_BOOL}, LIMIT_FIELDS, PERIOD_FIELD, {NULL},
};

static const struct field task_fields[] = {
    {"agent_id", FIELD_LINE}, {"message", FIELD_TEXT, .required = true},
    {"workflow", FIELD_LINE}, {"mode", FIELD_LINE, .choices = CHOICES("auto", "direct", "plan")},
    EXPECT_FIELD(NULL),       LIMIT_FIELDS,
    TIME_LIMIT_FIELD,         {NULL},
};

static const struct field schedule_fields[] = {
    {"name", FIELD_LINE, .required = true},
    {"agent_id", FIELD_LINE},
    {"prompt", FIELD_TEXT, .required = true},
    {"cron_expr", FIELD_LINE, .required = true},
    {"timezone", FIELD_LINE},
    {"budget_usd", FIELD_USD},
    {"budget_tokens", FIELD_INT},
    TIME_LIMIT_FIELD,
    EXPECT_FIELD(NULL),
    {"overlap", FIELD_LINE, .choices = CHOICES("skip", "queue", "allow")},
    {"missed", FIELD_LINE, .choices = CHOICES("once", "skip")},
    {"max_failures", FIELD_INT, .max = 1000000},
    {"deliver_folder", FIELD_LINE},
    {NULL},
};

static const struct field swarm_fields[] = {
    {"id", FIELD_LINE, .alias = "swarm_id"},
    {"name", FIELD_LINE, .alias = "title"},
    {"description", FIELD_TEXT},
    {"industry", FIELD_LINE},
    {"tags", FIELD_LINES},
    {"cluster", FIELD_OBJECT, .fields = cluster_fields},
    {"first_task", FIELD_OBJECT, .fields = task_fields},
    {"schedules", FIELD_OBJECTS, .fields = schedule_fields, .most_items = 20},
    {"global_workflows", FIELD_LINES},
    {NULL},
};

bool template_blame(struct request *req, const char *where)
{
    enum error_kind kind = req->err.kind;

    return fail(&req->err, kind == ERR_BAD_REQUEST || kind == ERR_NOT_FOUND ? ERR_INVALID : kind,
                "%s: %s", text_clip(where, 200), strf("%s", req->err.detail));
}

const char *template_path(struct request *req, const char *given)
{
    const char *clean = bundle_clean_path(given);

    if (!clean)
        fail(&req->err, ERR_INVALID, BUNDLE_SWARM ": \"%s\" leads outside the template.",
             text_clip(given, 200));
    return clean;
}

const char *template_stem(const char *path, const char *folder, const char *ending)
{
    const char *name = text_starts(path, folder) ? path + strlen(folder) : NULL;
    size_t len = name ? strlen(name) : 0, tail = strlen(ending);

    return name && len > tail && !strchr(name, '/') && strcasecmp(name + len - tail, ending) == 0
               ? text_copy(name, len - tail)
               : NULL;
}

const char *template_workflow_name(const char *given)
{
    const char *name = strrchr(given, '/') ? strrchr(given, '/') + 1 : given;

    return text_or(template_stem(name, "", ".md"), name);
}

static const char *lower_slug(const char *text, size_t most, const char *otherwise)
{
    char *slug = slug_of(text, most);

    for (char *c = slug; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return text_or(slug, otherwise);
}

const char *template_slug(const char *text, size_t most, const char *otherwise,
                          const json_t *installed)
{
    if (!text)
        return otherwise;
    if (field_is_id(text) && strlen(text) <= most)
        return text;

    const char *gapped = lower_slug(text, most, otherwise);
    return json_get(installed, gapped) ? gapped
                                       : lower_slug(accents_removed(text), most, otherwise);
}

static bool take_workflow(struct template_reading *reading, const char *path)
{
    struct request *req = reading->req;
    const char *name = template_workflow_name(path);
    const char *text = bundle_text(reading->files, path, &req->err);

    if (!text)
        return false;
    if (!workflow_check_name(name, &req->err))
        return template_blame(req, path);
    if (strlen(text) > MOST_WORKFLOW_BYTES)
        return fail(&req->err, ERR_TOO_LARGE, "%s is larger than the limit of 1 MiB.", path);
    PUT(json_get(reading->template, "workflows"), name, text);
    return true;
}

json_t *template_json(struct template_reading *reading, const char *path)
{
    struct error *err = &reading->req->err;
    const char *text = bundle_text(reading->files, path, err);

    if (text && json_tally_add(&reading->tally, text, strlen(text), err))
        return bundle_json(reading->files, path, err);
    if (text)
        fail(err, ERR_INVALID, "%s is too large, with the template's other JSON files. %s",
             text_clip(path, 200), strf("%s", err->detail));
    return NULL;
}

static bool read_workflows(struct template_reading *reading, const json_t *listed)
{
    EACH (given, listed) {
        const char *path = template_path(reading->req, json_string_value(given));

        if (!path || (json_get(reading->files, path) && !take_workflow(reading, path)))
            return false;
        if (!json_get(reading->files, path))
            request_warn(reading->req, "The workflow %s is listed, but is not there.", path);
    }
    EACH (path, bundle_paths(reading->files))
        if (template_stem(json_string_value(path), WORKFLOWS_FOLDER "/", ".md") &&
            !take_workflow(reading, json_string_value(path)))
            return false;
    return true;
}

/* A title leads the note, so that a search for it finds the note. */
static void add_note(json_t *notes, const json_t *about, const char *text, const char *name)
{
    const char *title = text_or(json_str(about, "title"), text_or(json_str(about, "topic"), NULL));

    text = text_trim(text);
    if (!*text)
        return;
    name = text_or(name, text_copy(text, strcspn(text, "\n")));
    PUSH(notes,
         OBJECT(KV("title", text_clip(text_or(title, name), 200)),
                KV("text", title && !strstr(text, title) ? strf("%s\n\n%s", title, text) : text)));
}

static bool read_note_list(struct template_reading *reading, const char *path, json_t *notes)
{
    const json_t *list = template_json(reading, path);

    if (!list)
        return false;
    if (!json_is_array(list))
        return fail(&reading->req->err, ERR_INVALID, "%s must be a list of {title, text}.", path);
    EACH (entry, list) {
        if (!json_str(entry, "text"))
            return fail(&reading->req->err, ERR_INVALID, "%s: entry %zu has no \"text\".", path,
                        entry_index + 1);
        add_note(notes, entry, json_str(entry, "text"), NULL);
    }
    return true;
}

/* Only what add_note reads, or NULL. The rest is let go, since a template may have many notes. */
static json_t *titles_in(const struct front_matter *matter)
{
    struct arena scratch = {0};
    struct error ignored;

    scope_enter(&scratch);
    const json_t *all = front_matter_parse(matter, &ignored);
    scope_leave(&scratch);

    json_t *titles =
        all ? OBJECT(KV("title", json_str(all, "title")), KV("topic", json_str(all, "topic")))
            : NULL;
    arena_free(&scratch);
    return titles;
}

/* Front matter that cannot be read stays in the note, so that nothing is lost. */
static bool read_note_file(struct template_reading *reading, const char *path, json_t *notes)
{
    const char *text = bundle_text(reading->files, path, &reading->req->err);

    if (!text)
        return false;

    struct front_matter matter = front_matter_find(text);
    const json_t *about = matter.yaml && matter.body ? titles_in(&matter) : NULL;
    add_note(notes, about, about ? matter.body : text, template_workflow_name(path));
    return true;
}

static bool read_knowledge_and_samples(struct template_reading *reading)
{
    json_t *notes = json_get(reading->template, "knowledge");

    EACH (each, bundle_paths(reading->files)) {
        const char *path = json_string_value(each);
        bool is_note =
            text_starts(path, "knowledge/") && template_stem(strrchr(path, '/'), "/", ".md");

        if (text_starts(path, SAMPLES))
            PUT(json_get(reading->template, "samples"), path + strlen(SAMPLES),
                json_get(reading->files, path));
        if ((text_is(path, "knowledge.json") && !read_note_list(reading, path, notes)) ||
            (is_note && !read_note_file(reading, path, notes)))
            return false;
    }
    return (json_array_size(notes) <= MOST_NOTES &&
            strlen(json_text(notes)) <= MOST_KNOWLEDGE_BYTES) ||
           fail(&reading->req->err, ERR_TOO_LARGE,
                "A template's knowledge may be %d notes, and 1 MiB in all. Put the rest in " SAMPLES
                ".",
                MOST_NOTES);
}

static bool check_schedules(struct template_reading *reading)
{
    json_t *names = json_array();

    EACH (schedule, json_get(reading->swarm, "schedules")) {
        const char *name = json_str(schedule, "name");

        if (json_holds(names, name))
            return fail(&reading->req->err, ERR_INVALID,
                        BUNDLE_SWARM ": two schedules are named \"%s\".", name);
        PUSH(names, name);
        for (const char *const *member =
                 NAMES("standing_approvals", "deliver_email", "deliver_discord", "workflow_id");
             *member; member++)
            if (json_get(schedule, *member))
                request_warn(reading->req, "The schedule \"%s\" is installed without its %s.", name,
                             *member);
    }
    return true;
}

static const char *as_text(const json_t *value)
{
    return json_is_number(value) ? json_text(value) : json_string_value(value);
}

/* Some say it in words, such as "10-50 employees": the first number counts. */
static json_t *company_size(const json_t *given)
{
    const char *text = text_or(as_text(given), "");
    int64_t size = strtoll(text + strcspn(text, "0123456789"), NULL, 10);

    return size > 0 ? JSON(size) : NULL;
}

static json_t *outline(const json_t *swarm, const json_t *checked, const char *path)
{
    const char *folder = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *name = text_or(json_str(checked, "name"), text_or(folder, "Template"));
    const json_t *author = json_get(swarm, "author"), *tags = json_get(checked, "tags");
    json_t *about = OBJECT(
        KV("name", name), KV("description", text_or(json_str(checked, "description"), "")),
        KV("version", as_text(json_get(swarm, "version"))),
        KV("author", text_or(json_str(author, "name"), json_string_value(author))),
        KV("industry", json_get(checked, "industry")), KV("tags", tags ? tags : json_array()),
        KV("company_size", company_size(json_get(swarm, "company_size"))), KV("swarm", swarm));

    return OBJECT(KV("id", template_slug(text_or(json_str(checked, "id"), text_or(folder, name)),
                                         MOST_CLUSTER_ID_BYTES, "team", NULL)),
                  KV("about", about), KV("cluster", json_get(checked, "cluster")),
                  KV("first_task", json_get(checked, "first_task")),
                  KV("schedules", json_get(checked, "schedules")), KV("workflows", json_object()),
                  KV("knowledge", json_array()), KV("samples", json_object()));
}

json_t *template_read(struct request *req, const json_t *files, const char *path,
                      const json_t *before)
{
    const json_t *swarm = bundle_json(files, BUNDLE_SWARM, &req->err);

    if (!swarm)
        return NULL;
    if (!json_is_object(swarm) || strlen(json_text(swarm)) > MOST_SWARM_BYTES) {
        fail(&req->err, ERR_INVALID, BUNDLE_SWARM " must hold one object, of at most 256 KiB.");
        return NULL;
    }

    const json_t *checked = fields_check(swarm_fields, swarm, FIELDS_IGNORE_UNKNOWN, &req->err);
    if (!checked) {
        template_blame(req, BUNDLE_SWARM);
        return NULL;
    }

    struct template_reading reading = {req, files, swarm, outline(swarm, checked, path), before};
    return template_read_agents(&reading) && template_read_tools(&reading) &&
                   read_workflows(&reading, json_get(checked, "global_workflows")) &&
                   read_knowledge_and_samples(&reading) && check_schedules(&reading)
               ? reading.template
               : NULL;
}
