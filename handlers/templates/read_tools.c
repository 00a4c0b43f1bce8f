/* read_tools.c - a template's MCP servers and scripts. */
#include <ctype.h>
#include <string.h>

#include "handlers/resources.h"
#include "handlers/templates/read.h"
#include "lib/bundle.h"
#include "lib/text.h"
#include "sql/store/skill_forms.h"

#define MOST_NAME_BYTES 64
#define MOST_SUMMARY_BYTES 200

static bool is_placeholder(const char *value)
{
    if (!value || strstr(value, "${"))
        return false;
    for (const char *const *mark = NAMES("your_", "your-", "your ", "_here", "-here", "placeholder",
                                         "changeme", "change_me", "replace_", "replace-", "xxx");
         *mark; mark++)
        if (strcasestr(value, *mark))
            return true;
    return text_blank(value) || text_ends(value, "...") || (*value == '<' && text_ends(value, ">"));
}

/* A placeholder becomes a reference to the vault, so the server waits until that is filled in. */
static void refer_to_vault(json_t *env)
{
    EACH (each, bundle_paths(env)) {
        const char *name = json_string_value(each);
        char *secret = strf("%s", name);

        for (char *at = secret; *at; at++)
            *at = isalnum((unsigned char)*at) ? *at : '_';
        if (!json_get(env, name) || is_placeholder(json_str(env, name)))
            PUT(env, name, strf("${%s}", secret));
    }
}

static bool read_servers(struct template_reading *reading)
{
    struct request *req = reading->req;
    const char *named = text_or(json_str(reading->swarm, "required_mcps"), NULL);
    const char *path = template_path(req, text_or(named, "mcps.json"));

    if (!path || !json_get(reading->files, path)) {
        if (path && named)
            request_warn(req, "%s is listed, but is not there.", path);
        return path != NULL;
    }

    const json_t *file = template_json(reading, path);
    const json_t *servers = json_get(file, "mcpServers");
    if (!file)
        return false;
    if (servers ? !json_is_object(servers) : !json_is_object(file) || json_object_size(file) > 0)
        return fail(&req->err, ERR_INVALID, "%s must look like {\"mcpServers\": {...}}.", path);
    EACH (server, json_values((json_t *)servers)) {
        refer_to_vault(json_get(server, "env"));
        refer_to_vault(json_get(server, "headers"));
    }
    PUT(reading->template, "servers", servers);
    return true;
}

/* The first words of its opening comment. */
static const char *summary_of(const char *code, const char *name)
{
    code += text_starts(code, "#!") ? strcspn(code, "\n") : 0;
    code += strspn(code, " \n");

    const char *words = code + strspn(code, "#/*\"' \n");
    char *line = text_copy(words, strcspn(words, "\n"));
    for (size_t len = strlen(line); len > 0 && strchr("\"'*/ ", line[len - 1]);)
        line[--len] = '\0';
    return words > code && *line ? text_clip(line, MOST_SUMMARY_BYTES)
                                 : strf("Runs the script %s.", name);
}

static bool take_script(struct template_reading *reading, const char *path, const char *stem,
                        const char *language)
{
    struct request *req = reading->req;
    const char *name =
        template_slug(stem, MOST_NAME_BYTES, "script", json_get(reading->before, "scripts"));
    const char *text = bundle_text(reading->files, path, &req->err);
    json_t *scripts = json_get(reading->template, "scripts");

    if (text_blank(text))
        return text != NULL;

    const json_t *given = language ? OBJECT(KV("description", summary_of(text, name)),
                                            KV("code", text), KV("language", language))
                                   : template_json(reading, path);
    if (!given)
        return false;

    const json_t *script = skill_check(
        SKILL_SCRIPT,
        json_merge(OBJECT(KV("name", name)), members_without(given, NAMES("author_agent"))),
        &req->err);
    if (!script)
        return template_blame(req, path);
    if (json_get(scripts, json_str(script, "name")))
        return fail(&req->err, ERR_INVALID, "%s: another of its scripts is named \"%s\".", path,
                    json_str(script, "name"));
    PUT(scripts, json_str(script, "name"), script);
    return true;
}

bool template_read_tools(struct template_reading *reading)
{
    static const char *const kinds[][2] = {
        {".py", "python"}, {".sh", "shell"}, {".js", "node"}, {".json", NULL}};

    PUT(reading->template, "scripts", json_object());
    EACH (path, bundle_paths(reading->files))
        for (size_t i = 0; i < COUNT(kinds); i++) {
            const char *stem = template_stem(json_string_value(path), "skills/", kinds[i][0]);

            if (stem && !take_script(reading, json_string_value(path), stem, kinds[i][1]))
                return false;
        }
    return read_servers(reading);
}
