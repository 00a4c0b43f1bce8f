/* read.h - reads a bundle (lib/bundle.h), in either format, as one kind of template. It looks at
 * nothing in the store.
 *
 *   {id, about, cluster, lead, agents: [agent], workflows: {name: text}, samples: {path: base64},
 *    knowledge: [{title, text}], servers: {name: config}, scripts: {name: definition},
 *    schedules: [job], first_task}
 *
 * An agent is a body for agent_edit, with its first slot in flat fields. Only members that are
 * known to be harmless are taken, here and in the rest. All ids are the template's own. */
#ifndef TP_TEMPLATES_READ_H
#define TP_TEMPLATES_READ_H

#include "fcgi/request.h"
#include "lib/json_bounds.h"

struct template_reading {
    struct request *req; /* gets the warnings, and the error */
    const json_t *files, *swarm;
    json_t *template;
    const json_t *before;    /* for an upgrade, the last `made` (see plan.h) */
    struct json_tally tally; /* of its JSON files, which are all held at once */
};

/* One of its JSON files. On failure: NULL. */
json_t *template_json(struct template_reading *reading, const char *path);

/* `path` names it if nothing else does. On failure: NULL, and req->err names the file at fault. */
json_t *template_read(struct request *req, const json_t *files, const char *path,
                      const json_t *before);

/* Adds `agents` and `lead`. */
MUST_USE bool template_read_agents(struct template_reading *reading);

/* Adds `servers` and `scripts`. */
MUST_USE bool template_read_tools(struct template_reading *reading);

/* Puts `where` before the error's sentence. Returns false. */
bool template_blame(struct request *req, const char *where);

/* The clean form of a path that swarm.json gives. On failure, if it leads out: NULL. */
const char *template_path(struct request *req, const char *given);

/* The name, without its ending, of a file that lies in `folder` itself; otherwise NULL. */
const char *template_stem(const char *path, const char *folder, const char *ending);

/* A workflow's name without its folder or ending. */
const char *template_workflow_name(const char *given);

/* Text, which may be NULL, made fit to be an id (FIELD_ID) of at most `most` bytes. Letters lose
 * their accents. But if `installed` has the id with gaps for those letters as a key, that stays,
 * so that an upgrade replaces nothing for the sake of its spelling. */
const char *template_slug(const char *text, size_t most, const char *otherwise,
                          const json_t *installed);

#endif
