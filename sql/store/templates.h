/* templates.h - the templates that are installed, and those whose install waits for a person.
 *
 * An installed one reads as {id, preview, made, installed_at}. Its id is its cluster's, and `made`
 * lists what it brought (see the handlers' templates/plan.h). */
#ifndef TP_STORE_TEMPLATES_H
#define TP_STORE_TEMPLATES_H

#include "sql/db.h"

json_t *templates_list(struct db *db);

/* NULL if there is none. */
json_t *template_get(struct db *db, const char *id);

void template_save(struct db *db, const char *id, const json_t *preview, const json_t *made);
void template_delete(struct db *db, const char *id);

/* Keeps an order, files and all, until its approval is no longer pending. */
void template_hold(struct db *db, const char *approval, const json_t *order);

/* NULL if there is none. */
json_t *template_held(struct db *db, const char *approval);

/* [{id, preview}]: the pending approvals of orders. */
json_t *templates_waiting(struct db *db);

#endif
