#include "handlers/templates/parts.h"

#include <string.h>
#include <sys/stat.h>

#include "handlers/mcp_config.h"
#include "handlers/templates/read.h"
#include "lib/encoding.h"
#include "lib/layout.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "lib/workspace.h"
#include "sql/store/agents.h"
#include "sql/store/mcp_servers.h"
#include "sql/store/skills.h"
#include "sql/store/toolbox.h"
#include "sql/store/workflows.h"

/* Something is there, though nothing that a template could have left. */
#define FOREIGN "foreign"

const char *part_mark_of(const json_t *content)
{
    const char *text = json_is_string(content) ? json_string_value(content) : json_text(content);

    return secret_hash(text, strlen(text));
}

static const char *workflow_mark(UNUSED struct db *db, UNUSED const char *cluster, const char *id)
{
    struct error err;
    const char *text = workflow_read(id, &err);

    return text ? part_mark_of(JSON(text)) : err.kind == ERR_NOT_FOUND ? NULL : FOREIGN;
}

static bool follows(const json_t *agent, const char *id)
{
    json_t *holders = json_array();

    PUSH(holders, json_get(agent, "config"));
    EACH (slot, json_get(json_get(agent, "config"), "slots"))
        PUSH(holders, slot);
    EACH (holder, holders)
        EACH (name, json_get(holder, "workflows"))
            if (text_is(template_workflow_name(text_or(json_string_value(name), "")), id))
                return true;
    return false;
}

static bool put_workflow(UNUSED struct db *db, UNUSED const char *cluster, const char *id,
                         const json_t *content, struct error *err)
{
    return content ? workflow_save(id, json_string_value(content), err) : workflow_delete(id, err);
}

/* Merely opening a workspace would create it. */
static const char *sample_mark(UNUSED struct db *db, const char *cluster, const char *id)
{
    struct stat status;
    struct error err;
    size_t len = 0;

    if (stat(strf(LAYOUT_WORKSPACES "/%s", cluster), &status) != 0)
        return NULL;

    const char *bytes = workspace_read(cluster, id, &len, &err);
    return bytes                       ? part_mark_of(JSON(base64_encode(bytes, len)))
           : err.kind == ERR_NOT_FOUND ? NULL
                                       : FOREIGN;
}

static bool put_sample(UNUSED struct db *db, const char *cluster, const char *id,
                       const json_t *content, struct error *err)
{
    struct draft draft;
    size_t len = 0;
    const char *bytes = base64_decode(json_string_value(content), &len);

    if (!content)
        return workspace_delete(cluster, id, err);
    return workspace_draft(cluster, id, &draft, err) && draft_finish(&draft, bytes, len, err);
}

static const char *script_mark(struct db *db, UNUSED const char *cluster, const char *id)
{
    const json_t *script = skill_get(db, SKILL_SCRIPT, id);

    if (script)
        return part_mark_of(script);
    return skill_get(db, SKILL_MANIFEST, id) || toolbox_knows(db, id) || text_starts(id, "mcp_")
               ? FOREIGN
               : NULL;
}

static bool has_skill(const json_t *agent, const char *id)
{
    return json_holds(agent_skills(agent), id);
}

static bool put_script(struct db *db, UNUSED const char *cluster, const char *id,
                       const json_t *content, struct error *err)
{
    if (!content)
        return skill_delete(db, SKILL_SCRIPT, id, err);

    json_t *script = json_deep_copy(content);
    PUT(script, "name", id);
    return skill_save(db, SKILL_SCRIPT, script, err);
}

static const char *server_mark(struct db *db, UNUSED const char *cluster, const char *id)
{
    const json_t *server = mcp_server_get(db, id);

    return server ? part_mark_of(json_get(server, "config")) : NULL;
}

static bool has_tool_of(const json_t *agent, const char *id)
{
    EACH (skill, agent_skills(agent))
        if (text_starts(json_string_value(skill), strf("mcp_%s_", id)))
            return true;
    return false;
}

json_t *part_server(struct db *db, const char *id, const json_t *content, struct error *err)
{
    const char *text = json_text(OBJECT(KV("mcpServers", OBJECT(KV(id, content)))));

    return json_array_get(mcp_config_read(db, text, strlen(text), err), 0);
}

static bool put_server(struct db *db, UNUSED const char *cluster, const char *id,
                       const json_t *content, struct error *err)
{
    if (!content)
        return mcp_server_remove(db, id, err);

    const json_t *server = part_server(db, id, content, err);
    return server && mcp_server_put(db, server, err);
}

const struct part_kind part_kinds[PART_COUNT] = {
    [PART_WORKFLOW] = {"workflows", "workflow", 200, true, workflow_mark, follows, put_workflow},
    [PART_SAMPLE] = {"samples", "file", 0, true, sample_mark, NULL, put_sample},
    [PART_SCRIPT] = {"scripts", "script", MOST_TOOL_NAME, false, script_mark, has_skill,
                     put_script},
    [PART_SERVER] = {"servers", "MCP server", 32, false, server_mark, has_tool_of, put_server},
};
