/* mesh.h - the keeper's part in the mesh (see lib/mesh.h): it seals what goes to other nodes, opens
 * their answers, and queues syncs and scans when they are due.
 *
 * While the mesh is off, this costs one statement for each heartbeat or handler's change. */
#ifndef TP_KEEPER_MESH_H
#define TP_KEEPER_MESH_H

#include "keeper/errands.h"
#include "lib/errands.h"
#include "lib/fields.h"

/* During a turn: a "nudge" or an "echo" has the next step look; and that step. */
void mesh_heed(struct keeper *keeper, const json_t *message);
void mesh_step(struct keeper *keeper);

/* After it: tells the dashboards if a node or a note has changed. */
void mesh_follow_up(struct keeper *keeper, bool committed);

void mesh_stop(void);

/* The input of a call or a sync has the `node`; see mesh_calls.c and mesh_sync.c. */
extern const struct errand_rules mesh_call_rules, mesh_sync_rules, mesh_scan_rules;

/* The rest is for those kinds. */

void mesh_note_news(void);

/* The route to an address. Puts in the errand's input what the worker is to send there: the sealed
 * request, or with no key a plain greeting. `memo` comes back in the outcome. Or gives a failure.
 */
json_t *mesh_post(struct db *db, json_t *errand, const char *address, const char *key,
                  const char *deed, const json_t *arguments, const json_t *memo);

/* {reply}, with only `fields`, from a worker's outcome; or a failure, which has `refused` if the
 * other node does not know this one. */
json_t *mesh_answer(const json_t *errand, const json_t *outcome, const char *key,
                    const struct field *fields);

#endif
