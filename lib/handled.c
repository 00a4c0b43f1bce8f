#include "lib/handled.h"

#include <unistd.h>

#include "lib/secret.h"
#include "lib/sha.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define MOST_HASHED_BYTES (1024 * MIB)

static const char *plainest(const char *path)
{
    struct error ignored;

    return text_or(workspace_clean_path(path, &ignored), path);
}

json_t *handled_bytes(const char *path, const char *action, const void *bytes, size_t len)
{
    json_t *file = OBJECT(KV("path", plainest(path)), KV("action", action));

    return bytes ? json_merge(file, OBJECT(KV("sha256", secret_hash(bytes, len)), KV("bytes", len)))
                 : file;
}

json_t *handled_fd(const char *path, const char *action, int fd)
{
    json_t *file = handled_bytes(path, action, NULL, 0);
    unsigned char hash[SHA256_BYTES];
    size_t len = 0;

    if (fd >= 0 && sha256_of_file(hash, fd, MOST_HASHED_BYTES, &len))
        json_merge(file, OBJECT(KV("sha256", sha256_text(hash)), KV("bytes", len)));
    return file;
}

json_t *handled_now(const char *cluster, const char *path, const char *action)
{
    struct error ignored;
    int fd = workspace_open(cluster, path, &ignored);
    json_t *file = handled_fd(path, action, fd);

    if (fd >= 0)
        (void)close(fd);
    return file;
}

json_t *handled_only(const json_t *file)
{
    json_t *files = json_array();

    PUSH(files, file);
    return files;
}
