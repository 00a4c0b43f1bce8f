#include "sql/store/hooks.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/file.h"
#include "lib/text.h"
#include "sql/memo.h"

#define MOST_SAVED 32
#define MOST_FILES 256
#define MOST_CONTENT_BYTES (64 * KIB)

const struct field hook_fields[] = {
    {"name", FIELD_ID, "Hooks run in the order of their names.", .required = true},
    {"hook_type", FIELD_LINE, HOOK_PRE " or " HOOK_POST ".", .required = true},
    {"content", FIELD_TEXT, "The script. Without a #! line it is bash, unless named .py or .js.",
     .required = true},
    {"active", FIELD_BOOL, "Whether it runs. True unless given."},
    {"description", FIELD_TEXT},
    {"category", FIELD_LINE},
    {NULL},
};

/* People also write pre_tool, PreTool and the like. */
static const char *stage_named(const char *type)
{
    static const char *const spellings[] = {"", "tool", "-tool", "_tool", " tool"};

    for (size_t i = 0; i < COUNT(spellings); i++) {
        if (strcasecmp(type, strf("pre%s", spellings[i])) == 0)
            return HOOK_PRE;
        if (strcasecmp(type, strf("post%s", spellings[i])) == 0)
            return HOOK_POST;
    }
    return NULL;
}

static bool tidy(json_t *hook, struct error *err)
{
    const char *stage = stage_named(json_str(hook, "hook_type"));
    const char *given = json_str(hook, "content");
    const char *script = text_decode(given, strlen(given));

    if (!stage)
        return fail_field(err, "/hook_type",
                          "\"hook_type\" must be " HOOK_PRE " or " HOOK_POST ".");
    if (!script || strlen(script) > MOST_CONTENT_BYTES)
        return fail_field(err, "/content", "\"content\" must be a script of at most %zu bytes.",
                          MOST_CONTENT_BYTES);
    if (!hook_interpreter(json_str(hook, "name"), script, err))
        return fail_field(err, "/content", "The hook cannot run. %s", strf("%s", err->detail));
    PUT(hook, "hook_type", stage);
    PUT(hook, "content", script);
    PUT(hook, "active", json_boolean(!json_is_false(json_get(hook, "active"))));
    PUT(hook, "description", text_or(json_str(hook, "description"), ""));
    PUT(hook, "category", text_or(json_str(hook, "category"), "user"));
    return true;
}

json_t *hook_check(const json_t *given, struct error *err)
{
    json_t *hook = fields_check(hook_fields, given, FIELDS_IGNORE_UNKNOWN, err);

    return hook && tidy(hook, err) ? hook : NULL;
}

bool hook_save(struct db *db, const json_t *given, struct error *err)
{
    const json_t *hook = hook_check(given, err);

    if (!hook)
        return false;
    if (db_int(db, "SELECT count(*) FROM hooks WHERE name <> ?", json_str(hook, "name")) >=
        MOST_SAVED)
        return fail(err, ERR_CONFLICT, "At most %d hooks can be saved. Delete one first.",
                    MOST_SAVED);
    db_exec(db, "INSERT OR REPLACE INTO hooks VALUES (?, ?, ?, ?, ?, ?)", json_str(hook, "name"),
            json_str(hook, "hook_type"), (int)json_bool(hook, "active"),
            json_str(hook, "description"), json_str(hook, "category"), json_str(hook, "content"));
    return true;
}

bool hook_delete(struct db *db, const char *name, struct error *err)
{
    if (db_exec(db, "DELETE FROM hooks WHERE name = ?", name) > 0)
        return true;
    EACH (hook, hooks_list(db))
        if (text_is(json_str(hook, "name"), name))
            return fail(err, ERR_CONFLICT, "That hook is a file. Remove %s from the data folder.",
                        json_str(hook, "path"));
    return fail(err, ERR_NOT_FOUND, "There is no hook \"%s\".", text_clip(name, 200));
}

static void insert_in_order(json_t *hooks, json_t *hook)
{
    size_t at = json_array_size(hooks);

    while (at > 0 &&
           strcmp(json_str(json_array_get(hooks, at - 1), "name"), json_str(hook, "name")) > 0)
        at--;
    (void)json_array_insert(hooks, at, hook);
}

/* False, with errno set, unless every file was seen. A broken link is a hook that cannot run. */
static bool read_folder(DIR *dir, const char *folder, json_t *hooks)
{
    for (size_t count = 0; count <= MOST_FILES;) {
        errno = 0;
        const struct dirent *entry = readdir(dir);
        struct stat about;

        if (!entry)
            return errno == 0;
        if (!hook_file_counts(entry->d_name) ||
            (fstatat(dirfd(dir), entry->d_name, &about, 0) == 0 && S_ISDIR(about.st_mode)))
            continue;
        insert_in_order(hooks, OBJECT(KV("name", entry->d_name),
                                      KV("path", strf("%s/%s", folder, entry->d_name))));
        count++;
    }
    errno = EMFILE;
    return false;
}

/* A guard that cannot be listed must not pass for no guard. */
static json_t *with_files(json_t *hooks, const char *stage)
{
    const char *folder = strf(HOOKS_FOLDER "/%s", stage);
    DIR *dir = opendir(folder);
    struct error err;

    if (dir ? !read_folder(dir, folder, hooks) : errno != ENOENT) {
        fail_errno(&err, "The folder %s, of at most %d hooks, cannot be read", folder, MOST_FILES);
        insert_in_order(hooks,
                        OBJECT(KV("name", stage), KV("path", folder), KV("error", err.detail)));
    }
    if (dir)
        (void)closedir(dir);
    return hooks;
}

/* Every call that a transaction decides was asked for before it began, so one look at an empty
 * folder serves them all. */
json_t *hooks_active(struct db *db, const char *stage)
{
    struct seen_outside *seen = memo_outside(db_memo(db));
    bool *no_files =
        text_is(stage, HOOK_PRE) ? &seen->no_pre_hook_files : &seen->no_post_hook_files;
    bool any = json_integer_value(memo_query(db, "SELECT count(*) FROM hooks WHERE active")) > 0;
    json_t *hooks = any ? db_rows(db,
                                  "SELECT name, content FROM hooks WHERE active AND"
                                  " hook_type = ? ORDER BY name",
                                  stage)
                        : json_array();
    size_t saved = json_array_size(hooks);

    if (!*no_files)
        *no_files = json_array_size(with_files(hooks, stage)) == saved;
    return hooks;
}

#define IS(kind) " record LIKE '{\"kind\":\"" kind "%' "

json_t *hooks_latest_records(struct db *db, int64_t run, int64_t call)
{
    /* clang-format off */
    return db_column(db,
                     "SELECT record AS \"record:json\" FROM journal WHERE run = ?"
                     " AND (" IS("model_") "OR" IS("interrupted") "OR" IS("forked")
                     "  OR (" IS("hook_") "OR" IS("approval_asked") "OR" IS("tool_start") ")"
                     "  AND json_extract(record, '$.call') = ?) ORDER BY seq DESC LIMIT 2",
                     run, call);
    /* clang-format on */
}

/* A program, or a long script, is listed without its content. */
static void describe_file(json_t *hook, const char *stage)
{
    const char *path = json_str(hook, "path");
    const char *script = NULL;
    struct stat about;
    struct error err;

    if (stat(path, &about) != 0 && !json_get(hook, "error")) {
        fail_errno(&err, "It cannot be opened");
        PUT(hook, "error", err.detail);
    } else if (!json_get(hook, "error") && S_ISREG(about.st_mode)) {
        script = file_read_text(path, MOST_CONTENT_BYTES, &err);
    }
    if (script && !hook_interpreter(json_str(hook, "name"), script, &err))
        PUT(hook, "error", err.detail);
    json_merge(hook, OBJECT(KV("hook_type", stage), KV("source", "file"), KV("active", json_true()),
                            KV("description", ""), KV("category", "user"),
                            KV("content", text_or(script, ""))));
}

json_t *hooks_list(struct db *db)
{
    static const char *const stages[] = {HOOK_PRE, HOOK_POST};
    json_t *all = json_array();

    for (size_t i = 0; i < COUNT(stages); i++) {
        json_t *saved =
            db_rows(db,
                    "SELECT name, hook_type, 'api' AS source, active AS \"active:bool\","
                    " description, category, content FROM hooks WHERE hook_type = ? ORDER BY name",
                    stages[i]);

        EACH (hook, with_files(saved, stages[i])) {
            if (json_get(hook, "path"))
                describe_file(hook, stages[i]);
            PUSH(all, hook);
        }
    }
    return all;
}
