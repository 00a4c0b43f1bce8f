#include "warden/walls.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/buf.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/path.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/warden.h"
#include "warden/filter.h"
#include "warden/programs.h"

#define MOST_OPEN_FILES 1024

#define ADD(array, ...) add_all(array, (const char *const[]){__VA_ARGS__, NULL})

static const char *const system_paths[] = {
    "/usr",
    "/bin",
    "/sbin",
    "/lib*",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/fonts",
    "/etc/mime.types",
    "/etc/python3*",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    NULL,
};

static const char *const network_paths[] = {
    "/etc/resolv.conf",   "/etc/hosts",        "/etc/nsswitch.conf",   "/etc/services",
    "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates", NULL,
};

/* Any of these may be a link to somewhere outside the data folder. */
static const char *const data_paths[] = {
    LAYOUT_WORKSPACES, LAYOUT_VERSIONS,  LAYOUT_DIRECTIVES, LAYOUT_TOKEN,
    LAYOUT_ENGINE_KEY, LAYOUT_AUDIT_KEY, LAYOUT_RUN,        NULL,
};

/* The descriptors that the command being built is to inherit. */
static json_t *handed;

static void add_all(json_t *array, const char *const *words)
{
    while (*words)
        PUSH(array, *words++);
}

static void add_matches(json_t *paths, const char *pattern)
{
    glob_t found = {0};

    if (glob(pattern, 0, NULL, &found) == 0)
        add_all(paths, (const char *const *)found.gl_pathv);
    globfree(&found);
}

static bool is_sandbox(const json_t *plan)
{
    return text_is(json_str(plan, "confinement"), WARDEN_SANDBOX);
}

/* The number of a descriptor that reads these bytes. On failure: NULL. */
static const char *memory_file(const char *bytes, size_t len, struct error *err)
{
    int fd = memfd_create("tadpole", 0);

    PUSH(handed, fd);
    if (fd >= 0 && pwrite(fd, bytes, len, 0) == (ssize_t)len)
        return strf("%d", fd);
    fail_errno(err, "Cannot prepare the sandbox");
    return NULL;
}

static json_t *environment(const json_t *plan, const char *path, const char *home)
{
    return json_merge(OBJECT(KV("PATH", path), KV("HOME", home), KV("LANG", "C.UTF-8")),
                      json_get(plan, "env"));
}

static json_t *host_environment(const json_t *plan)
{
    return environment(plan, programs_host_path(), text_or(getenv("HOME"), "/tmp"));
}

/* The plan's program, looked for in its PATH unless it is a path. On failure: NULL. */
static const char *program_of(const json_t *plan, const json_t *env, struct error *err)
{
    const char *name = text_or(json_string_value(json_array_get(json_get(plan, "argv"), 0)), "");
    const char *file =
        strchr(name, '/') ? name : program_find(name, text_or(json_str(env, "PATH"), ""));

    if (!file)
        fail(err, ERR_NOT_FOUND, "There is no program \"%s\" on this machine. Install it.", name);
    return file;
}

/* The host's path for the working folder. On failure: NULL. */
static const char *working_folder(const json_t *plan, struct error *err)
{
    const char *cluster = json_str(plan, "cluster");
    const char *folder =
        cluster ? strf(LAYOUT_WORKSPACES "/%s", cluster) : text_or(json_str(plan, "folder"), "/");

    if (cluster && !field_is_id(cluster)) {
        fail(err, ERR_INVALID, "\"%s\" is not a cluster's id.", cluster);
        return NULL;
    }
    if (cluster && !file_make_dirs(folder, err))
        return NULL;

    const char *real = path_real(folder);
    if (!real)
        fail_errno(err, "Cannot work in %s", folder);
    return real;
}

/* What a deployment keeps outside the data folder. A cover on a socket goes when Redis makes a new
 * one, so its folder under /run is covered whole. */
static void add_deployment(json_t *paths)
{
    const char *socket = text_or(getenv(WARDEN_REDIS_SOCKET), "");
    const char *slash = strrchr(socket, '/');
    const char *folder = slash ? text_copy(socket, (size_t)(slash - socket)) : "";
    const char *const others[] = {
        setting_text(SET_SOCKET_DIR), setting_text(SET_TLS_KEY),
        text_starts(folder, "/run/") || text_starts(folder, "/var/run/") ? folder : socket};

    for (size_t i = 0; i < COUNT(others); i++)
        if (!text_blank(others[i]))
            PUSH(paths, others[i]);
}

/* The real paths of all that is the engine's. A folder comes before what is in it. */
static json_t *engine_paths(void)
{
    json_t *paths = json_array();
    json_t *reals = json_array();
    const char *database = path_real(setting_database());

    ADD(paths, ".", getenv(WARDEN_DOTENV));
    add_all(paths, data_paths);
    add_deployment(paths);
    if (database) {
        ADD(paths, database, strf("%s-wal", database), strf("%s-shm", database),
            strf("%s-journal", database));
        add_matches(paths, strf("%s?*", database));
    }
    EACH (path, paths) {
        const char *real = path_real(json_string_value(path));
        bool covered = !real;

        EACH (earlier, reals)
            covered = covered || path_beneath(real, json_string_value(earlier));
        if (!covered)
            PUSH(reals, real);
    }
    return reals;
}

/* Covers whatever of the engine's is in the host's folder `real`, which is seen as `seen`. Returns
 * the empty folders that it used, which are still writable. */
static json_t *hide(json_t *args, const json_t *hidden, const char *real, const char *seen)
{
    json_t *covers = json_array();
    struct stat info;

    EACH (path, hidden) {
        const char *rest = path_beneath(json_string_value(path), real);

        if (!rest || stat(json_string_value(path), &info) != 0)
            continue;

        const char *place = *rest ? strf("%s/%s", seen, rest) : text_or(seen, "/");
        if (S_ISDIR(info.st_mode)) {
            ADD(args, "--tmpfs", place);
            PUSH(covers, place);
        } else {
            ADD(args, "--ro-bind", "/dev/null", place);
        }
    }
    return covers;
}

static void lock(json_t *args, const json_t *covers)
{
    EACH (cover, covers)
        ADD(args, "--remount-ro", json_string_value(cover));
}

/* Covers are locked last, since a later path may be shown inside one. */
static void show(json_t *args, const json_t *paths)
{
    const json_t *hidden = engine_paths();
    json_t *covers = json_array();

    EACH (path, paths) {
        const char *given = json_string_value(path);
        const char *real = path_real(given);

        if (!real)
            continue;
        const char *seen = *given == '/' ? given : real;
        ADD(args, "--ro-bind", real, seen);
        EACH (cover, hide(args, hidden, real, seen))
            PUSH(covers, cover);
    }
    lock(args, covers);
}

static bool add_files(json_t *args, json_t *files, const char *folder, struct error *err)
{
    const char *name = NULL;
    json_t *text = NULL;

    json_object_foreach (files, name, text) {
        if (strstr(strf("/%s/", name), "/../") || !json_is_string(text))
            return fail(err, ERR_INVALID, "\"%s\" cannot be a file in the sandbox.", name);

        const char *fd = memory_file(json_string_value(text), json_string_length(text), err);
        if (!fd)
            return false;
        ADD(args, "--perms", "0555", "--file", fd, strf("%s/%s", folder, name));
    }
    return true;
}

static bool add_filter(json_t *args, struct error *err)
{
    int fd = memfd_create("filter", 0);

    PUSH(handed, fd);
    ADD(args, "--seccomp", strf("%d", fd));
    return filter_write(fd, err);
}

static json_t *own_etc(const json_t *plan)
{
    json_t *files = OBJECT(KV("passwd", strf("agent:x:%u:%u::/tmp:/bin/sh\n", getuid(), getgid())),
                           KV("group", strf("agent:x:%u:\n", getgid())));

    if (!json_bool(plan, "network"))
        PUT(files, "hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n");
    return files;
}

/* Before 0.7, as on Ubuntu 22.04, it cannot. Looking for the option saves starting it to ask. */
static bool bwrap_bounds_folders(void)
{
    struct error ignored;
    size_t len = 0;
    const char *file = text_or(program_find("bwrap", programs_host_path()), "");
    int fd = open(file, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    const char *bytes = file_read_fd(fd, file, 4 * MIB, &len, &ignored);
    (void)close(fd);
    return bytes && memmem(bytes, len, "--size", strlen("--size"));
}

/* Folders in memory. What they hold also counts towards the limit on memory. */
static void add_scratch(json_t *args)
{
    static const char *const folders[] = {"/tmp", "/dev/shm"};
    bool bounded = bwrap_bounds_folders();

    for (size_t i = 0; i < COUNT(folders); i++) {
        if (bounded)
            ADD(args, "--size", strf("%zu", (size_t)setting_int(SET_SANDBOX_MEMORY_MB) * MIB / 2));
        ADD(args, "--tmpfs", folders[i]);
    }
}

static const char *workspace_bind(const json_t *plan)
{
    return json_bool(plan, "read_only") ? "--ro-bind" : "--bind";
}

/* These return the program's environment. On failure: NULL. */
static json_t *build_sandbox(const json_t *plan, json_t *args, struct error *err)
{

    json_t *paths = json_array();

    /* A first process of bubblewrap's own would show the host's file of that program in /proc. */
    ADD(args, "--as-pid-1", "--unshare-user", "--unshare-ipc", "--unshare-uts",
        "--unshare-cgroup-try", "--hostname", "sandbox", "--dev", "/dev");
    add_scratch(args);
    for (const char *const *pattern = system_paths; *pattern; pattern++)
        add_matches(paths, *pattern);
    if (json_bool(plan, "network"))
        add_all(paths, network_paths);
    json_t *env = environment(plan, programs_sandbox_path(paths), "/tmp");
    EACH (path, json_get(plan, "visible"))
        PUSH(paths, path);
    show(args, paths);

    const char *folder = json_str(plan, "cluster") ? working_folder(plan, err) : "";
    if (!folder || !add_filter(args, err) || !add_files(args, own_etc(plan), "/etc", err) ||
        !add_files(args, json_get(plan, "files"), WARDEN_FILES, err))
        return NULL;
    if (*folder) {
        ADD(args, workspace_bind(plan), folder, WARDEN_WORKSPACE);
        lock(args, hide(args, engine_paths(), folder, WARDEN_WORKSPACE));
    }
    /* Root may write to the kernel's settings in /proc even with no capability. */
    ADD(args, "--proc", "/proc", "--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro",
        "/", "--chdir", *folder ? WARDEN_WORKSPACE : "/tmp");
    return env;
}

static json_t *build_on_host(const json_t *plan, json_t *args, struct error *err)
{
    const char *folder = working_folder(plan, err);
    const char *data = path_real(".");

    if (!folder)
        return NULL;
    ADD(args, "--unshare-user", "--dev-bind", "/", "/", "--proc", "/proc", "--chdir", folder);
    if (text_is(json_str(plan, "confinement"), WARDEN_HIDE)) {
        (void)hide(args, engine_paths(), "/", "");
        if (json_str(plan, "cluster") || (data && !text_blank(path_beneath(folder, data))))
            ADD(args, workspace_bind(plan), folder, folder);
    }
    return host_environment(plan);
}

/* Options go through a file, as they may hold secrets, and anyone can read a command line. */
static const char *options_file(const json_t *args, struct error *err)
{
    struct buf bytes = BUF(SIZE_MAX / 2);

    EACH (arg, args)
        buf_add(&bytes, text_or(json_string_value(arg), ""), json_string_length(arg) + 1);

    const char *fd = memory_file(bytes.data, bytes.len, err);
    buf_free(&bytes);
    return fd;
}

bool walls_build(const json_t *plan, int status_fd, struct launch *launch, struct error *err)
{
    json_t *args = json_array();
    const char *name = NULL;
    json_t *value = NULL;

    handed = json_array();
    *launch = (struct launch){
        .file = program_find("bwrap", programs_host_path()), .argv = json_array(), .fds = handed};
    if (!launch->file)
        return fail(err, ERR_UNAVAILABLE, "bubblewrap is not installed.");

    ADD(args, "--die-with-parent", "--new-session", "--unshare-pid", "--cap-drop", "ALL",
        "--json-status-fd", strf("%d", status_fd));
    if (!json_bool(plan, "network"))
        ADD(args, "--unshare-net");
    json_t *env =
        is_sandbox(plan) ? build_sandbox(plan, args, err) : build_on_host(plan, args, err);
    if (!env || !program_of(plan, env, err))
        return false;
    json_object_foreach (env, name, value)
        ADD(args, "--setenv", name, text_or(json_string_value(value), ""));

    const char *options = options_file(args, err);
    if (!options)
        return false;
    ADD(launch->argv, "bwrap", "--args", options, "--");

    /* Limits are set inside, where the kernel counts only the sandbox's processes. One more is for
     * the shell, which waits for orphans, and one lets the watch see the limit passed and say so.
     */
    if (is_sandbox(plan))
        ADD(launch->argv, "prlimit", "--core=0", strf("--nofile=%d", MOST_OPEN_FILES),
            strf("--nproc=%d", (int)setting_int(SET_SANDBOX_PROCESSES) + 2),
            strf("--fsize=%zu", (size_t)setting_int(SET_SANDBOX_FILE_MB) * MIB), "--", "/bin/sh",
            "-c", "\"$@\"; exit $?", "sandbox");
    EACH (word, json_get(plan, "argv"))
        PUSH(launch->argv, word);
    return true;
}

bool walls_none(const json_t *plan, struct launch *launch, struct error *err)
{
    json_t *env = host_environment(plan);
    const char *name = NULL;
    json_t *value = NULL;

    *launch = (struct launch){
        .file = program_of(plan, env, err), .argv = json_get(plan, "argv"), .env = json_array()};
    json_object_foreach (env, name, value)
        PUSH(launch->env, strf("%s=%s", name, text_or(json_string_value(value), "")));
    launch->folder = launch->file ? working_folder(plan, err) : NULL;
    return launch->folder != NULL;
}
