#include "engine-worker/mcp/catalog.h"

#include <ctype.h>
#include <string.h>

#include "lib/portable.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/tools.h"

#define HASH_DIGITS 8
#define MOST_DESCRIPTION_BYTES (8 * KIB)

static char *cleaned(const char *name)
{
    char *clean = strf("%s", name);

    for (char *at = clean; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    return clean;
}

/* `uses` counts the tools by their cleaned names. */
static const char *name_of(const char *server_id, const char *own, const json_t *uses)
{
    const char *clean = cleaned(own);
    const char *name = strf("mcp_%s_%s", server_id, clean);

    if (strlen(name) <= MOST_TOOL_NAME && (text_is(clean, own) || json_int(uses, clean) == 1))
        return name;
    return strf("%.*s_%.*s", MOST_TOOL_NAME - HASH_DIGITS - 1, name, HASH_DIGITS,
                secret_hash(own, strlen(own)));
}

/* Notes {header: the path to its argument}. */
static void find_mirrored(const json_t *schema, const json_t *path, json_t *found)
{
    const char *name;
    json_t *property;

    if (json_str(schema, "x-mcp-header"))
        PUT(found, json_str(schema, "x-mcp-header"), path);
    json_object_foreach (json_get(schema, "properties"), name, property) {
        json_t *longer = json_copy((json_t *)path);

        PUSH(longer, name);
        find_mirrored(property, longer, found);
    }
}

json_t *catalog_mirrored(const json_t *definition, const json_t *arguments)
{
    json_t *mirrored = json_object();
    const char *header;
    json_t *path;

    json_object_foreach (json_get(definition, "mirrored"), header, path) {
        const json_t *value = arguments;

        EACH (name, path)
            value = json_get(value, json_string_value(name));
        if (value)
            PUT(mirrored, header,
                json_is_string(value) ? json_string_value(value) : json_text(value));
    }
    return mirrored;
}

static json_t *row_of(const char *server_id, const json_t *tool, const json_t *uses)
{
    const char *own = json_str(tool, "name");
    const char *about =
        text_or(json_str(tool, "description"), text_or(json_str(tool, "title"), own));
    json_t *mirrored = json_object();

    find_mirrored(json_get(tool, "inputSchema"), json_array(), mirrored);
    return OBJECT(KV("name", name_of(server_id, own, uses)),
                  KV("description", text_clip(about, MOST_DESCRIPTION_BYTES)),
                  KV("parameters", portable_schema(json_get(tool, "inputSchema"))),
                  KV("approval", "unless_allowed"),
                  KV("definition",
                     OBJECT(KV("server", server_id), KV("tool", own), KV("mirrored", mirrored))));
}

json_t *catalog_rows(const char *server_id, const json_t *listed)
{
    json_t *distinct = json_object();
    json_t *uses = json_object();
    json_t *rows = json_array();

    EACH (tool, listed) {
        const char *own = json_str(tool, "name");

        if (text_blank(own) || json_get(distinct, own))
            continue;
        PUT(distinct, own, tool);
        PUT(uses, cleaned(own), json_int(uses, cleaned(own)) + 1);
    }
    EACH (tool, json_values(distinct))
        PUSH(rows, row_of(server_id, tool, uses));
    return rows;
}
