/* people.h - what the routes for people, their sessions and API tokens have in common. */
#ifndef TP_HANDLERS_PEOPLE_H
#define TP_HANDLERS_PEOPLE_H

#include "fcgi/request.h"
#include "sql/store/credentials.h"

extern const struct route people_routes[], password_routes[], token_routes[];

/* A name as it is stored: trimmed, and in lower case. */
const char *people_name(const char *given);

/* Checks the "role" and "clusters" of a person or a token, and takes repeats out of the latter. */
MUST_USE bool people_check_rights(struct request *req, json_t *holder);

/* For a route that hashes a password outside any transaction: runs `store` in one, as a request of
 * its own that audits itself. `store` finds the hash as the body's "hash". */
MUST_USE bool people_store(struct request *req, const char *hash,
                           bool (*store)(struct request *req));

/* clang-format off */
#define ROLE_FIELD(needed)                                                                         \
    {"role", FIELD_LINE, "Each may do all that the later ones may.", .choices = role_names,        \
     .required = (needed)}
#define CLUSTERS_FIELD                                                                             \
    {"clusters", FIELD_LINES, "The ids that it is limited to. Null for all.", .most_items = 100,   \
     .nullable = true}
/* clang-format on */

#endif
