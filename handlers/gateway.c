/* gateway.c - the agents as OpenAI's chat API. A call is an ordinary mission. Its reply comes
 * through the relay, from keeper/completions.c. */
#include "sql/store/gateway.h"

#include "handlers/resources.h"
#include "handlers/tasks.h"
#include "handlers/transcript.h"
#include "lib/text.h"
#include "lib/topics.h"
#include "sql/store/agents.h"

#define TASK_NAMES "cluster_id", "budget_usd", "budget_tokens", "budget_secs", "safe_mode"

static const struct field stream_fields[] = {
    {"include_usage", FIELD_BOOL, "Give the usage a chunk of its own."},
    {NULL},
};

static const struct field format_fields[] = {
    {"type", FIELD_LINE, "Only text is accepted.", .required = true},
    {NULL},
};

static const struct field chat_fields[] = {
    {"model", FIELD_LINE, "An agent's id or name.", .required = true},
    {"messages", FIELD_OBJECTS, .fields = transcript_message_fields, .required = true},
    {"stream", FIELD_BOOL},
    {"stream_options", FIELD_OBJECT, .fields = stream_fields},
    {"max_completion_tokens", FIELD_INT, "Lowers the agent's limit on each reply.", .min = 1},
    {"max_tokens", FIELD_INT, "The same. The lower of the two counts.", .min = 1},
    {"temperature", FIELD_NUMBER, .max = 2},
    {"top_p", FIELD_NUMBER, .max = 1},
    {"user", FIELD_LINE, "Kept as the mission's user_id."},
    {"cluster_id", FIELD_ID, "Whose workspace to use; made if unknown. Otherwise the agent's."},
    LIMIT_FIELDS,
    TIME_LIMIT_FIELD,
    {"safe_mode", FIELD_BOOL, "Offer no tool that writes."},
    {"n", FIELD_INT, "Only 1 is accepted.", .min = 1},
    {"response_format", FIELD_OBJECT, .fields = format_fields},
    {"tools", FIELD_OBJECTS, "Refused unless empty, or tool_choice is none.", .alias = "functions"},
    {"tool_choice", FIELD_ANY, .alias = "function_call"},
    {"stop", FIELD_ANY, "Refused unless empty."},
    {"logprobs", FIELD_BOOL, "Refused if true."},
    {"modalities", FIELD_LINES, "Only text is accepted."},
    {NULL},
};

static const struct field completion_fields[] = {
    {"id", FIELD_LINE, "chatcmpl- and the mission's id.", .required = true},
    {"object", FIELD_LINE, .required = true},
    {"created", FIELD_INT, .required = true},
    {"model", FIELD_ID, "The agent's id.", .required = true},
    {"choices", FIELD_OBJECTS, "One, whose message is the mission's result.", .required = true},
    {"usage", FIELD_OBJECT, "Of all the mission's model calls.", .required = true},
    {NULL},
};

static const struct field model_fields[] = {
    {"id", FIELD_ID, "The agent's id.", .required = true},
    {"object", FIELD_LINE, .required = true},
    {"created", FIELD_INT, .required = true},
    {"owned_by", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {NULL},
};

static const struct field list_fields[] = {
    {"object", FIELD_LINE, .required = true},
    {"data", FIELD_OBJECTS, .fields = model_fields, .required = true},
    {NULL},
};

/* What a client would rely on, and so cannot be ignored. */
static bool check_wishes(struct request *req)
{
    const json_t *body = req->body;
    const json_t *format = json_get(body, "response_format");
    const json_t *stop = json_get(body, "stop");
    const struct {
        bool refused;
        const char *name, *why;
    } wishes[] = {
        {json_array_size(json_get(body, "tools")) > 0 &&
             !text_is(json_str(body, "tool_choice"), "none"),
         "tools", "An agent runs its own tools, and cannot call the client's."},
        {json_int(body, "n") > 1, "n", "A mission has one answer; make a call for each."},
        {format && !text_is(json_str(format, "type"), "text"), "response_format",
         "An agent's answer is free text; ask for a format in the message."},
        {json_array_size(stop) > 0 || json_string_length(stop) > 0, "stop",
         "An agent's answer is never cut at a stop sequence."},
        {json_bool(body, "logprobs"), "logprobs", "An agent's answer has no log probabilities."},
        {json_holds(json_get(body, "modalities"), "audio"), "modalities",
         "An agent answers only in text."},
    };

    for (size_t i = 0; i < COUNT(wishes); i++)
        if (wishes[i].refused)
            return fail_field(&req->err, strf("/%s", wishes[i].name), "%s Leave out \"%s\".",
                              wishes[i].why, wishes[i].name);
    return true;
}

/* NULL, with req->err set, if there is none. */
static const char *agent_id_of(struct request *req, const char *model)
{
    const char *id = agent_named(req->db, model);

    if (!id) {
        fail(&req->err, ERR_NOT_FOUND,
             "There is no agent \"%s\". A model here is an agent: GET /v1/models lists them.",
             text_clip(model, 200));
        (void)request_blame(req, "/model");
    }
    return id;
}

/* 0 if there is none. */
static int64_t reply_cap(const json_t *chat)
{
    int64_t one = json_int(chat, "max_completion_tokens");
    int64_t other = json_int(chat, "max_tokens");

    return one && other ? min64(one, other) : max64(one, other);
}

/* Returns the mission's id, or NULL. */
static const char *start(struct request *req, const char *hash)
{
    const json_t *chat = req->body;
    const char *agent_id = agent_id_of(req, json_str(chat, "model"));
    const json_t *agent = agent_id ? agent_for_work(req->db, agent_id) : NULL;
    struct transcript transcript;

    if (!agent || !check_wishes(req) ||
        !transcript_read(req, json_get(chat, "messages"), &transcript))
        return NULL;

    const struct task_extras extras = {
        .request_hash = hash,
        .enclosed = transcript.enclosed,
        .sampling = members_copy(json_object(), chat, NAMES("temperature", "top_p")),
        .reply_cap = reply_cap(chat),
    };
    req->body = members_copy(OBJECT(KV("message", transcript.task)), chat, NAMES(TASK_NAMES));
    if (json_get(chat, "user"))
        PUT(req->body, "user_id", json_get(chat, "user"));

    const char *id = task_start(req, agent, &extras);
    if (id)
        gateway_call_add(req->db, id, json_bool(chat, "stream"),
                         json_bool(json_get(chat, "stream_options"), "include_usage"));
    return id;
}

static bool complete(struct request *req)
{
    const char *hash = task_hash(req, "a chat completion");
    const char *id;

    if (!task_find_repeat(req, hash, &id))
        return false;
    if (!id)
        id = start(req, hash);
    if (!id)
        return false;

    /* Whatever goes wrong from here on, a client that tried again would repeat the whole mission.
     */
    reply_header(req, "X-Should-Retry", "false");
    reply_header(req, "X-Mission-Id", id);
    return reply_later(req, strf(TOPIC_COMPLETION "%s", id));
}

static bool list_models(struct request *req)
{
    return reply_json(req, OBJECT(KV("object", "list"), KV("data", gateway_models(req->db))));
}

static bool get_model(struct request *req)
{
    const char *id = agent_id_of(req, request_param(req, "id"));

    return id && reply_json(req, gateway_model(req->db, id));
}

/* clang-format off */
#define ROUTES_UNDER(base, suffix)                                                                 \
    {"POST", base "/chat/completions", "create_chat_completion" suffix,                            \
     "Ask an agent, as OpenAI's clients ask a model. Hanging up cancels the mission.",             \
     .role = ROLE_OPERATOR, .about = ABOUT_SOME,                                                   \
     .speaks_openai = true, .audits_itself = true, .headers = task_headers, .body = chat_fields,   \
     .gives = GIVES_OBJECT_OR_EVENTS, .reply = completion_fields, .handle = complete},             \
    {"GET", base "/models", "list_chat_models" suffix, "The agents that take tasks, as models.",   \
     .role = ROLE_VIEWER, .about = ABOUT_SOME,                                                     \
     .speaks_openai = true, .reply = list_fields, .handle = list_models},                          \
    {"GET", base "/models/{id}", "get_chat_model" suffix, "An agent, as a model.",                 \
     .role = ROLE_VIEWER, .about = ABOUT_SOME,                                                     \
     .speaks_openai = true, .reply = model_fields, .handle = get_model}
/* clang-format on */

/* nginx/site.conf names these paths too, for the errors that it makes itself. */
const struct route gateway_routes[] = {
    ROUTES_UNDER("/v1", ""),
    ROUTES_UNDER("/v1/agents", "_under_agents"),
    {NULL},
};
