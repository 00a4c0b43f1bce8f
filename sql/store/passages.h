/* passages.h - memory: short texts, each in one scope, with their words indexed and perhaps a
 * vector.
 *
 * A passage is a note, or a piece of a document. Its `origin` is the cluster that its text came
 * from. While that is private, the passage is found only from there or by the operator, and is
 * never offered to a cloud embedder. A cluster that is deleted while private stays so.
 *
 * Vectors can be compared only within a `space`: a number from 1, which the caller raises whenever
 * the embedder changes.
 *
 * A passage reads as {id, scope_id, scope, owner, origin, private, document, file, place,
 * mission_id, untrusted, created_at, text}. */
#ifndef TP_PASSAGES_H
#define TP_PASSAGES_H

#include "sql/db.h"

#define SCOPE_GLOBAL "global"
#define SCOPE_CLUSTER "cluster"
#define SCOPE_AGENT "agent"
#define SCOPE_MISSION "mission"

#define MOST_PASSAGE_BYTES (16 * KIB)

struct memory_scope {
    const char *kind;
    const char *owner;  /* an id; NULL for the global scope */
    const char *origin; /* may be NULL */
};

/* The origin that it is stored with, or NULL. A cluster's scope is its own origin. What an agent is
 * given from no cluster counts as from the one that it usually works in; and, for as long as it is
 * in a private one that it joined later, from that. */
const char *memory_origin(struct db *db, const struct memory_scope *scope);

struct passage {
    struct memory_scope scope;
    const char *text;         /* of at most MOST_PASSAGE_BYTES */
    int64_t document;         /* the caller's own number for it, from 1; 0 for a note */
    const char *file, *place; /* such as "page 3" or "rows 2-40"; may be NULL */
    const char *mission;      /* may be NULL */
    bool untrusted;           /* strangers may have written it */
};

/* Returns its id. A text that its document, or for a note its scope, already has is not added
 * again: that passage keeps its id and its vector, and takes the new file and place. */
int64_t passage_put(struct db *db, const struct passage *passage);

/* NULL if there is none. */
json_t *passage_get(struct db *db, int64_t id);

void passage_delete(struct db *db, int64_t id);

/* The ids of a document's passages. Deleting each takes time, so do a few in a transaction. */
json_t *passages_of_document(struct db *db, int64_t document);

/* A scope's notes, from every origin, newest first. */
json_t *passages_noted(struct db *db, const char *kind, const char *owner, int64_t most);

/* Hides a scope's passages at once, and leaves them to passages_sweep. Deleting an agent or a
 * cluster does this too. */
void passages_retire(struct db *db, const char *kind, const char *owner);

/* Deletes a few retired passages. Returns whether there may be more. */
bool passages_sweep(struct db *db);

/* Passages of one scope and origin with no vector in this space, up to `most` and about `bytes`.
 * Empty if there are none. `passed_over`, which may be NULL, lists `scope_id`s to leave out. */
json_t *passages_to_embed(struct db *db, int64_t space, bool embedder_is_local,
                          const json_t *passed_over, int64_t most, size_t bytes);

/* Replaces a passage's vector. One that is NULL, or has no length, leaves the passage to keyword
 * search in this space. Does nothing if the passage has gone. */
void passage_set_vector(struct db *db, int64_t id, int64_t space, const float *vector,
                        size_t dimensions);

/* {passages, embedded, kept_private}. The last are those that this embedder may not be sent. */
json_t *passages_census(struct db *db, int64_t space, bool embedder_is_local);

/* How much of the global scope. Its shared notes are those of mesh_notes.h. */
enum global_reach { GLOBAL_ALL, GLOBAL_SHARED, GLOBAL_NONE };

/* Whose memory a search may read. */
struct memory_reach {
    bool everything;                       /* the operator's */
    const char *agent, *cluster, *mission; /* otherwise the global scope and these; may be NULL */
    const char *clusters; /* a limit on origins, in the form of sql/acting.h's reach; or NULL */
    const char *only_kind, *only_owner; /* narrow it further, unless NULL */
    enum global_reach global;
    const char *hidden_mission; /* whose passages are left out, in any scope; or NULL */
};

/* The ids of those scopes that hold a passage, ascending. With none, there is nothing to search. */
json_t *memory_scopes_in(struct db *db, const struct memory_reach *reach);

/* A reach, worked out. Each is a list of ids, ascending. */
struct memory_bounds {
    const json_t *scopes; /* that may be read whole */
    const json_t *also;   /* passages of other scopes that may be read */
    const json_t *except; /* passages that may not, wherever they are */
};

struct memory_bounds memory_bounds_of(struct db *db, const struct memory_reach *reach);

#endif
