#include "keeper/figures.h"

#include <inttypes.h>

#include "lib/buf.h"
#include "lib/money.h"
#include "lib/text.h"
#include "sql/store/accounts.h"
#include "sql/store/agents.h"
#include "sql/store/approvals.h"
#include "sql/store/clusters.h"
#include "sql/store/missions.h"
#include "sql/store/privacy.h"

#define MOST_LISTED 100
#define MOST_FIGURES_BYTES (64 * KIB)

static micro_usd amount(const json_t *account, const char *name)
{
    return money_from_usd(json_number_value(json_get(account, name)));
}

static const json_t *account_of(const json_t *accounts, const json_t *owner)
{
    EACH (account, accounts)
        if (text_is(json_str(account, "entity_id"), json_str(owner, "id")))
            return account;
    return NULL;
}

/* A cap binds what was spent in the current period, and not all that ever was. */
static const char *spending(const json_t *account)
{
    micro_usd spent = amount(account, "used_usd");
    micro_usd cap = amount(account, "budget_usd");
    const char *period = json_str(account, "reset_period");
    const char *since = text_is(period, "daily")     ? " today"
                        : text_is(period, "monthly") ? " this month"
                                                     : "";

    if (!json_get(account, "budget_usd"))
        return strf("spent %s%s, no cap", money_text(spent), since);
    return strf("spent %s of %s%s, %s left", money_text(spent), money_text(cap), since,
                money_text(max64(cap - spent, 0)));
}

static void add_agents(struct db *db, struct buf *text)
{
    const json_t *agents = agents_list(db, 0, agents_count(db));
    const json_t *accounts = accounts_of_agents(db);
    micro_usd total = 0;

    EACH (agent, agents)
        total += amount(agent, "cost_usd");
    buf_printf(text, "\nThe %zu agents have spent %s in all:", json_array_size(agents),
               money_text(total));
    EACH (agent, agents)
        if (agent_index < MOST_LISTED)
            buf_printf(text, "\n- %s (id %s), %s: %s; %" PRId64 " tokens", json_str(agent, "name"),
                       json_str(agent, "id"), json_str(agent, "status"),
                       spending(account_of(accounts, agent)),
                       json_int(agent, "input_tokens") + json_int(agent, "output_tokens"));
}

const char *figures_for(struct db *db, const struct run *run)
{
    static const char *const statuses[] = {"queued", "running",   "waiting",        "completed",
                                           "failed", "cancelled", "budget_exceeded"};
    const json_t *accounts = accounts_of_clusters(db);
    struct buf text = BUF(MOST_FIGURES_BYTES);

    buf_printf(&text, "Privacy mode is %s. Approvals waiting: %" PRId64 ".",
               privacy_applies(db, NULL) ? "on" : "off", approvals_count(db, true));
    buf_puts(&text, "\nMissions, this one included:");
    for (size_t i = 0; i < COUNT(statuses); i++)
        buf_printf(&text, "%s %" PRId64 " %s", i ? "," : "",
                   missions_count(db, OBJECT(KV("status", statuses[i]))), statuses[i]);
    add_agents(db, &text);
    buf_puts(&text, "\nSpending by cluster:");
    EACH (cluster, clusters_list(db, 0, MOST_LISTED))
        if (!json_bool(cluster, "private") || text_is(json_str(cluster, "id"), run->cluster_id))
            buf_printf(&text, "\n- %s: %s", json_str(cluster, "name"),
                       spending(account_of(accounts, cluster)));
    return buf_finish(&text);
}
