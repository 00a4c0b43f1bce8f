/* parts.h - the kinds of named thing that a template brings besides its agents, each as a row.
 *
 * A part's `mark` is a hash of what is there now. It tells what a template left from what a person
 * has since changed, which is never replaced or removed. */
#ifndef TP_TEMPLATES_PARTS_H
#define TP_TEMPLATES_PARTS_H

#include "fcgi/request.h"

enum part_id { PART_WORKFLOW, PART_SAMPLE, PART_SCRIPT, PART_SERVER, PART_COUNT };

struct part_kind {
    const char *member; /* of a template (see read.h) */
    const char *word;   /* for a person */
    size_t most_name;   /* 0 if it cannot be renamed */
    bool on_disk;       /* its mark is that of its content, and it is outside any transaction */

    /* NULL if there is none. */
    const char *(*mark)(struct db *db, const char *cluster, const char *id);

    /* Whether an agent, as the store gives it, lists it. NULL if none can. */
    bool (*is_used_by)(const json_t *agent, const char *id);

    /* Creates or replaces it; or with no content, removes it. */
    bool (*put)(struct db *db, const char *cluster, const char *id, const json_t *content,
                struct error *err);
};

extern const struct part_kind part_kinds[PART_COUNT];

const char *part_mark_of(const json_t *content);

/* A server as mcp_server_put takes it. On failure: NULL. */
json_t *part_server(struct db *db, const char *id, const json_t *content, struct error *err);

#endif
