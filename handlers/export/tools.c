/* tools.c - the scripts and MCP servers of an export. */
#include <ctype.h>
#include <strings.h>

#include "handlers/export/export.h"
#include "handlers/export/scrub.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/mcp_servers.h"
#include "sql/store/skills.h"

#define SCRIPT_MEMBERS                                                                             \
    NAMES("name", "description", "execution_command", "code", "language", "files", "permissions",  \
          "full_instructions", "category", "schema", "oversight_required", "negative_constraints", \
          "allowed_tools", "doc_url", "tags")

/* A template has only scripts, so a manifest becomes the script that behaves as it did. */
static void add_script(struct exporting *out, const char *name)
{
    const json_t *script = skill_get(out->db, SKILL_SCRIPT, name);
    const json_t *manifest = skill_get(out->db, SKILL_MANIFEST, name);
    const json_t *whole = skill_combine(script, manifest);
    json_t *definition = members_copy(json_object(), script ? script : manifest, SCRIPT_MEMBERS);

    if (!whole)
        return;
    if (manifest) {
        json_t *files = json_merge(json_object(), json_get(manifest, "files"));

        if (!skill_runs(script))
            members_copy(definition, manifest, NAMES("execution_command", "code", "language"));
        PUT(definition, "files", json_merge(files, json_get(script, "files")));
        PUT(definition, "schema", json_get(whole, "parameters"));
        PUT(definition, "permissions", json_get(whole, "permissions"));
        PUT(definition, "oversight_required", text_is(json_str(whole, "approval"), "always"));
    }
    export_json(out, strf("skills/%s.json", name), definition);
}

static const char *secret_name(const char *server, const char *what)
{
    char *name = strf("%s%s_%s", isdigit((unsigned char)*server) ? "MCP_" : "", server, what);

    for (char *at = name; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? toupper((unsigned char)*at) : '_');
    return name;
}

/* Its values are sealed, so each becomes a reference: to the one secret that it named, if it did.
 */
static json_t *references(struct exporting *out, const json_t *server, const char *member)
{
    const json_t *config = json_get(server, "config");
    json_t *values = json_object();
    const char *name;
    json_t *sealed;

    json_object_foreach (json_get(config, member), name, sealed) {
        const json_t *named = json_get(json_get(config, "refers"), name);
        const char *secret = json_array_size(named) == 1
                                 ? json_string_value(json_array_get(named, 0))
                                 : secret_name(json_str(server, "id"), name);
        bool bears = text_is(member, "headers") && strcasecmp(name, "Authorization") == 0;
        const char *value =
            json_is_null(sealed) ? "" : strf("%s${%s}", bears ? "Bearer " : "", secret);

        PUT(values, name, value);
        if (*value)
            export_leave_out(out, "The value of %s for the MCP server %s. It now reads %s.", name,
                             json_str(server, "id"), value);
    }
    return values;
}

static json_t *server_entry(struct exporting *out, const json_t *server)
{
    const json_t *config = json_get(server, "config");
    const char *prefix = secret_name(json_str(server, "id"), "SECRET");
    const char *sealed = json_get(config, "url") ? "headers" : "env";
    const char *before = NULL;
    json_t *entry = json_object();
    json_t *args = json_array();
    int found = 0;

    for (const char *const *name = NAMES("command", "url", "cwd"); *name; name++)
        if (json_str(config, *name))
            PUT(entry, *name, scrub_argument(json_str(config, *name), NULL, prefix, &found));
    EACH (arg, json_get(config, "args")) {
        PUSH(args, scrub_argument(json_string_value(arg), before, prefix, &found));
        before = json_string_value(arg);
    }
    for (int i = 1; i <= found; i++)
        export_leave_out(out,
                         "What looked like a secret for the MCP server %s. It now reads ${%s_%d}.",
                         json_str(server, "id"), prefix, i);
    if (json_get(config, "command"))
        PUT(entry, "args", args);
    PUT(entry, sealed, references(out, server, sealed));
    if (json_bool(server, "disabled"))
        PUT(entry, "disabled", json_true());
    return entry;
}

static bool is_used(const struct exporting *out, const char *server)
{
    const char *prefix = strf("mcp_%s_", server);

    EACH (skill, json_values(out->skills))
        if (text_starts(json_string_value(skill), prefix))
            return true;
    return false;
}

void export_tools(struct exporting *out, const json_t *also)
{
    json_t *servers = json_object();

    EACH (skill, json_values(out->skills))
        add_script(out, json_string_value(skill));
    EACH (server, mcp_servers_list(out->db)) {
        const char *id = json_str(server, "id");

        if (is_used(out, id) || json_holds(also, id))
            PUT(servers, id, server_entry(out, server));
    }
    export_clean_json(out, "mcps.json", OBJECT(KV("mcpServers", servers)));
}
