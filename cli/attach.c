#include "cli/attach.h"

#include <string.h>
#include <sysexits.h>

#include "cli/files.h"
#include "lib/text.h"
#include "sql/store/clusters.h"

static json_t *get_cluster(const struct client *client, const char *id, struct error *err)
{
    return client_get(client, strf("/v1/clusters/%s", text_url_encode(id, "")), err);
}

/* The task's cluster. An unknown one is made as the task would make it: private if the agent's own
 * is. On failure: NULL. */
static const char *ready_cluster(const struct client *client, const char *agent_id,
                                 const json_t *task, struct error *err)
{
    const json_t *agent =
        client_get(client, strf("/v1/agents/%s", text_url_encode(agent_id, "")), err);
    const char *own = json_str(agent, "cluster_id");
    const char *id = text_or(json_str(task, "cluster_id"), text_or(own, DEFAULT_CLUSTER));

    if (!agent)
        return NULL;
    if (get_cluster(client, id, err))
        return id;
    if (err->kind != ERR_NOT_FOUND)
        return NULL;

    const json_t *home = own ? get_cluster(client, own, err) : json_object();
    const json_t *made =
        OBJECT(KV("id", id), KV("name", id), KV("private", json_bool(home, "private")));
    return home && client_post(client, "/v1/clusters", made, NULL, err) ? id : NULL;
}

enum occupant { NOBODY, SAME, OTHER, UNKNOWN };

static enum occupant occupant_of(const struct client *client, const char *address,
                                 const char *bytes, size_t len, struct error *err)
{
    SCOPE;
    size_t there_len = 0;
    const char *there = client_download(client, address, &there_len, err);

    if (!there)
        return err->kind == ERR_NOT_FOUND ? NOBODY : UNKNOWN;
    return there_len == len && memcmp(there, bytes, len) == 0 ? SAME : OTHER;
}

/* Its path in the workspace. On failure: NULL. */
static const char *place(const struct client *client, const char *cluster, const char *source,
                         const char *bytes, size_t len, struct error *err)
{
    const char *name = text_repair(basename(source), strlen(basename(source)));
    const char *dot = strrchr(name, '.');
    int stem = (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name));

    for (int number = 1;; number++) {
        const char *path = strf("attachments/%.*s%s%s", stem, name,
                                number > 1 ? strf("-%d", number) : "", name + stem);
        const char *address = files_address(cluster, path);
        enum occupant there = occupant_of(client, address, bytes, len, err);

        if (there == NOBODY)
            return client_upload(client, address, bytes, len, err) ? path : NULL;
        if (there != OTHER)
            return there == SAME ? path : NULL;
    }
}

int attach_files(const struct client *client, const char *agent_id, const json_t *names,
                 json_t *task)
{
    json_t *paths = json_array();
    const char *cluster = NULL;
    struct error err;

    EACH (name, names) {
        const char *source = json_string_value(name);
        size_t len = 0;
        const char *bytes = files_read(text_is(source, "-") ? "./-" : source, &len, &err);

        if (!bytes)
            return command_failed(&err, EX_NOINPUT);
        cluster = cluster ? cluster : ready_cluster(client, agent_id, task, &err);

        const char *path = cluster ? place(client, cluster, source, bytes, len, &err) : NULL;
        if (!path)
            return command_failed(&err, EXIT_REFUSED);
        PUSH(paths, path);
        PUT(task, "context_files", paths);
        PUT(task, "cluster_id", cluster);
    }
    return EX_OK;
}
