#include "keeper/choice.h"

#include <inttypes.h>

#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/audit.h"
#include "sql/store/budgets.h"
#include "sql/store/rates.h"
#include "sql/store/routes.h"
#include "sql/store/slots.h"

struct search {
    struct db *db;
    const struct run *run;
    const json_t *intent;
    json_t *failed;  /* the destinations given up this turn */
    json_t *reasons; /* why each model is of no use */
    json_t *notices;
};

static const char *name_of(const json_t *slot)
{
    int64_t number = json_int(slot, "number");

    return number <= AGENT_SLOTS ? strf("slot %" PRId64, number)
                                 : strf("fallback %" PRId64, number - AGENT_SLOTS);
}

static bool is_given_up(const json_t *intent, const json_t *slot)
{
    EACH (number, json_get(intent, "given_up"))
        if (json_equal(number, json_get(slot, "number")))
            return true;
    return false;
}

static const char *destination(const json_t *route)
{
    return strf("%s\n%s\n%s", json_str(route, "base_url"), json_str(route, "model"),
                text_or(json_str(route, "key"), ""));
}

/* The one asked for, the run's own, the agent's next ones round to that again, the fallbacks. */
static json_t *in_order(const json_t *slots, const json_t *intent)
{
    int64_t wanted = json_int(intent, "slot");
    int64_t home = json_get(intent, "home") ? json_int(intent, "home") : wanted;
    json_t *ordered = json_array();

    for (int group = 0; group < 5; group++) {
        EACH (slot, slots) {
            int64_t number = json_int(slot, "number");
            int its = number == wanted       ? 0
                      : number == home       ? 1
                      : number > AGENT_SLOTS ? 4
                      : number > home        ? 2
                                             : 3;
            if (its == group)
                PUSH(ordered, slot);
        }
    }
    return ordered;
}

static bool notice(struct search *search, const char *text)
{
    bool is_news = run_add_notice(search->db, search->run->id, text);

    if (is_news)
        PUSH(search->notices, text);
    return is_news;
}

static const json_t *resolve(const struct search *search, const json_t *slot, struct error *err)
{
    const json_t *route = route_resolve_in(search->db, search->run->cluster_id, slot, err);
    const char *capped =
        route && !json_get(route, "price") ? budget_dollar_cap(search->db, search->run) : NULL;

    if (!capped)
        return route;
    fail(err, ERR_INVALID,
         "%s has a dollar budget, but the price of %s at %s is not known, so the budget could not "
         "be kept. Set input_usd_per_mtok and output_usd_per_mtok with PUT /v1/infra/models/{id}, "
         "or add the model to prices.json in the data folder.",
         capped, json_str(route, "model"), json_str(route, "provider"));
    return NULL;
}

static void pass_over(struct search *search, const json_t *slot, const struct error *why,
                      bool alone)
{
    const struct run *run = search->run;
    bool degraded = text_starts(why->detail, DEGRADED_MARK);
    bool is_news =
        alone || degraded || notice(search, strf("Passed over %s: %s", name_of(slot), why->detail));

    if (is_news && why->kind == ERR_FORBIDDEN)
        audit_add(search->db, AUDIT_BLOCKED, run->agent_id, why->field,
                  OBJECT(KV("mission_id", run->mission_id), KV("error", why->detail)));
    if (!json_holds(search->reasons, why->detail))
        PUSH(search->reasons, why->detail);
}

static struct call_size size_at(const json_t *intent, const json_t *slot, const json_t *route)
{
    const json_t *known = json_get(intent, "known");
    const json_t *prompt =
        json_equal(json_get(known, "slot"), json_get(slot, "number")) ? known : intent;
    int64_t images = json_is_false(json_get(route, "vision")) ? 0 : json_int(prompt, "images");
    int64_t own =
        json_int(json_get(slot, "max_tokens") ? slot : json_get(route, "defaults"), "max_tokens");
    int64_t wanted = own > 0 ? own : setting_int(SET_MAX_OUTPUT_TOKENS);
    int64_t possible = json_int(route, "max_output");

    return (struct call_size){json_get(route, "price"),
                              json_int(prompt, "input_bound") +
                                  images * json_int(route, "image_tokens"),
                              possible > 0 ? min64(wanted, possible) : wanted,
                              !json_bool(route, "local"), json_int(route, "extra_output")};
}

/* 0 if the route suits the call; more, the worse it does. */
static int drawback(struct search *search, const json_t *route, struct call_size size)
{
    const json_t *vision = json_get(route, "vision");
    const char *spent =
        rates_spent_for_today(search->db, search->run->id, json_get(route, "gates"),
                              size.input_bound + size.wanted_output + size.extra_output);
    int sight = !json_int(search->intent, "images") || json_is_true(vision) ? 0 : vision ? 2 : 1;

    if (spent)
        (void)notice(search, strf("The day's allowance is used up: %s.", spent));
    return sight + (spent ? 3 : 0);
}

static void explain(struct search *search, const struct choice *choice)
{
    const json_t *route = choice->route;
    const char *model = json_str(route, "model");
    bool moved = json_int(choice->slot, "number") != json_int(search->intent, "slot") &&
                 json_int(choice->slot, "number") != json_int(search->intent, "home");
    bool has_images = json_int(search->intent, "images") > 0;

    if (json_get(route, "notice"))
        (void)notice(search, json_str(route, "notice"));
    if (moved)
        (void)notice(search, strf("Moved to %s, %s at %s%s.", name_of(choice->slot), model,
                                  json_str(route, "provider"),
                                  json_array_size(search->failed) > 0        ? ", after a failure"
                                  : has_images && json_bool(route, "vision") ? ", which sees images"
                                                                             : ""));
    if (has_images && json_is_false(json_get(route, "vision")))
        (void)notice(search,
                     strf("Images were left out, since %s cannot see them. Give the agent a "
                          "slot with a vision model.",
                          model));
}

bool choice_make(struct db *db, const struct run *run, const json_t *intent, struct choice *choice,
                 const char **why)
{
    struct search search = {db, run, intent, json_array(), json_array(), json_array()};
    json_t *slots = in_order(slots_of_run(db, run->id), intent);
    int least = INT32_MAX;
    struct error err;

    *choice = (struct choice){.notices = search.notices};
    if (json_get(intent, "errors"))
        PUSH(search.reasons, json_get(intent, "errors"));
    EACH (slot, slots) {
        const json_t *route = is_given_up(intent, slot) ? resolve(&search, slot, &err) : NULL;
        if (route)
            PUSH(search.failed, destination(route));
    }
    EACH (slot, slots) {
        if (least == 0 || is_given_up(intent, slot))
            continue;

        const json_t *route = resolve(&search, slot, &err);
        if (!route)
            pass_over(&search, slot, &err, json_array_size(slots) == 1);
        /* A fallback brings no settings of its own, so it would fail as the same model just did. */
        bool is_fallback = json_int(slot, "number") > AGENT_SLOTS;
        if (!route || (is_fallback && json_holds(search.failed, destination(route))))
            continue;

        struct call_size size = size_at(intent, slot, route);
        int its = drawback(&search, route, size);
        if (its < least) {
            least = its;
            choice->slot = slot;
            choice->size = size;
            choice->route = route;
        }
    }
    if (choice->route)
        explain(&search, choice);
    else
        *why = json_join(search.reasons, "\n");
    return choice->route != NULL;
}
