/* skill_folder.c - manifests that are put in the data folder by hand; see skills.h. */
#include <glob.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/file.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/meta.h"
#include "sql/store/skills.h"

#define MANIFEST_FILE "skill.json"
#define META_PROBLEMS "skill problems"

/* Only plain files: a link beside a manifest could bring the engine's keys into the sandbox. */
static json_t *files_matching(const char *pattern)
{
    json_t *paths = json_array();
    glob_t found = {0};
    bool any = glob(pattern, 0, NULL, &found) == 0;

    for (size_t i = 0; any && i < found.gl_pathc; i++) {
        struct stat info;
        if (lstat(found.gl_pathv[i], &info) == 0 && S_ISREG(info.st_mode))
            PUSH(paths, found.gl_pathv[i]);
    }
    globfree(&found);
    return paths;
}

/* Those that are not text, or have odd names, are left out. */
static bool add_neighbours(json_t *manifest, const char *path, struct error *err)
{
    const char *folder = dirname(strf("%s", path));
    json_t *files = json_object();

    if (strpbrk(folder, "*?[\\"))
        return fail(err, ERR_INVALID, "Its folder's name may not hold *, ?, [ or \\.");
    EACH (each, files_matching(strf("%s/*", folder))) {
        const char *name = json_string_value(each) + strlen(folder) + 1;
        if (text_is(name, MANIFEST_FILE) || !skill_file_name_is_valid(name) ||
            json_object_size(files) > MOST_SKILL_FILES)
            continue;

        const char *text = file_read_text(json_string_value(each), MOST_SKILL_BYTES, err);
        if (text)
            PUT(files, name, text);
        else if (err->kind != ERR_INVALID)
            return false;
    }
    if (json_object_size(files) > 0)
        PUT(manifest, "files", json_merge(files, json_get(manifest, "files")));
    return true;
}

static json_t *read_manifest(const char *path, struct error *err)
{
    const char *text = file_read_text(path, 2 * MOST_SKILL_BYTES, err);
    json_t *given = text ? json_parse(text, strlen(text), err) : NULL;
    json_t *manifest = given ? skill_check(SKILL_MANIFEST, given, err) : NULL;

    if (!manifest || !add_neighbours(manifest, path, err) ||
        !(manifest = skill_check(SKILL_MANIFEST, manifest, err)))
        return NULL;
    return json_merge(manifest, OBJECT(KV("file", path)));
}

static bool take(struct db *db, const json_t *manifest, struct error *err)
{
    const char *name = json_str(manifest, "name");
    const char *path = json_str(manifest, "file");
    const json_t *stored = skill_get(db, SKILL_MANIFEST, name);

    if (stored && !text_is(json_str(stored, "file"), path))
        return fail(err, ERR_CONFLICT, "The manifest \"%s\" already comes from %s.", name,
                    text_or(json_str(stored, "file"), "the API"));
    if (json_equal(stored, manifest))
        return true;
    if (!skill_save(db, SKILL_MANIFEST, manifest, err))
        return false;
    audit_add(db, AUDIT_CHANGE, ACTOR_ENGINE, strf("loaded %s", path), manifest);
    return true;
}

static void complain(json_t *problems, const char *path, const struct error *err)
{
    PUSH(problems, strf("%s was not loaded. %s", path, err->detail));
}

void skills_load_folder(struct db *db)
{
    json_t *problems = json_array();
    json_t *by_path = json_object(); /* null for one that cannot be read */
    struct error err;

    EACH (each, files_matching("skills/*/" MANIFEST_FILE)) {
        const json_t *manifest = read_manifest(json_string_value(each), &err);

        PUT(by_path, json_string_value(each), manifest);
        if (!manifest)
            complain(problems, json_string_value(each), &err);
    }
    EACH (stored, skills_list(db, SKILL_MANIFEST)) {
        const char *path = json_str(stored, "file");
        const json_t *now = path ? json_object_get(by_path, path) : NULL;

        if (!path || json_is_null(now) || text_is(json_str(now, "name"), json_str(stored, "name")))
            continue;
        if (skill_delete(db, SKILL_MANIFEST, json_str(stored, "name"), &err))
            audit_add(db, AUDIT_CHANGE, ACTOR_ENGINE, strf("unloaded %s", path), NULL);
        else
            complain(problems, path, &err);
    }
    EACH (manifest, json_values(by_path))
        if (json_is_object(manifest) && !take(db, manifest, &err))
            complain(problems, json_str(manifest, "file"), &err);
    if (!json_equal(problems, skills_folder_problems(db)))
        meta_set_text(db, META_PROBLEMS, json_text(problems));
}

json_t *skills_folder_problems(struct db *db)
{
    return json_read(text_or(meta_text(db, META_PROBLEMS), "[]"));
}
