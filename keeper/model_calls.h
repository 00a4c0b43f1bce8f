/* model_calls.h - decides a run's wish to call a model.
 *
 * The intent is
 *
 *   {turn, attempt,
 *    slot, given_up[], errors,               which model; see choice.h
 *    debugging?, home?,                      if `slot` is the debugger: the builder's
 *    input_bound, images,                    the most tokens that any model can count, images apart
 *    known: {slot, input_bound, images},     the same for the slot that last counted this prompt,
 *                                            with only the images added since
 *    estimate, fitted?,                      the likely tokens; the room that it was made to fit
 *    otherwise?}                             a check_result to store, if no model or no budget is
 *                                            left, in place of ending the run
 *
 * The call is stored once it has a model, fits that model, has its place under the rate limits and
 * is held against every budget. */
#ifndef TP_MODEL_CALLS_H
#define TP_MODEL_CALLS_H

#include "sql/store/runs.h"

/* As intent_decide. */
MUST_USE bool model_call_decide(struct db *db, const struct run *run, const json_t *intent,
                                const json_t **route);

#endif
