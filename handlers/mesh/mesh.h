/* mesh.h - the mesh's routes (see lib/mesh.h), and what they have in common. */
#ifndef TP_HANDLERS_MESH_H
#define TP_HANDLERS_MESH_H

#include "fcgi/request.h"
#include "lib/mesh.h"

#define MESH_PATH "/v1/mesh"
#define NODES_PATH "/v1/infra/nodes"

extern const struct route mesh_routes[], pairing_routes[], node_routes[], remote_routes[],
    knowledge_routes[], inbox_routes[];

/* This node, if the mesh is on. On failure: NULL, as for the next two. */
const struct mesh_self *mesh_on(struct request *req);

/* The paired node with this id. */
json_t *mesh_paired(struct request *req, const char *id);

/* The body's terms, on top of `before`, which may be NULL. See the store's mesh_nodes.h. */
json_t *mesh_terms(struct request *req, const json_t *before);

/* Puts the body's "address", if it has one, in the form in which it is stored. */
MUST_USE bool mesh_check_address(struct request *req);

/* What this node says of itself: {id, name, version}. */
json_t *mesh_card(struct db *db, const struct mesh_self *self);

/* Has a paired node do one of the deeds, and makes its answer the reply. */
MUST_USE bool mesh_ask(struct request *req, const char *node, const char *deed,
                       const json_t *arguments);

/* What another node may ask, by `name`. Each runs through router_perform, with the asker's `id` and
 * `key` among the request's params, and its arguments as the body. */
extern const struct route mesh_deeds[];

/* clang-format off */
#define TERMS_FIELDS                                                                               \
    {"allow", FIELD_LINES, "What it may do here: any of status, knowledge, tasks and pulls."},     \
    {"cluster_id", FIELD_ID, "Where its tasks run. It may give them to this cluster's members.",   \
     .nullable = true},                                                                            \
    {"budget_usd", FIELD_USD, "The most that each of its tasks may spend.", .nullable = true}

#define ADDRESS_DOC "A URL, HOST:PORT, or a host, whose port is then 8000."
/* clang-format on */

#endif
