/* eval_reports.h - how an eval (evals.h) went. The handlers' evals.c describes the members. */
#ifndef TP_EVAL_REPORTS_H
#define TP_EVAL_REPORTS_H

#include "sql/db.h"

/* Its totals; NULL if there is no such eval. */
json_t *eval_summary(struct db *db, const char *id);

/* The same with its `attempts`, and the summary of the `previous` one to complete. */
json_t *eval_report(struct db *db, const char *id);

/* Their summaries, newest first. */
json_t *evals_of(struct db *db, const char *suite);

#endif
