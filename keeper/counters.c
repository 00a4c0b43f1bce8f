#include "keeper/counters.h"

#include <stdio.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/records.h"
#include "lib/text.h"

/* Further models share the last row, since each is a score of series in Prometheus. */
#define MOST_MODELS 64
#define OTHER "other"

static const int64_t bounds_ms[] = {100, 250, 500, 1000, 2500, 5000, 10000, 30000, 60000, 300000};

struct tally {
    int64_t calls, errors, input, output, cost, ms;
    int64_t buckets[COUNT(bounds_ms)];
};

static struct model_row {
    char provider[64], model[128];
    struct tally committed, running; /* the second includes the open transaction */
} rows[MOST_MODELS];

static size_t row_count;
static int64_t started_at, commits, failed_commits, busy_ms, deaths, deaths_running;

static struct model_row *row_for(const char *provider, const char *model)
{
    provider = text_clip(text_or(provider, OTHER), sizeof rows->provider - 4);
    model = text_clip(text_or(model, OTHER), sizeof rows->model - 4);
    for (struct model_row *row = rows; row < rows + row_count; row++)
        if (text_is(row->model, model) && text_is(row->provider, provider))
            return row;
    if (row_count == MOST_MODELS)
        return &rows[MOST_MODELS - 1];

    struct model_row *row = &rows[row_count++];
    bool last = row_count == MOST_MODELS;
    (void)snprintf(row->provider, sizeof row->provider, "%s", last ? "" : provider);
    (void)snprintf(row->model, sizeof row->model, "%s", last ? OTHER : model);
    return row;
}

void counters_note_call(const char *provider, const char *model, const json_t *record)
{
    struct tally *tally = &row_for(provider, model)->running;
    const json_t *usage = json_get(record, "usage");
    int64_t ms = max64(json_int(record, "ms"), 0);
    size_t bucket = 0;

    tally->calls++;
    tally->errors += record_kind(record) == RECORD_MODEL_ERROR;
    tally->input += json_int(usage, "input");
    tally->output += json_int(usage, "output");
    tally->cost += json_int(record, "cost");
    tally->ms += ms;
    while (bucket < COUNT(bounds_ms) && ms > bounds_ms[bucket])
        bucket++;
    if (bucket < COUNT(bounds_ms))
        tally->buckets[bucket]++;
}

void counters_note_death(void)
{
    deaths_running++;
}

void counters_settle(bool committed)
{
    for (struct model_row *row = rows; row < rows + row_count; row++) {
        if (committed)
            row->committed = row->running;
        else
            row->running = row->committed;
    }
    deaths = deaths_running = committed ? deaths_running : deaths;
    commits += committed;
    failed_commits += !committed;
}

void counters_note_turn(int64_t ms)
{
    busy_ms += ms;
}

static json_t *numbers(const int64_t *values)
{
    json_t *list = json_array();

    for (size_t i = 0; i < COUNT(bounds_ms); i++)
        PUSH(list, values[i]);
    return list;
}

json_t *counters_report(void)
{
    json_t *models = json_array();

    if (!started_at)
        started_at = clock_now();
    for (const struct model_row *row = rows; row < rows + row_count; row++) {
        const struct tally *tally = &row->committed;

        PUSH(models,
             OBJECT(KV("provider", row->provider), KV("model", row->model),
                    KV("calls", tally->calls), KV("errors", tally->errors),
                    KV("input", tally->input), KV("output", tally->output), KV("cost", tally->cost),
                    KV("ms", tally->ms), KV("buckets", numbers(tally->buckets))));
    }
    return OBJECT(KV("started_at", started_at), KV("commits", commits),
                  KV("failed_commits", failed_commits), KV("busy_ms", busy_ms),
                  KV("workers_died", deaths), KV("bounds_ms", numbers(bounds_ms)),
                  KV("models", models));
}
