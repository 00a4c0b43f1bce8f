#include "handlers/skill_files.h"

#include <ctype.h>
#include <string.h>

#include "handlers/front_matter.h"
#include "lib/accents.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/skill_forms.h"
#include "sql/store/workflows.h"

static bool is_among(const char *word, const char *const *words)
{
    for (; *words; words++)
        if (strcasecmp(word, *words) == 0)
            return true;
    return false;
}

/* Each run of what a tool's name cannot hold becomes one '_'. */
static const char *tool_name_of(const char *title, const char *otherwise)
{
    char *name = scope_alloc(MOST_TOOL_NAME + 1);
    size_t len = 0;

    if (tool_name_is_valid(title))
        return title;
    for (title = accents_removed(title); *title && len < MOST_TOOL_NAME; title++) {
        if (isalnum((unsigned char)*title) || *title == '-')
            name[len++] = *title;
        else if (len > 0 && name[len - 1] != '_')
            name[len++] = '_';
    }
    if (len > 0 && name[len - 1] == '_')
        name[len - 1] = '\0';
    return text_or(name, otherwise);
}

/* A YAML list, or one line with these between its items. Brackets, as in Bash(git add:*), hold. */
static json_t *list_of(const json_t *value, const char *separators)
{
    const char *start = json_string_value(value);
    json_t *items = json_array();
    int depth = 0;

    EACH (item, value)
        PUSH(items, json_is_string(item) ? text_trim(json_string_value(item)) : json_text(item));
    for (const char *c = start; c; c = *c ? c + 1 : NULL) {
        depth += (*c == '(') - (*c == ')');
        if (*c && (depth > 0 || !strchr(separators, *c)))
            continue;

        const char *item = text_trim(text_copy(start, (size_t)(c - start)));
        if (*item)
            PUSH(items, item);
        start = c + 1;
    }
    return json_array_size(items) > 0 ? items : NULL;
}

static const json_t *either(const json_t *keys, const char *key, const char *other)
{
    return json_get(keys, json_get(keys, key) ? key : other);
}

/* Other types are left for the check to name. */
static const json_t *trimmed(const json_t *value)
{
    return json_is_string(value) ? JSON(text_trim(json_string_value(value))) : value;
}

static const json_t *flag_of(const json_t *value)
{
    const char *word = text_or(json_string_value(value), "");

    return is_among(word, CHOICES("true", "yes", "on"))    ? json_true()
           : is_among(word, CHOICES("false", "no", "off")) ? json_false()
                                                           : value;
}

/* Without code the key is likely to mean the language of the text. */
static const json_t *language_of(const json_t *keys)
{
    const json_t *given = json_get(keys, "code") ? json_get(keys, "language") : NULL;
    const char *word = text_or(json_string_value(given), "");

    return is_among(word, CHOICES("python", "python3", "py"))    ? JSON("python")
           : is_among(word, CHOICES("shell", "bash", "sh"))      ? JSON("shell")
           : is_among(word, CHOICES("node", "javascript", "js")) ? JSON("node")
                                                                 : given;
}

/* An empty line grants nothing, where no line at all grants the usual. */
static const json_t *permissions_of(const json_t *value)
{
    const json_t *listed = json_is_string(value) ? list_of(value, ", \n") : value;

    return value && !listed ? json_array() : listed;
}

static void warn_of_losses(struct request *req, const json_t *keys, const char *body)
{
    json_t *unread = json_array();
    const char *key;
    json_t *value;

    json_object_foreach ((json_t *)keys, key, value)
        if (!is_among(key, CHOICES("name", "title", "description", "command", "execution_command",
                                   "code", "language", "files", "schema", "oversight",
                                   "oversight_required", "permissions", "negative_constraints",
                                   "allowed-tools", "allowed_tools", "tags", "doc_url")))
            PUSH(unread, key);
    if (json_array_size(unread) > 0)
        request_warn(req, "These keys are not read: %s.", text_clip(json_join(unread, ", "), 300));
    for (const char *const *folder = CHOICES("scripts/", "references/", "assets/"); *folder;
         folder++)
        if (strstr(body, *folder))
            request_warn(req, "It mentions %s, but no file beside it is imported.", *folder);
}

static json_t *as_skill(struct request *req, const json_t *keys, const char *stem, const char *body)
{
    const char *title = text_trim(text_or(json_string_value(either(keys, "name", "title")), stem));
    const char *name = tool_name_of(title, tool_name_of(stem, "skill"));
    const json_t *description = trimmed(json_get(keys, "description"));
    const json_t *schema = json_get(keys, "schema");
    const json_t *written = json_read(json_string_value(schema));

    warn_of_losses(req, keys, body);
    if (!text_is(name, title))
        request_warn(req, "\"%s\" cannot name a tool, so it is called %s.", text_clip(title, 200),
                     name);
    if (!description || text_is(json_string_value(description), "")) {
        request_warn(req, "It has no description, so models know it only by its name.");
        description = JSON(text_or(title, name));
    }
    return skill_check(
        SKILL_SCRIPT,
        OBJECT(KV("name", name), KV("description", description),
               KV("execution_command", trimmed(either(keys, "command", "execution_command"))),
               KV("code", json_get(keys, "code")), KV("language", language_of(keys)),
               KV("files", json_get(keys, "files")),
               KV("negative_constraints", list_of(json_get(keys, "negative_constraints"), "\n")),
               KV("schema", written ? written : schema),
               KV("oversight_required", flag_of(either(keys, "oversight", "oversight_required"))),
               KV("permissions", permissions_of(json_get(keys, "permissions"))),
               KV("allowed_tools", list_of(either(keys, "allowed-tools", "allowed_tools"), ", \n")),
               KV("tags", list_of(json_get(keys, "tags"), ",\n")),
               KV("doc_url", trimmed(json_get(keys, "doc_url"))),
               KV("full_instructions", text_or(text_trim(body), NULL))),
        &req->err);
}

static json_t *found(const char *type, const json_t *data)
{
    return data ? OBJECT(KV("type", type), KV("data", data)) : NULL;
}

/* Front matter that was meant for a skill is an error if it is broken. Any other is only text,
 * since a document may open with a rule. */
static bool looks_like_skill(const char *yaml)
{
    for (char *rest = strf("%s", yaml); rest;) {
        const char *line = strsep(&rest, "\n");
        const char *key = text_trim(text_copy(line, strcspn(line, ":")));

        if (strchr(line, ':') && is_among(key, CHOICES("name", "title", "command")))
            return true;
    }
    return false;
}

static json_t *from_markdown(struct request *req, const char *stem, const char *text)
{
    struct front_matter matter = front_matter_find(text);
    bool is_meant =
        matter.yaml && (looks_like_skill(matter.yaml) || strcasecmp(stem, "skill") == 0);

    if (is_meant && !matter.body) {
        fail(&req->err, ERR_INVALID, "Its front matter never ends. Close it with a line of ---.");
        return NULL;
    }

    const json_t *keys = matter.yaml && matter.body ? front_matter_parse(&matter, &req->err) : NULL;
    if (is_meant && !keys)
        return NULL;
    if (keys && (either(keys, "name", "title") || json_get(keys, "command") ||
                 strcasecmp(stem, "skill") == 0))
        return found("skill", as_skill(req, keys, stem, matter.body));

    if (strcasecmp(stem, "skill") == 0)
        request_warn(req, "It does not open with front matter between lines of ---, so it is read "
                          "as a workflow.");
    if (!workflow_check_name(stem, &req->err))
        return NULL;
    return found("workflow", OBJECT(KV("name", stem), KV("content", text)));
}

static json_t *as_hook(struct request *req, const struct upload *file, const char *stem,
                       const char *program, const char *text)
{
    request_warn(req, "It becomes a hook, which stays off until you switch it on.");
    if (!text_starts(text, "#!"))
        text = strf("#!/usr/bin/env %s\n%s", program, text);
    return found("hook", OBJECT(KV("name", tool_name_of(stem, "hook")),
                                KV("description", strf("Imported from %s.", file->name)),
                                KV("hook_type", "post-tool"), KV("content", text),
                                KV("active", json_false())));
}

static json_t *by_ending(struct request *req, const struct upload *file, const char *text)
{
    const char *dot = strrchr(file->name, '.');
    const char *ending = dot ? dot + 1 : "";
    const char *stem = text_trim(text_copy(file->name, dot ? (size_t)(dot - file->name) : 0));

    if (!is_among(ending, CHOICES("md", "markdown", "sh", "py", "js")))
        fail(&req->err, ERR_INVALID,
             "%sUse a .md file for a skill or a workflow, or a .sh, .py or .js file for a hook.",
             is_among(ending, CHOICES("ps1", "bat", "exe")) ? "Windows programs do not run here. "
                                                            : "");
    else if (!text)
        fail(&req->err, ERR_INVALID, "It is not text. Save it as plain text, in UTF-8.");
    else if (text_blank(text))
        fail(&req->err, ERR_INVALID, "It is empty.");
    else if (is_among(ending, CHOICES("md", "markdown")))
        return from_markdown(req, stem, text);
    else
        return as_hook(req, file, stem,
                       strcasecmp(ending, "sh") == 0   ? "bash"
                       : strcasecmp(ending, "py") == 0 ? "python3"
                                                       : "node",
                       text);
    return NULL;
}

json_t *skill_file_read(struct request *req, const struct upload *file)
{
    const char *text = text_decode(file->bytes, file->len);
    json_t *result = by_ending(req, file, text);

    if (!result) {
        fail(&req->err, ERR_BAD_REQUEST, "%s cannot be imported. %s",
             text_clip(text_or(file->name, "A file with no name"), 200),
             strf("%s", req->err.detail));
        return NULL;
    }
    return json_merge(result, OBJECT(KV("preview", text)));
}
