#include "keeper/recall.h"

#include <string.h>

#include "keeper/hits.h"
#include "keeper/keeper.h"
#include "lib/records.h"
#include "lib/text.h"
#include "sql/store/exposure.h"
#include "sql/store/journal.h"
#include "sql/store/leases.h"
#include "sql/store/lookups.h"
#include "sql/store/mesh_nodes.h"
#include "sql/store/mesh_notes.h"
#include "sql/store/mesh_reports.h"
#include "sql/store/plan_views.h"
#include "sql/store/plans.h"
#include "sql/store/remembering.h"
#include "sql/store/scratch.h"

#define MOST_QUERY_BYTES (4 * KIB)
#define RECALLED_HITS 4
#define RECALLED_BYTES (6 * KIB)
#define MOST_NOTE_BYTES (32 * KIB)
#define USUAL_HITS 6
#define MOST_RESULT_BYTES (32 * KIB)
#define MOST_SEARCHES 16 /* of one run, at once */

/* Only the steps of a procedure hear of each other. */
static bool works_alone(struct db *db, const struct run *run)
{
    return run->step && !text_is(json_str(plan_setting(db, run), "kind"), PLAN_PROCEDURE);
}

/* Another node reads its task's answer, so the task reads only what that node may have. */
static enum global_reach global_reach_of(struct db *db, const struct run *run)
{
    const char *sender = run->reach ? mission_sender(db, run->mission) : NULL;

    if (!sender)
        return GLOBAL_ALL;
    return notes_may_pass(mesh_get(db), node_paired(db, sender)) ? GLOBAL_SHARED : GLOBAL_NONE;
}

/* A step is not told what its mission's other steps have remembered, in any scope. */
struct memory_reach recall_reach(struct db *db, const struct run *run, bool for_tool)
{
    bool alone = works_alone(db, run);

    return (struct memory_reach){.agent = run->payer_id,
                                 .global = global_reach_of(db, run),
                                 .clusters = run->reach,
                                 .cluster = scratch_origin(db, run->cluster_id),
                                 .mission = for_tool && !alone ? run->mission_id : NULL,
                                 .hidden_mission = alone ? run->mission_id : NULL};
}

bool recall_is_done(struct db *db, const struct run *run, const json_t **recalled)
{
    struct memory_reach reach = recall_reach(db, run, false);

    *recalled = NULL;
    if (json_array_size(memory_scopes_in(db, &reach)) == 0)
        return true;

    const json_t *lookup = lookup_of_recall(db, run->id);
    const json_t *details = lookup ? NULL : run_details(db, run->id);
    if (json_get(lookup, "outcome") || json_get(json_get(details, "enclosed"), "only_call") ||
        (details && text_blank(json_str(details, "task")))) {
        *recalled = json_get(json_get(lookup, "outcome"), "told");
        return true;
    }
    if (details)
        (void)lookup_add(db, run->id, NULL,
                         OBJECT(KV("query", text_clip(json_str(details, "task"), MOST_QUERY_BYTES)),
                                KV("most", RECALLED_HITS)));
    lookup_hold_run(db, run->id);
    turn_soon();
    return false;
}

static json_t *result_of(const struct run *run, const json_t *lookup, const json_t *outcome,
                         const json_t *hits)
{
    const json_t *asked = json_get(lookup, "asked");
    const json_t *told =
        hits_told(hits, run->cluster_id, (size_t)json_int(asked, "most"), MOST_RESULT_BYTES);
    const char *error = json_str(outcome, "error");
    const char *text = text_or(error, text_or(json_str(told, "text"), "Nothing was found."));
    json_t *result = json_merge(
        record_tool_result(json_int(lookup, "call"), json_str(asked, "tool"), NULL, error != NULL),
        told);

    PUT(result, "text",
        json_get(outcome, "note") ? strf("%s\n\n%s", text, json_str(outcome, "note")) : text);
    return result;
}

/* A run that could not be reminded is told so, lest it take memory to be empty. */
static json_t *reminder_of(const struct run *run, const json_t *lookup, const json_t *outcome,
                           const json_t *hits)
{
    if (json_get(outcome, "error"))
        return OBJECT(
            KV("text", strf("[Nothing could be recalled. %s]", json_str(outcome, "error"))),
            KV("hits", json_array()));
    hits = hits_relevant(hits, json_str(json_get(lookup, "asked"), "query"),
                         json_int(json_get(lookup, "means"), "baseline"));
    return hits_told(hits, run->cluster_id, RECALLED_HITS, RECALLED_BYTES);
}

void recall_answer(struct db *db, const struct run *run, const json_t *lookup,
                   const json_t *outcome)
{
    const json_t *hits = json_get(outcome, "hits");

    if (json_get(lookup, "call")) {
        mail_send(db, run->id, result_of(run, lookup, outcome, hits));
        lookup_delete(db, json_int(lookup, "id"));
    } else {
        lookup_finish(db, json_int(lookup, "id"),
                      OBJECT(KV("told", reminder_of(run, lookup, outcome, hits))), 0);
    }
    lease_wake(db, run->id);
}

bool recall_search(struct db *db, const struct run *run, const struct tool *tool, int64_t call,
                   const json_t *arguments, struct error *err)
{
    const char *kind = tool_id(tool) == TOOL_SEARCH_GLOBAL_VAULT        ? SCOPE_GLOBAL
                       : tool_id(tool) == TOOL_SEARCH_MISSION_KNOWLEDGE ? SCOPE_MISSION
                                                                        : NULL;
    int64_t most = json_int(arguments, "limit");

    if (lookups_of_run(db, run->id) >= MOST_SEARCHES)
        return fail(err, ERR_TOO_LARGE,
                    "One turn may search memory %d times. Ask again in your next.", MOST_SEARCHES);
    (void)lookup_add(db, run->id, JSON(call),
                     OBJECT(KV("query", text_clip(json_str(arguments, "query"), MOST_QUERY_BYTES)),
                            KV("most", most ? most : USUAL_HITS), KV("tool", tool->name),
                            KV("only_kind", kind)));
    return true;
}

static const char *keep(struct db *db, const struct run *run, const char *kind, const char *text,
                        struct error *err)
{
    if (strlen(text) > MOST_NOTE_BYTES) {
        fail(err, ERR_TOO_LARGE,
             "A note may be %zu bytes long. Save the rest in a file, and name that.",
             MOST_NOTE_BYTES);
        return NULL;
    }

    if (run->reach && text_is(kind, SCOPE_GLOBAL)) {
        fail(err, ERR_FORBIDDEN,
             "This mission is limited to some clusters, so it cannot add to the global memory.");
        return NULL;
    }

    const char *owner = text_is(kind, SCOPE_AGENT)     ? run->payer_id
                        : text_is(kind, SCOPE_CLUSTER) ? run->cluster_id
                                                       : NULL;
    struct passage note = {{kind, owner, run->cluster_id},
                           text_trim(text),
                           .mission = run->mission_id,
                           .untrusted = mission_is_exposed(db, run->mission)};

    if (scratch_is(db, run->cluster_id))
        note.scope = (struct memory_scope){SCOPE_MISSION, run->mission_id,
                                           scratch_origin(db, run->cluster_id)};
    (void)remember(db, &note);
    return strf("Kept in %s memory%s.", kind,
                note.untrusted ? ", marked as untrusted: this mission read what strangers wrote"
                               : "");
}

const char *remember_note(struct db *db, const struct run *run, const json_t *arguments,
                          struct error *err)
{
    return keep(db, run, text_or(json_str(arguments, "scope"), SCOPE_AGENT),
                json_str(arguments, "text"), err);
}

const char *archive_to_global_vault(struct db *db, const struct run *run, const json_t *arguments,
                                    struct error *err)
{
    return keep(db, run, SCOPE_GLOBAL,
                strf("%s\n\n%s", text_or(json_str(arguments, "summary"), ""),
                     json_str(arguments, "content")),
                err);
}
