#include "keeper/dispatch.h"

#include <utlist.h>

#include "keeper/append.h"
#include "keeper/brief.h"
#include "keeper/recall.h"
#include "keeper/workers.h"
#include "sql/store/journal.h"
#include "sql/store/leases.h"
#include "sql/store/meta.h"

/* More are left for the next turn, so that answers are never held up for long. */
#define MOST_GRANTS 256

struct seat {
    const char *worker;
    int64_t runs, room;
    struct seat *next;
};

static struct seat *find_seats(struct keeper *keeper)
{
    struct seat *seats = NULL;
    const struct worker *worker;

    LL_FOREACH (keeper->workers, worker) {
        json_t *load = worker_is_available(worker) ? leases_load(keeper->db, worker->id) : NULL;
        if (!load || json_bool(load, "isolated"))
            continue;
        struct seat *seat = scope_alloc(sizeof *seat);
        seat->worker = worker->id;
        seat->runs = json_int(load, "runs");
        seat->room = worker->slots - seat->runs;
        LL_APPEND(seats, seat);
    }
    return seats;
}

static struct seat *roomiest(struct seat *seats)
{
    struct seat *best = NULL;
    struct seat *seat;

    LL_FOREACH (seats, seat)
        if (seat->room > 0 && (!best || seat->room > best->room))
            best = seat;
    return best;
}

/* False if the run must first wait for its recall. */
static bool grant(struct keeper *keeper, int64_t id, const char *worker, int64_t fence)
{
    const json_t *recalled = NULL;
    struct run run;
    SCOPE;

    if (!run_load(keeper->db, id, &run) ||
        (journal_length(keeper->db, id) == 0 && !recall_is_done(keeper->db, &run, &recalled)))
        return false;
    lease_grant(keeper->db, id, worker, fence);
    run.fence = fence;

    json_t *message = append_page(keeper, &run, "grant", 0, NULL);
    PUT(message, "mission", run.mission_id);
    PUT(message, "agent", run.agent_id);
    PUT(message, "cluster", run.cluster_id);
    if (json_int(message, "total") == 0)
        PUT(message, "brief", brief_for(keeper->db, &run));
    if (recalled)
        PUT(json_get(message, "brief"), "recalled", recalled);
    turn_tell(keeper, worker, message);
    return true;
}

void dispatch(struct keeper *keeper)
{
    if (json_array_size(leases_queued(keeper->db, 1)) == 0)
        return;

    struct seat *seats = find_seats(keeper);
    int64_t first_fence = meta_int(keeper->db, META_FENCE);
    int64_t fence = first_fence;
    bool clearing = false;

    EACH (queued, roomiest(seats) ? leases_queued(keeper->db, MOST_GRANTS) : NULL) {
        bool suspect = json_int(queued, "strikes") >= STRIKES_TO_ISOLATE;
        struct seat *seat = roomiest(seats);
        if (!seat)
            break;

        if (!suspect || seat->runs == 0) {
            if (!grant(keeper, json_int(queued, "run"), seat->worker, fence + 1))
                continue;
            fence++;
            seat->runs++;
            seat->room = suspect ? 0 : seat->room - 1;
        } else if (!clearing) {
            /* Given nothing more, this worker stays the roomiest until it is empty. */
            seat->room = 0;
            clearing = true;
        }
    }
    if (fence > first_fence)
        meta_set_int(keeper->db, META_FENCE, fence);
    if (fence - first_fence >= MOST_GRANTS / 2)
        turn_soon();
}
