#include "cli/show.h"

#include <inttypes.h>

#include "cli/term.h"
#include "lib/buf.h"
#include "lib/money.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/approvals.h"
#include "sql/store/routes.h"

const char *show_member(const json_t *object, const char *key)
{
    const json_t *member = json_get(object, key);

    if (json_is_number(member))
        return json_text(member);
    return text_or(term_line(json_string_value(member)), "-");
}

const char *show_usd(const json_t *object, const char *key)
{
    const json_t *member = json_get(object, key);
    double usd = json_number_value(member);

    if (!json_is_number(member) || usd < 0 || usd > MOST_USD)
        return "-";
    return money_text(money_from_usd(usd));
}

char *show_count(int64_t count, const char *noun)
{
    return strf("%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *show_model(const json_t *health)
{
    const json_t *model = json_get(health, "default_model");

    if (json_bool(health, "degraded"))
        return strf("Degraded: %s", show_member(health, "degraded_reason"));
    if (!model)
        return "Model: no default, so each agent needs its own";
    return strf("Model: %s (%s)", show_member(model, "model"), show_member(model, "provider"));
}

const char *show_status(const json_t *work)
{
    bool degraded = text_starts(json_str(work, "error"), DEGRADED_MARK);

    return degraded ? "degraded" : show_member(work, "status");
}

const char *show_run(const json_t *run)
{
    const char *name =
        term_fit(show_member(run, json_get(run, "agent_name") ? "agent_name" : "agent_id"), 40);
    const char *step = json_str(run, "step_label");

    return step ? strf("[%s] %s", term_fit(step, 48), name) : name;
}

char *show_slot(int64_t number)
{
    return number <= AGENT_SLOTS ? strf("slot %" PRId64, number)
                                 : strf("fallback %" PRId64, number - AGENT_SLOTS);
}

char *show_totals(const json_t *mission)
{
    int64_t runs = (int64_t)json_array_size(json_get(mission, "runs"));

    return strf("%s%s, %s", runs ? strf("%s, ", show_count(runs, "run")) : "",
                show_count(json_int(mission, "tokens"), "token"), show_usd(mission, "cost_usd"));
}

const char *show_partial_work(const json_t *mission)
{
    struct buf work = BUF(256 * MIB);

    if (!json_get(mission, "finished_at") || text_is(json_str(mission, "status"), "completed"))
        return NULL;
    if (text_is(json_str(json_array_get(json_get(mission, "runs"), 0), "conducts"), "batch"))
        return NULL; /* its table has it */
    EACH (run, json_get(mission, "runs")) {
        const char *text = text_or(json_str(run, "result"), json_str(run, "partial"));
        if (!text_blank(text))
            buf_printf(&work, "%sPartial work, from %s (%s):\n%s", work.len ? "\n\n" : "",
                       show_run(run), show_status(run), text_trim(term_text(text)));
    }
    return text_or(buf_finish(&work), NULL);
}

void show_warnings(const json_t *reply)
{
    EACH (warning, json_get(reply, "warnings"))
        note("tadpole: warning: %s", term_line(json_string_value(warning)));
}

char *show_decide_command(const char *type, const char *id)
{
    if (text_is(type, APPROVAL_UNKNOWN_OUTCOME))
        return strf("Decide: tadpole approvals retry %s (or skip, or fail)", term_line(id));
    if (text_is(type, APPROVAL_QUESTION))
        return strf("Decide: tadpole approvals answer %s TEXT (or reject)", term_line(id));
    return strf("Decide: tadpole approvals approve %s (or reject)", term_line(id));
}
