#include "sql/store/skill_forms.h"

#include <string.h>

#include "lib/portable.h"
#include "lib/text.h"
#include "lib/tools.h"

#define MOST_DESCRIPTION_BYTES (4 * KIB)
#define MOST_FILE_NAME_BYTES 100
#define FILE_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_."

/* clang-format off */
#define SHARED_FIELDS                                                                              \
    {"name", FIELD_LINE, "The tool's name. It outranks the one in the path.", .required = true},   \
    {"description", FIELD_TEXT, "What the model is told of it.", .required = true},                \
    {"execution_command", FIELD_LINE, "Split on white space, and run with no shell."},             \
    {"code", FIELD_TEXT, "A program of its own, which is run if there is no command."},            \
    {"language", FIELD_LINE, "Of the code; python if left out.",                                   \
     .choices = CHOICES("python", "shell", "node")},                                               \
    {"files", FIELD_OBJECT, "{name: text}: files that it can read."},                              \
    {"permissions", FIELD_LINES, "Any of " PERMISSIONS "."},                                       \
    {"full_instructions", FIELD_TEXT, "With nothing to run, a call returns these."},               \
    {"category", FIELD_LINE}
/* clang-format on */
#define PERMISSIONS MAY_NETWORK ", " MAY_READ ", " MAY_WRITE ", " MAY_SHELL ", " MAY_SPEND

const struct field script_fields[] = {
    SHARED_FIELDS,
    {"schema", FIELD_OBJECT, "The JSON Schema of its arguments."},
    {"oversight_required", FIELD_BOOL, "Whether every call asks. True if it runs anything."},
    {"negative_constraints", FIELD_LINES, "When the model should not use it."},
    {"author_agent", FIELD_LINE, "The agent that wrote it. Only then can agents propose changes."},
    {"allowed_tools", FIELD_LINES, "Kept and shown, as are the rest."},
    {"verification_script", FIELD_TEXT},
    {"id", FIELD_LINE},
    {"doc_url", FIELD_LINE},
    {"tags", FIELD_LINES},
    {NULL},
};

const struct field manifest_fields[] = {
    {"schema_version", FIELD_LINE, .choices = CHOICES("1"), .required = true},
    SHARED_FIELDS,
    {"version", FIELD_LINE, .required = true},
    {"danger_level", FIELD_LINE, "With high or critical, every call asks.",
     .choices = CHOICES("low", "medium", "high", "critical"), .required = true},
    {"requires_oversight", FIELD_BOOL, "Whether every call asks. True if it runs anything itself."},
    {"parameters", FIELD_OBJECT, "A JSON Schema, or {name: {type, description, required}}."},
    {"display_name", FIELD_LINE, "Kept and shown, as are the rest."},
    {"author", FIELD_LINE},
    {"toolset_group", FIELD_LINE},
    {"hooks", FIELD_ANY},
    {NULL},
};

static const struct language {
    const char *name, *program, *file;
} languages[] = {
    {"python", "python3", "main.py"},
    {"shell", "bash", "main.sh"},
    {"node", "node", "main.js"},
};

static const struct language *language_of(const json_t *definition)
{
    for (size_t i = 0; i < COUNT(languages); i++)
        if (text_is(json_str(definition, "language"), languages[i].name))
            return &languages[i];
    return languages;
}

static bool has(const json_t *definition, const char *member)
{
    return !text_blank(json_str(definition, member));
}

bool skill_runs(const json_t *definition)
{
    return has(definition, "execution_command") || has(definition, "code");
}

bool skill_file_name_is_valid(const char *name)
{
    return *name && *name != '.' && strlen(name) <= MOST_FILE_NAME_BYTES &&
           !name[strspn(name, FILE_LETTERS)];
}

static bool check_files(const json_t *definition, struct error *err)
{
    json_t *files = json_get(definition, "files");
    const char *name;
    json_t *text;

    if (json_object_size(files) > MOST_SKILL_FILES)
        return fail_field(err, "/files", "A skill may have %d files.", MOST_SKILL_FILES);
    json_object_foreach (files, name, text) {
        if (!skill_file_name_is_valid(name))
            return fail_field(err, "/files",
                              "\"%s\" cannot name a file of a skill. Use letters, digits, '-', '_' "
                              "or '.', with no dot first.",
                              text_clip(name, MOST_FILE_NAME_BYTES));
        if (!json_is_string(text))
            return fail_field(err, "/files", "The file %s must be given as a string.", name);
        if (has(definition, "code") && text_is(name, language_of(definition)->file))
            return fail_field(err, "/files", "%s is the name that \"code\" gets. Rename it.", name);
    }
    return true;
}

static bool check_permissions(const json_t *definition, struct error *err)
{
    EACH (permission, json_get(definition, "permissions")) {
        const char *const *known = CHOICES(MAY_NETWORK, MAY_READ, MAY_WRITE, MAY_SHELL, MAY_SPEND);

        while (*known && !text_is(*known, json_string_value(permission)))
            known++;
        if (!*known)
            return fail_field(err, "/permissions", "\"%s\" is not a permission. Use: %s.",
                              text_clip(json_string_value(permission), 100), PERMISSIONS);
    }
    return true;
}

/* Takes a whole schema, or only its properties, each of which may say that it is required. */
static json_t *schema_of(const json_t *definition)
{
    json_t *given = json_get(definition, json_get(definition, "schema") ? "schema" : "parameters");
    json_t *properties = json_object();
    json_t *required = json_array();
    const char *name;
    json_t *member;

    if (json_str(given, "type") || json_get(given, "properties"))
        return json_merge(OBJECT(KV("type", "object"), KV("properties", properties)), given);
    json_object_foreach (given, name, member) {
        json_t *property = json_is_object(member) ? json_merge(json_object(), member) : member;

        if (json_bool(member, "required"))
            PUSH(required, name);
        if (json_is_boolean(json_get(member, "required")))
            (void)json_object_del(property, "required");
        PUT(properties, name, property);
    }
    return OBJECT(KV("type", "object"), KV("properties", properties), KV("required", required));
}

/* A provider refuses the whole of a request that has one bad schema in it. */
static bool check_schema(const json_t *definition, struct error *err)
{
    const char *pointer = json_get(definition, "schema") ? "/schema" : "/parameters";
    const json_t *schema = schema_of(definition);
    const json_t *required = json_get(schema, "required");
    bool sound = text_is(json_str(schema, "type"), "object") &&
                 json_is_object(json_get(schema, "properties")) &&
                 (!required || json_is_array(required));

    EACH (property, json_values(json_get(schema, "properties")))
        sound = sound && json_is_object(property);
    EACH (name, required)
        sound = sound && json_is_string(name);
    return sound || fail_field(err, pointer,
                               "\"%s\" must be the JSON Schema of an object, such as {\"type\": "
                               "\"object\", \"properties\": {\"city\": {\"type\": \"string\"}}}.",
                               pointer + 1);
}

static bool check_sizes(const json_t *definition, struct error *err)
{
    if (!tool_name_is_valid(json_str(definition, "name")))
        return fail_field(err, "/name", "\"name\" must be 1 to %d letters, digits, '-' or '_'.",
                          MOST_TOOL_NAME);
    if (strlen(json_str(definition, "description")) > MOST_DESCRIPTION_BYTES)
        return fail_field(
            err, "/description",
            "\"description\" may be %zu bytes long. Put the rest in the instructions.",
            MOST_DESCRIPTION_BYTES);
    return strlen(json_text(definition)) <= MOST_SKILL_BYTES ||
           fail(err, ERR_TOO_LARGE, "The skill is larger than the limit of %zu KiB.",
                MOST_SKILL_BYTES / KIB);
}

/* A shell cannot read the line ends or the byte order mark of a file that Windows saved. */
static json_t *as_unix_text(const json_t *value)
{
    const char *text = json_string_value(value);

    return JSON(text_or(text_decode(text, strlen(text)), text));
}

static void mend_programs(json_t *definition)
{
    json_t *files = json_object();
    const char *name;
    json_t *text;

    if (json_str(definition, "code"))
        PUT(definition, "code", as_unix_text(json_get(definition, "code")));
    json_object_foreach (json_get(definition, "files"), name, text)
        PUT(files, name, as_unix_text(text));
    if (json_object_size(files) > 0)
        PUT(definition, "files", files);
}

json_t *skill_check(const char *kind, const json_t *given, struct error *err)
{
    bool is_script = text_is(kind, SKILL_SCRIPT);
    const char *asks = is_script ? "oversight_required" : "requires_oversight";
    json_t *definition = fields_check(is_script ? script_fields : manifest_fields, given,
                                      FIELDS_IGNORE_UNKNOWN, err);

    if (!definition || !check_sizes(definition, err) || !check_permissions(definition, err) ||
        !check_files(definition, err) || !check_schema(definition, err))
        return NULL;
    mend_programs(definition);
    if (is_script && !skill_runs(definition) && !has(definition, "full_instructions")) {
        fail_field(err, "/execution_command",
                   "The skill does nothing. Give it a command, code or instructions.");
        return NULL;
    }

    /* A guide's is left unsaid, so that it starts to ask if it is later given code. */
    if (!json_get(definition, asks) && skill_runs(definition))
        PUT(definition, asks, json_true());
    if (!has(definition, "category"))
        PUT(definition, "category", "user");
    return definition;
}

static const char *instructions_of(const json_t *definition)
{
    const char *text = text_or(json_str(definition, "full_instructions"), "");
    const char *limits = json_join(json_get(definition, "negative_constraints"), "\n- ");

    return text_trim(*limits ? strf("%s\n\nConstraints:\n- %s", text, limits) : text);
}

/* What the model reads of a skill that runs, before it is cut to length. */
static const char *briefing_of(const json_t *definition)
{
    return text_trim(
        strf("%s\n\n%s", json_str(definition, "description"), instructions_of(definition)));
}

json_t *skill_warnings(const json_t *definition)
{
    const json_t *permissions = json_get(definition, "permissions");
    json_t *warnings = json_array();

    if (strpbrk(text_or(json_str(definition, "execution_command"), ""), "\"'|&;<>$*`"))
        PUSH(warnings, "The command runs with no shell, so quotes, pipes and variables are passed "
                       "on as they are. For those, give the skill shell code.");
    if (json_holds(permissions, MAY_WRITE) && !json_holds(permissions, MAY_READ))
        PUSH(warnings, "Without " MAY_READ " the workspace is hidden, so nothing can be written.");
    if (skill_runs(definition) && strlen(briefing_of(definition)) > MOST_DESCRIPTION_BYTES)
        PUSH(warnings, strf("Models read only the first %zu KiB of its description, instructions "
                            "and constraints. Shorten them, or put the rest in a guide.",
                            MOST_DESCRIPTION_BYTES / KIB));
    if (json_array_size(json_get(definition, "allowed_tools")) > 0)
        PUSH(warnings,
             "Its list of allowed tools grants nothing. An agent has only its own tools.");
    if (has(definition, "verification_script"))
        PUSH(warnings, "Its verification script is kept, but never run.");
    if (json_array_size(json_values(json_get(definition, "hooks"))) > 0)
        PUSH(warnings, "A manifest's hooks are kept, but never run. Add them as hooks.");
    return warnings;
}

static json_t *permissions_of(const json_t *script, const json_t *manifest)
{
    json_t *declared = json_get(manifest ? manifest : script, "permissions");

    return declared   ? declared
           : manifest ? json_array()
                      : json_read("[\"" MAY_READ "\",\"" MAY_WRITE "\"]");
}

static const char *approval_of(const json_t *script, const json_t *manifest, bool runs)
{
    const json_t *permissions = permissions_of(script, manifest);
    const char *danger = json_str(manifest, "danger_level");

    if (json_bool(script, "oversight_required") || json_bool(manifest, "requires_oversight") ||
        json_holds(permissions, MAY_SHELL) || json_holds(permissions, MAY_SPEND) ||
        text_is(danger, "high") || text_is(danger, "critical"))
        return "always";
    if (!runs)
        return "by_policy";
    return json_holds(permissions, MAY_NETWORK) ? "unless_allowed" : "unless_auto";
}

static json_t *program_of(const json_t *definition, json_t *files)
{
    const struct language *language = language_of(definition);
    const char *command = has(definition, "execution_command")
                              ? json_str(definition, "execution_command")
                              : strf("%s %s", language->program, language->file);
    json_t *argv = json_array();

    if (has(definition, "code"))
        PUT(files, language->file, json_get(definition, "code"));
    for (char *rest = strf("%s", command); rest;) {
        const char *word = strsep(&rest, " ");
        if (*word)
            PUSH(argv, word);
    }
    return OBJECT(KV("argv", argv), KV("files", files));
}

json_t *skill_combine(const json_t *script, const json_t *manifest)
{
    const json_t *own = script ? script : manifest;
    const json_t *runner = skill_runs(script) ? script : skill_runs(manifest) ? manifest : NULL;
    const char *instructions = instructions_of(own);
    const char *description = json_str(own, "description");

    if (!runner && !*instructions)
        return NULL;
    if (runner && *instructions)
        description = text_clip(briefing_of(own), MOST_DESCRIPTION_BYTES);

    bool has_schema = json_object_size(json_get(script, "schema")) > 0;
    json_t *files = json_merge(json_merge(json_object(), json_get(manifest, "files")),
                               json_get(script, "files"));
    return json_merge(
        OBJECT(KV("description", description),
               KV("parameters", portable_schema(schema_of(has_schema ? script : manifest))),
               KV("approval", approval_of(script, manifest, runner != NULL)),
               KV("permissions", runner ? permissions_of(script, manifest) : json_array())),
        runner ? program_of(runner, files) : OBJECT(KV("instructions", instructions)));
}
