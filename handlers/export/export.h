/* export.h - a cluster as the files of a template, in the format of docs/templates.md.
 *
 * Members are copied by name, never wholesale, so one that is added to the store later stays behind
 * until it is listed here. Every file but a sample passes scrub.h. All is in the request's scope.
 */
#ifndef TP_EXPORT_H
#define TP_EXPORT_H

#include "sql/db.h"

struct exporting {
    struct db *db;
    const json_t *cluster;
    const json_t *options;      /* the request's body */
    json_t *files;              /* {path: {size, text or base64}} */
    json_t *left_out;           /* sentences */
    json_t *skills, *workflows; /* the names that the team uses, each as its own key */
    size_t bytes;
};

/* team.c. Adds everything but the samples. It reads the store, and needs a transaction for that. */
MUST_USE bool export_team(struct exporting *out, struct error *err);

/* tools.c. Adds the scripts and MCP servers behind out->skills, and the servers in `also`. */
void export_tools(struct exporting *out, const json_t *also);

/* files.c. These scrub what they add, and say so if they found anything. */
void export_text(struct exporting *out, const char *path, const char *text);
void export_json(struct exporting *out, const char *path, const json_t *value);
void export_leave_out(struct exporting *out, const char *format, ...) PRINTF(2, 3);

/* As export_json, for what has been scrubbed already. */
void export_clean_json(struct exporting *out, const char *path, const json_t *value);

/* Adds the workspace's files that the options name. Fails if the whole is then too large. */
MUST_USE bool export_samples(struct exporting *out, struct error *err);

/* The files as a tar archive of one folder. The caller closes it. On failure: -1. */
MUST_USE int export_archive(const struct exporting *out, const char *folder, int64_t *size,
                            struct error *err);

#endif
