/* fork_cut.h - which parts of an ended mission a fork inherits. It only reads.
 *
 * A fork is made before one turn of one run. What could have depended on that turn is left out, and
 * all else is inherited:
 *
 *     lead   turn 1   turn 2: delegates to a and b  .. waits ..  | turn 3      goes on
 *       a      turn 1   turn 2 | turn 3   turn 4                               goes on: the fork
 *       b      turn 1   turn 2   turn 3   answer                               inherited whole
 *
 *   1. That run, and each above it, `goes on`. One above keeps the turn in which it delegated,
 *      without the result of that call.
 *   2. The other children in such a turn keep all their work, however late it was done. Doing it
 *      again would repeat its side effects.
 *   3. But one of those that was cancelled or ran out of budget goes on from where it stopped, if
 *      its agent can work. So do such children of a turn whose results no model has answered.
 *   4. In a plan, the steps that depend on one that goes on are pending again. */
#ifndef TP_FORK_CUT_H
#define TP_FORK_CUT_H

#include "sql/db.h"

/* All of it is in scope. Ids are the earlier mission's, and its objects are keyed by fork_key. */
struct fork_cut {
    int64_t mission, run, turn;

    /* Each is {id, parent, parent_call, agent_id, outcome}. One that goes on adds:
     *   turn        its next
     *   end         its records from this position on are left out,
     *   left_out    and so are those at these positions
     *   open_from   where the turn begins whose delegations go on; absent if none do
     *   owed        its children that have ended, and have to report again
     *   heard       its children whose findings it has been told */
    json_t *runs;

    /* Each is {id}. One that goes on adds `steps`, each {status, run, tries}. */
    json_t *plans;
};

const char *fork_key(int64_t id);

/* The turns before which an ended run can be forked: those that it took, and the next if it was
 * stopped short of an answer. `last` is below `first` if it asks no model, or never started. */
struct fork_turns {
    int64_t first, last;
};
struct fork_turns fork_turns_of(struct db *db, int64_t run);

/* The mission must have ended, and the turn be one of those. Fails if an agent that
 * would have to go on is paused or gone. */
MUST_USE bool fork_cut_find(struct db *db, int64_t mission, int64_t run, int64_t turn,
                            struct fork_cut *cut, struct error *err);

bool fork_cut_keeps(const struct fork_cut *cut, int64_t run, int64_t seq);

/* What it inherits, as {runs, records, bytes, turns, cost}, and how many runs go on: {going_on}. */
json_t *fork_cut_totals(struct db *db, const struct fork_cut *cut);

/* The paths of the files that the records left out changed. */
json_t *fork_cut_later_files(struct db *db, const struct fork_cut *cut);

#endif
