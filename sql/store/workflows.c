#include "sql/store/workflows.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/fields.h"
#include "lib/file.h"
#include "lib/text.h"

#define MOST_NAME_BYTES 200

static bool is_name(const char *name)
{
    return field_is_line(name) && !text_blank(name) && strlen(name) <= MOST_NAME_BYTES &&
           *name != '.' && !strpbrk(name, "/\\") &&
           text_valid_prefix(name, strlen(name)) == strlen(name);
}

bool workflow_check_name(const char *name, struct error *err)
{
    return is_name(name) ||
           fail(err, ERR_INVALID,
                "\"%s\" cannot name a workflow. Use 1 to %d bytes, with no slash and no dot first.",
                text_clip(text_or(name, ""), 100), MOST_NAME_BYTES);
}

static bool is_file(const char *path)
{
    struct stat info;

    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

/* NULL if there is no such file. Some systems save the ending in capitals. */
static const char *path_of(const char *name)
{
    static const char *const endings[] = {"md", "MD"};

    for (size_t i = 0; is_name(name) && i < COUNT(endings); i++) {
        const char *path = strf(WORKFLOWS_FOLDER "/%s.%s", name, endings[i]);
        if (is_file(path))
            return path;
    }
    return NULL;
}

static const char *find(const char *name, struct error *err)
{
    const char *path = path_of(name);

    if (!path)
        fail(err, ERR_NOT_FOUND, "There is no workflow \"%s\".", text_clip(text_or(name, ""), 200));
    return path;
}

json_t *workflows_list(void)
{
    json_t *names = json_array();
    glob_t found = {0};
    bool any = glob(WORKFLOWS_FOLDER "/*.[mM][dD]", 0, NULL, &found) == 0;

    for (size_t i = 0; any && i < found.gl_pathc && json_array_size(names) < MOST_WORKFLOWS; i++) {
        const char *file = found.gl_pathv[i] + sizeof WORKFLOWS_FOLDER;
        const char *name = text_copy(file, strlen(file) - strlen(".md"));

        if (text_is(path_of(name), found.gl_pathv[i]))
            PUSH(names, name);
    }
    globfree(&found);
    return names;
}

const char *workflow_read(const char *name, struct error *err)
{
    const char *path = find(name, err);

    /* In UTF-16 the same text takes twice the room. */
    return path ? file_read_text(path, 2 * MOST_WORKFLOW_BYTES, err) : NULL;
}

bool workflow_can_save(const char *name, const char *text, struct error *err)
{
    if (!workflow_check_name(name, err))
        return false;
    if (strlen(text) > MOST_WORKFLOW_BYTES)
        return fail(err, ERR_TOO_LARGE, "The workflow is larger than the limit of 1 MiB.");
    return path_of(name) || json_array_size(workflows_list()) < MOST_WORKFLOWS ||
           fail(err, ERR_CONFLICT, "There are already %d workflows. Delete one first.",
                MOST_WORKFLOWS);
}

bool workflow_can_delete(const char *name, struct error *err)
{
    return find(name, err) != NULL;
}

bool workflow_save(const char *name, const char *text, struct error *err)
{
    return workflow_can_save(name, text, err) && file_make_dirs(WORKFLOWS_FOLDER, err) &&
           file_write(text_or(path_of(name), strf(WORKFLOWS_FOLDER "/%s.md", name)), text, err);
}

bool workflow_delete(const char *name, struct error *err)
{
    const char *path = find(name, err);

    return path && (unlink(path) == 0 || fail_errno(err, "Cannot delete %s", path));
}
