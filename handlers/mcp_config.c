#include "handlers/mcp_config.h"

#include <ctype.h>
#include <string.h>

#include "handlers/slug.h"
#include "lib/address.h"
#include "lib/fields.h"
#include "lib/placeholder.h"
#include "lib/text.h"
#include "sql/store/mcp_servers.h"
#include "sql/store/meta.h"

#define MOST_ID_BYTES 32
#define MOST_VALUE_BYTES (64 * KIB)
#define SPACE " \t\n"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
#define EXAMPLE "{\"mcpServers\": {\"NAME\": {\"command\": \"...\", \"args\": []}}}"

/* Editors allow comments and a last comma. They become spaces, so errors keep their positions. */
static void blank_extras(char *text)
{
    char *comma = NULL;

    for (char *at = text; *at; at++) {
        const char *close = text_starts(at, "/*") ? strstr(at + 2, "*/") : NULL;
        const char *end = close ? close + 2 : text_starts(at, "//") ? strchrnul(at, '\n') : at;

        if (!close && text_starts(at, "/*"))
            return; /* it is broken, and each later one would search the rest again */
        for (char *inside = at; inside < end; inside++)
            *inside = *inside == '\n' ? '\n' : ' ';
        if (strchr(SPACE, *at))
            continue;
        if (comma && strchr("]}", *at))
            *comma = ' ';
        comma = *at == ',' ? at : NULL;
        for (bool quoted = *at == '"'; quoted && at[1];) {
            at++;
            quoted = *at != '"';
            at += *at == '\\' && at[1];
        }
    }
}

static json_t *parse(const char *bytes, size_t len, struct error *err)
{
    char *text = text_decode(bytes, len);

    if (text_blank(text)) {
        fail(err, ERR_BAD_REQUEST, "The body is %s. Send JSON like " EXAMPLE ".",
             text ? "empty" : "not text");
        return NULL;
    }
    /* Instructions often show it in a Markdown fence, or a member without the braces round it. */
    if (text_starts(text + strspn(text, SPACE), "```")) {
        text = strchrnul(text + strspn(text, SPACE), '\n');
        if (text_ends(text_trim(text), "```"))
            strrchr(text, '`')[-2] = '\0';
    }
    if (text[strspn(text, SPACE)] == '"')
        text = strf("{%s\n}", text);
    blank_extras(text);

    json_t *value = json_parse_shallow(text, strlen(text), err);
    char *quote = value ? NULL : strstr(err->detail, " near '");
    if (quote) /* it could be of a secret */
        memcpy(quote, ".", sizeof ".");
    return value;
}

static const char *id_of(const char *name)
{
    return slug_of(name, MOST_ID_BYTES);
}

/* One server, as it is being read. */
struct reading {
    struct db *db;
    const char *name;
    const json_t *given;
    json_t *config;
    struct error *err;
};

static bool refuse(const struct reading *reading, const char *why)
{
    return fail(reading->err, ERR_INVALID, "Server \"%s\": %s", text_clip(reading->name, 80), why);
}

/* VS Code's ${env:NAME} and ${input:some-name} become ${NAME} and ${some_name}. */
static const char *with_plain_references(const char *text)
{
    char *plain = strf("%s", text);

    for (char *at = plain; (at = strstr(at, "${"));) {
        at += 2;

        char *name = text_starts(at, "env:") || text_starts(at, "input:") ? strchr(at, ':') : NULL;
        if (!name)
            continue;
        memmove(at, name + 1, strlen(name + 1) + 1);
        for (; *at && strchr(NAME_LETTERS ".", *at); at++)
            *at = isalnum((unsigned char)*at) ? *at : '_';
    }
    return plain;
}

static json_t *references_in(const char *text)
{
    json_t *names = json_array();

    for (struct placeholder found; placeholder_next(text, &found); text = found.end)
        PUSH(names, found.name);
    return names;
}

static void need(const struct reading *reading, const json_t *names)
{
    json_t *needs = json_get(reading->config, "needs");

    EACH (name, names)
        if (!json_holds(needs, json_string_value(name)))
            PUSH(needs, name);
}

/* A value as text, noting the secrets that it refers to. On failure: NULL. */
static const char *read_text(const struct reading *reading, const char *what, const json_t *value)
{
    const char *text = json_is_number(value) || json_is_boolean(value) ? json_text(value)
                                                                       : json_string_value(value);

    if (!text || strlen(text) > MOST_VALUE_BYTES) {
        refuse(reading, strf("%s must be text, of at most %zu KiB.", what, MOST_VALUE_BYTES / KIB));
        return NULL;
    }
    text = with_plain_references(text);
    for (const char *at = text; (at = strstr(at, "${")); at += 2)
        if (text_starts(at + 2 + strspn(at + 2, NAME_LETTERS), ":-")) {
            refuse(reading, strf("%s has a ${NAME:-default}. Write ${NAME}, or the value.", what));
            return NULL;
        }
    need(reading, references_in(text));
    return text;
}

/* A sealed value is never shown, so whoever edits a server writes null to keep it. */
static bool keep_sealed(const struct reading *reading, const char *member, const char *name)
{
    const json_t *old = json_get(mcp_server_get(reading->db, id_of(reading->name)), "config");
    const json_t *value = json_object_get(json_get(old, member), name);
    const json_t *names = json_get(json_get(old, "refers"), name);

    if (!value)
        return refuse(reading, strf("\"%s\" in \"%s\" is null, and there is no stored value to "
                                    "keep. Give its value.",
                                    text_clip(name, 80), member));
    need(reading, names);
    PUT(json_get(reading->config, member), name, value);
    PUT(json_get(reading->config, "refers"), name, names);
    return true;
}

static bool read_sealed(const struct reading *reading, const char *member)
{
    json_t *given = json_get(reading->given, member);
    const char *name;
    json_t *value;

    if (given && !json_is_object(given))
        return refuse(reading, strf("\"%s\" must be an object of names and values.", member));
    PUT(reading->config, member, json_object());
    PUT(reading->config, "refers", json_object());
    json_object_foreach (given, name, value) {
        const char *what = strf("\"%s\" in \"%s\"", text_clip(name, 80), member);

        if (!*name || name[strspn(name, text_is(member, "env") ? NAME_LETTERS "." : NAME_LETTERS)])
            return refuse(reading, strf("a name in \"%s\" has more than letters, digits, '-' and "
                                        "'_'.",
                                        member));
        if (json_is_null(value)) {
            if (!keep_sealed(reading, member, name))
                return false;
            continue;
        }

        const char *text = read_text(reading, what, value);
        if (!text)
            return false;
        if (text_is(member, "headers") && strpbrk(text, "\r\n"))
            return refuse(reading, strf("%s must be one line.", what));
        PUT(json_get(reading->config, member), name, meta_seal(reading->db, text));
        PUT(json_get(reading->config, "refers"), name, references_in(text));
    }
    return true;
}

static bool read_member(const struct reading *reading, const char *member, const json_t *value)
{
    const char *text = read_text(reading, strf("\"%s\"", member), value);

    if (!text)
        return false;
    PUT(reading->config, member, text_trim(text));
    return !text_blank(text) || refuse(reading, strf("\"%s\" is empty.", member));
}

static bool read_stdio(const struct reading *reading)
{
    const json_t *given = json_get(reading->given, "args");
    const json_t *folder = json_get(reading->given, "cwd");
    const char *command = text_trim(text_or(json_str(reading->given, "command"), ""));
    json_t *args = json_array();

    /* A path may hold spaces, but hardly before its first slash. */
    if (command[strcspn(command, "/ ")] == ' ')
        return refuse(reading, "\"command\" must be the program alone, such as \"npx\". Put each "
                               "word after it in \"args\".");
    if (json_get(reading->given, "envFile"))
        return refuse(reading, "\"envFile\" is not read. Put its values in \"env\".");
    if (given && !json_is_array(given))
        return refuse(reading, "\"args\" must be a list, with an item for each argument.");
    EACH (arg, given) {
        const char *text = read_text(reading, "each of \"args\"", arg);
        if (!text)
            return false;
        PUSH(args, text);
    }
    PUT(reading->config, "args", args);
    return read_member(reading, "command", json_get(reading->given, "command")) &&
           (!folder || read_member(reading, "cwd", folder)) && read_sealed(reading, "env");
}

static bool read_http(const struct reading *reading, const json_t *url)
{
    if (text_is(json_str(reading->given, "type"), "sse"))
        return refuse(reading,
                      "the older \"sse\" transport is not spoken. Give the server's "
                      "Streamable HTTP address, which often ends in /mcp, as type \"http\".");
    if (!read_member(reading, "url", url))
        return false;
    if (!address_host(json_str(reading->config, "url")))
        return refuse(reading, "\"url\" must be an http or https address, with no password in it.");
    return read_sealed(reading, "headers");
}

static bool read_server(const struct reading *reading)
{
    const json_t *command = json_get(reading->given, "command");
    const json_t *url = NULL;

    for (const char *const *name = CHOICES("url", "serverUrl", "httpUrl"); *name && !url; name++)
        url = json_get(reading->given, *name);
    if (!field_is_line(reading->name) || !*id_of(reading->name))
        return refuse(reading, "its name must be one short line, with a letter from A to Z or a "
                               "digit in it.");
    if (!command == !url)
        return refuse(reading, "it needs either a \"command\" or a \"url\".");
    return url ? read_http(reading, url) : read_stdio(reading);
}

/* NULL if it has none. */
static json_t *servers_in(json_t *file)
{
    const json_t *first = json_array_get(json_is_object(file) ? json_values(file) : NULL, 0);

    file = json_get(json_get(file, "mcp"), "servers") ? json_get(file, "mcp") : file;
    for (const char *const *name = CHOICES("mcpServers", "servers"); *name; name++)
        if (json_get(file, *name))
            return json_get(file, *name);
    return json_is_object(first) && !json_str(file, "command") && !json_str(file, "url") ? file
                                                                                         : NULL;
}

json_t *mcp_config_read(struct db *db, const char *bytes, size_t len, struct error *err)
{
    json_t *file = parse(bytes, len, err);
    json_t *given = servers_in(file);
    json_t *servers = json_array();
    const char *name;
    json_t *server;

    if (json_object_size(given) == 0) {
        if (file)
            fail(err, ERR_INVALID, "The JSON names no server. It should look like " EXAMPLE ".");
        return NULL;
    }
    json_object_foreach (given, name, server) {
        struct reading reading = {db, name, server, OBJECT(KV("needs", json_array())), err};
        bool off = json_bool(server, "disabled") || json_is_false(json_get(server, "enabled"));

        if (!read_server(&reading))
            return NULL;
        PUSH(servers, OBJECT(KV("id", id_of(name)), KV("name", name), KV("config", reading.config),
                             KV("disabled", off)));
    }
    return servers;
}
