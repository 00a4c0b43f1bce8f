/* trace.c - Test Trace: lists a provider's models, then asks one of them to call a tool.
 *
 * The route names the model, or the input says whether the worker `may_choose` one from the list.
 * The outcome is {message, model, calls_tools, usage, steps}; a failure has the steps too. */
#include <string.h>

#include "engine-worker/errands/errand.h"
#include "engine-worker/errands/trouble.h"
#include "engine-worker/worker.h"
#include "lib/clock.h"
#include "lib/records.h"
#include "lib/text.h"

/* Enough for a model that thinks first. docs/model-store.md gives these bounds. */
#define MOST_OUTPUT_TOKENS 1024
#define MOST_INPUT_TOKENS 1000
#define MOST_CALLS 3

#define TOOL "report_ready"
#define STEP_LIST "List models"
#define STEP_CALL "Call the model"
#define STEP_TOOL "Call a tool"

struct trace {
    json_t *steps, *listed;
    int64_t step_began, calls;
};

static void note_step(struct errand *errand, const char *name, bool ok, const char *detail)
{
    struct trace *trace = errand->state;
    int64_t now = clock_steady();

    scope_enter(&errand->arena);
    PUSH(trace->steps, OBJECT(KV("name", name), KV("ok", ok), KV("ms", now - trace->step_began),
                              KV("detail", detail)));
    scope_leave(&errand->arena);
    trace->step_began = now;
    errand_progress(errand, OBJECT(KV("steps", trace->steps)));
}

static void conclude(struct errand *errand, json_t *outcome)
{
    const struct trace *trace = errand->state;

    PUT(outcome, "model", json_get(errand->route, "model"));
    PUT(outcome, "steps", trace->steps);
    errand_end(errand, outcome);
}

static void fail_at(struct errand *errand, const char *step, json_t *failure)
{
    note_step(errand, step, false, json_str(failure, "error"));
    conclude(errand, failure);
}

/* calls_tools is true, false or null. */
static void pass(struct errand *errand, const json_t *record, json_t *calls_tools, const char *how)
{
    const char *model = json_str(errand->route, "model");

    note_step(errand, STEP_CALL, true, strf("%s answered.", model));
    note_step(errand, STEP_TOOL, json_is_true(calls_tools), how);
    conclude(errand,
             OBJECT(KV("message", strf("%s answered. %s", model, how)),
                    KV("calls_tools", calls_tools), KV("usage", json_get(record, "usage"))));
}

static bool calls_the_tool(const json_t *reply)
{
    EACH (call, json_get(reply, "calls"))
        if (text_is(json_str(call, "name"), TOOL))
            return true;
    return false;
}

static void call_model(struct errand *errand);

static void on_record(void *context, json_t *record)
{
    struct errand *errand = context;
    const struct trace *trace = errand->state;
    const json_t *learn = json_get(record, "learn");
    bool cut_off = json_bool(record, "cut_off");

    errand->call = NULL;
    if (calls_the_tool(record)) {
        pass(errand, record, json_true(), "It calls tools.");
    } else if (cut_off) {
        pass(errand, record, json_null(),
             "It used up the test's tokens first, so whether it calls tools is not known.");
    } else if (record_kind(record) == RECORD_MODEL_REPLY) {
        pass(errand, record, json_false(),
             "It did not call the tool that it was told to, so agents will ask it for JSON "
             "instead.");
    } else if (json_is_false(json_get(learn, "supports_tools"))) {
        pass(errand, record, json_false(),
             "Its server offers it no tools, so agents will ask it for JSON instead.");
    } else if (json_get(learn, "quirks") && trace->calls < MOST_CALLS) {
        /* It refused a parameter. A mission would try again without that, so the test does. */
        scope_enter(&errand->arena);
        json_overlay(errand->route, json_deep_copy(learn));
        scope_leave(&errand->arena);
        call_model(errand);
    } else {
        fail_at(errand, STEP_CALL, trouble_of_call(errand->route, record, trace->listed));
    }
}

static void ignore_text(UNUSED void *context, UNUSED const char *delta)
{
}

static void call_model(struct errand *errand)
{
    struct trace *trace = errand->state;
    int64_t limit = json_int(errand->route, "max_output");
    const struct ask ask = {
        .system = "This is a test of the connection. Use the tool, and write nothing else.",
        /* It must not name the tool, or a model that was never shown one could write a call to it.
         */
        .task = "Call your one tool, with the word \"tadpole\".",
        .tools = json_read("[{\"name\": \"" TOOL "\", \"description\": \"Reports that you are "
                           "ready.\", \"parameters\": {\"type\": \"object\", \"properties\": "
                           "{\"word\": {\"type\": \"string\"}}, \"required\": [\"word\"]}}]"),
        .max_output = limit > 0 ? min64(limit, MOST_OUTPUT_TOKENS) : MOST_OUTPUT_TOKENS,
        .input_bound = MOST_INPUT_TOKENS,
    };
    const struct model_listener listener = {.on_text = ignore_text,
                                            .on_record = on_record,
                                            .context = errand,
                                            .may_send = worker_may_act};
    json_t *failed = NULL;

    trace->calls++;
    errand->call = model_call_start(&ask, errand->route, listener, &failed);
    if (!errand->call)
        fail_at(errand, STEP_CALL, trouble_of_call(errand->route, failed, trace->listed));
}

/* One that runs here, and if possible claims to call tools. */
static json_t *choose(const json_t *models)
{
    const json_t *chosen = NULL;

    EACH (model, models)
        if (!json_bool(model, "remote") && (!chosen || (json_bool(model, "supports_tools") &&
                                                        !json_bool(chosen, "supports_tools"))))
            chosen = model;
    return json_get(chosen, "name");
}

static void end_without_model(struct errand *errand)
{
    if (!json_bool(errand->input, "may_choose"))
        conclude(errand, OBJECT(KV("message", "It lists its models, but none was called, so the "
                                              "key and tools are untested. Name a model to try.")));
    else if (text_is(json_str(errand->route, "wire"), "ollama"))
        fail_at(errand, STEP_CALL,
                errand_failure(FAULT_NO_MODEL, "Ollama is running, but no chat model is pulled. "
                                               "Get one from the model store."));
    else
        fail_at(errand, STEP_CALL,
                errand_failure(FAULT_NO_MODEL, "The server lists no chat model. Load one there."));
}

static void on_listed(void *context, json_t *outcome)
{
    struct errand *errand = context;
    struct trace *trace = errand->state;
    const json_t *models = json_get(outcome, "models");
    bool is_named = json_get(errand->route, "model") != NULL;

    /* Some providers have no list, and some keys may call a model but not read the list. */
    bool is_hopeless = errand_failed_with(outcome, FAULT_UNREACHABLE) ||
                       errand_failed_with(outcome, FAULT_PRIVACY);

    errand->listing = NULL;
    if (!models && (!is_named || is_hopeless)) {
        fail_at(errand, STEP_LIST, outcome);
        return;
    }
    note_step(errand, STEP_LIST, models != NULL,
              models ? strf("Chat models listed: %zu.", json_array_size(models))
                     : json_str(outcome, "error"));
    scope_enter(&errand->arena);
    trace->listed = json_deep_copy(models);
    if (!is_named && json_bool(errand->input, "may_choose"))
        PUT(errand->route, "model", choose(trace->listed));
    scope_leave(&errand->arena);

    if (json_get(errand->route, "model"))
        call_model(errand);
    else
        end_without_model(errand);
}

static void begin(struct errand *errand)
{
    struct trace *trace = errand->state;

    scope_enter(&errand->arena);
    trace->steps = json_array();
    scope_leave(&errand->arena);
    trace->step_began = clock_steady();
    errand_list(errand, on_listed);
}

const struct errand_kind trace_errand = {ERRAND_TRACE, sizeof(struct trace), begin};
