#include "lib/bundle.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/encoding.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/order.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define MOST_ENTRIES ((size_t)4 * MOST_BUNDLE_FILES) /* folders count too */
#define AS_FOLDER (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

const char *bundle_clean_path(const char *path)
{
    struct error ignored;

    if (!path || strchr(path, '\\') || text_valid_prefix(path, strlen(path)) != strlen(path))
        return NULL;
    return *path == '/' ? NULL : workspace_clean_path(path, &ignored);
}

bool bundle_is_hidden(const char *path)
{
    const char *clean = bundle_clean_path(path);

    return clean && strstr(strf("/%s", clean), "/.");
}

bool bundle_refuse_size(struct error *err)
{
    return fail(err, ERR_TOO_LARGE, "A template may have %d files, and %zu MiB in all.",
                MOST_BUNDLE_FILES, MOST_BUNDLE_BYTES / MIB);
}

static const char *shown(const char *path)
{
    return text_clip(text_repair(path, strlen(path)), 200);
}

bool bundle_refuse_link(const char *path, struct error *err)
{
    return fail(err, ERR_INVALID,
                "\"%s\" is a symbolic link, a submodule or a device. A template may hold only "
                "plain files.",
                shown(path));
}

bool bundle_refuse_missing(const char *folder, struct error *err)
{
    return fail(err, ERR_NOT_FOUND, "There is no template at \"%s\": it has no " BUNDLE_SWARM ".",
                shown(text_or(folder, ".")));
}

static bool check_path(const char *path, struct error *err)
{
    return text_is(bundle_clean_path(path), path) ||
           fail(err, ERR_INVALID, "\"%s\" cannot be the path of a template's file.", shown(path));
}

bool bundle_add(struct bundle *bundle, const char *path, const char *bytes, size_t len,
                struct error *err)
{
    if (!check_path(path, err))
        return false;
    bundle->bytes += len;
    if (bundle->bytes > MOST_BUNDLE_BYTES || json_object_size(bundle->files) >= MOST_BUNDLE_FILES)
        return bundle_refuse_size(err);
    PUT(bundle->files, path, base64_encode(bytes, len));
    return true;
}

struct walk {
    struct bundle bundle;
    size_t entries;
    struct error *err;
};

static bool take_entry(struct walk *walk, int dir, const char *name, const char *path);

/* Closes fd. */
static bool take_folder(struct walk *walk, int fd, const char *prefix)
{
    DIR *folder = fdopendir(fd);
    bool ok = true;

    if (!folder) {
        fail_errno(walk->err, "Cannot list \"%s\"", prefix);
        (void)close(fd);
        return false;
    }
    for (const struct dirent *entry; ok && (errno = 0, entry = readdir(folder));)
        if (*entry->d_name != '.')
            ok = take_entry(walk, fd, entry->d_name, strf("%s%s", prefix, entry->d_name));
    if (ok && errno)
        ok = fail_errno(walk->err, "Cannot list \"%s\"", prefix);
    (void)closedir(folder);
    return ok;
}

static bool take_entry(struct walk *walk, int dir, const char *name, const char *path)
{
    struct stat status;
    size_t len = 0;

    if (!check_path(path, walk->err))
        return false;
    if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return fail_errno(walk->err, "Cannot read \"%s\"", path);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return bundle_refuse_link(path, walk->err);
    if (++walk->entries > MOST_ENTRIES || (size_t)status.st_size > MOST_BUNDLE_BYTES)
        return bundle_refuse_size(walk->err);

    int fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(walk->err, "Cannot read \"%s\"", path);
    if (S_ISDIR(status.st_mode))
        return take_folder(walk, fd, strf("%s/", path));

    const char *bytes = file_read_fd(fd, path, MOST_BUNDLE_BYTES, &len, walk->err);
    (void)close(fd);
    return bytes && bundle_add(&walk->bundle, path, bytes, len, walk->err);
}

/* Closes `dir`. On failure: -1. */
static int descend(int dir, const char *folder, struct error *err)
{
    for (char *rest = *folder ? strf("%s", folder) : NULL; rest && dir >= 0;) {
        const char *part = strsep(&rest, "/");
        int below = openat(dir, part, AS_FOLDER | O_NOFOLLOW);
        struct stat status;

        if (below < 0 && errno == EACCES)
            fail_errno(err, "Cannot read \"%s\"", folder);
        else if (below < 0 && fstatat(dir, part, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                 S_ISLNK(status.st_mode))
            bundle_refuse_link(part, err);
        else if (below < 0)
            bundle_refuse_missing(folder, err);
        (void)close(dir);
        dir = below;
    }
    return dir;
}

static bool has(int dir, const char *name)
{
    struct stat status;

    return fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

json_t *bundle_of_folder(const char *root, const char *folder, struct error *err)
{
    struct walk walk = {.bundle.files = json_object(), .err = err};
    int dir = open(root, AS_FOLDER);
    bool ok = true;

    if (dir < 0) {
        fail_errno(err, "Cannot open the folder %s", shown(root));
        return NULL;
    }
    if (folder && (dir = descend(dir, folder, err)) < 0)
        return NULL;
    if (folder && has(dir, BUNDLE_SWARM))
        return take_folder(&walk, dir, "") ? walk.bundle.files : NULL;
    if (folder)
        ok = bundle_refuse_missing(folder, err);
    for (const char *const *name = CHOICES(BUNDLE_REGISTRY, BUNDLE_INDEX); ok && *name; name++)
        ok = !has(dir, *name) || take_entry(&walk, dir, *name, *name);
    (void)close(dir);
    return ok ? walk.bundle.files : NULL;
}

json_t *bundle_paths(const json_t *files)
{
    json_t *paths = json_array();
    const char *path;
    json_t *value;

    json_object_foreach ((json_t *)files, path, value)
        PUSH(paths, path);
    return order_texts(paths);
}

const char *bundle_digest(const json_t *files)
{
    json_t *lines = json_array();

    EACH (path, bundle_paths(files)) {
        const char *encoded = text_or(json_str(files, json_string_value(path)), "");

        PUSH(lines, strf("%s %s", secret_hash(encoded, strlen(encoded)), json_string_value(path)));
    }

    const char *all = json_join(lines, "\n");
    return secret_hash(all, strlen(all));
}

const char *bundle_text(const json_t *files, const char *path, struct error *err)
{
    size_t len = 0;
    const char *bytes = base64_decode(json_str(files, path), &len);
    const char *text = bytes ? text_decode(bytes, len) : NULL;

    if (!text)
        fail(err, ERR_INVALID, "%s is %s.", shown(path), bytes ? "not a text file" : "missing");
    return text;
}

json_t *bundle_json(const json_t *files, const char *path, struct error *err)
{
    const char *text = bundle_text(files, path, err);
    json_t *value = text ? json_parse_shallow(text, strlen(text), err) : NULL;

    if (text && !value)
        fail(err, ERR_INVALID, "%s: %s", shown(path), strf("%s", err->detail));
    return value;
}
