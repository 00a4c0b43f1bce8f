/* A link moves only in `step`, which runs from its own timer: callbacks record what has happened
 * and ask for a step. So nothing is freed beneath a transport that is still reading. */
#include "engine-worker/mcp/link.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "engine-worker/mcp/greeting.h"
#include "engine-worker/mcp/hidden.h"
#include "engine-worker/mcp/transport.h"
#include "engine-worker/providers/loose.h"
#include "engine-worker/worker.h"
#include "lib/clock.h"
#include "lib/json_bounds.h"
#include "lib/loop.h"
#include "lib/settings.h"
#include "lib/text.h"

#define IDLE_MS (10 * MINUTE)
#define LEAST_START_MS (30 * SECOND)
#define DISCOVERY_MS (3 * SECOND)
#define CHANGES_SETTLE_MS 200
#define ASK_AGAIN_MS 100
#define MOST_ERROR_BYTES 2000
#define MOST_LAST_WORDS 1500

/* A server that announces a change at each listing would otherwise be listed for ever. */
#define MOST_CHANGES_PER_CALL 3

enum tag { TAG_DISCOVER = 1, TAG_INITIALIZE, TAG_INITIALIZED, TAG_SUBSCRIBE, TAG_FIRST_REQUEST };

enum phase { PHASE_NEW, PHASE_DISCOVERING, PHASE_INITIALIZING, PHASE_CONFIRMING, PHASE_READY };

struct mcp_request {
    struct link *link;
    int64_t id;
    char *question; /* JSON: {method, params, mirrored, cluster} */
    bool sent, moved;
    struct timer *limit;
    mcp_answer_fn *on_answer;
    void *context;
    struct mcp_request *prev, *next;
};

struct link {
    struct arena arena; /* holds the next three */
    json_t *server;
    json_t *clusters;    /* those that it has served */
    const char *failure; /* once set, the next step ends the link */
    const struct transport *transport;
    void *channel;
    enum phase phase;
    const char *protocol;
    bool legacy;  /* it is not to be asked which era it speaks */
    bool retired; /* it takes no more requests, and ends with its last */
    bool blocked, ailing;
    int changes_left;
    int64_t last_id;
    struct mcp_request *requests;
    struct timer *step, *patience, *discovery, *changes;
    struct link *prev, *next;
};

static struct link *links;

static void tell_keeper(const struct link *link, json_t *news)
{
    worker_send(
        json_merge(news, OBJECT(KV("type", "mcp_news"), KV("server", json_get(link->server, "id")),
                                KV("revision", json_get(link->server, "revision")),
                                KV("private", json_get(link->server, "private")))));
}

static const char *describe(const struct link *link, const char *why)
{
    const char *words = link->channel && link->transport->last_words
                            ? link->transport->last_words(link->channel)
                            : "";

    words = text_trim(hidden_in_error(link->server, words));
    if (strlen(words) > MOST_LAST_WORDS)
        words += text_boundary(words, strlen(words) - MOST_LAST_WORDS);
    return strf("The MCP server \"%s\" %s%s%s%s", json_str(link->server, "id"),
                text_clip(hidden_in_error(link->server, why), MOST_ERROR_BYTES),
                text_ends(why, ".") ? "" : ".", *words ? " The end of its standard error:\n" : "",
                words);
}

static const char *report(struct link *link, const char *why)
{
    const char *failure = describe(link, why);

    link->ailing = true;
    tell_keeper(link, OBJECT(KV("error", failure)));
    return failure;
}

static void end_with(struct link *link, const char *failure)
{
    if (!link->failure)
        link->failure = arena_strdup(&link->arena, failure);
    link->retired = true;
    timer_soon(link->step);
}

static void give_up(struct link *link, const char *why)
{
    if (!link->failure)
        end_with(link, report(link, why));
}

static void transmit(struct link *link, struct mcp_message message)
{
    message.protocol = link->protocol;
    if (!link->failure && !link->transport->send(link->channel, &message))
        give_up(link, "has stopped reading what it is sent");
}

static void detach(struct mcp_request *request)
{
    DL_DELETE(request->link->requests, request);
    timer_soon(request->link->step);
}

static void request_free(struct mcp_request *request)
{
    detach(request);
    timer_free(request->limit);
    free(request->question);
    free(request);
}

static void answer(struct mcp_request *request, struct mcp_answer given)
{
    mcp_answer_fn *on_answer = request->on_answer;
    void *context = request->context;

    given.sent = request->sent;
    given.protocol = request->link->protocol;
    request_free(request);
    on_answer(context, &given);
}

static struct mcp_request *request_numbered(const struct link *link, int64_t id)
{
    struct mcp_request *request = link->requests;

    while (request && !(request->sent && request->id == id))
        request = request->next;
    return request;
}

/* Opening */

static void initialize(void *context)
{
    struct link *link = context;

    if (link->phase != PHASE_DISCOVERING)
        return;
    link->phase = PHASE_INITIALIZING;
    link->protocol = NULL;
    transmit(link, (struct mcp_message){greeting_initialize(TAG_INITIALIZE), TAG_INITIALIZE});
}

static void open_channel(struct link *link)
{
    struct error err;

    if (link->channel)
        link->transport->close(link->channel, false);
    link->channel = link->transport->open(link, link->server, &err);
    link->phase = PHASE_DISCOVERING;
    timer_after(link->patience, max64(setting_int(SET_MCP_SECS) * SECOND, LEAST_START_MS));
    if (!link->channel) {
        give_up(link, strf("cannot be started: %s", err.detail));
    } else if (link->legacy) {
        initialize(link);
    } else {
        link->protocol = MCP_CURRENT;
        transmit(link, (struct mcp_message){
                           mcp_compose(MCP_CURRENT, TAG_DISCOVER, "server/discover", NULL),
                           TAG_DISCOVER});
        timer_after(link->discovery, DISCOVERY_MS);
    }
}

static void become_ready(struct link *link)
{
    link->phase = PHASE_READY;
    timer_soon(link->step);
}

static void take_discovery(struct link *link, const json_t *message)
{
    const json_t *offers = json_get(json_get(json_get(message, "result"), "capabilities"), "tools");

    if (!greeting_finds_current(message)) {
        initialize(link);
        return;
    }
    link->protocol = MCP_CURRENT;
    become_ready(link);
    if (!json_bool(offers, "listChanged"))
        return;

    const json_t *wanted = OBJECT(KV("notifications", OBJECT(KV("toolsListChanged", json_true()))));
    transmit(link, (struct mcp_message){
                       mcp_compose(MCP_CURRENT, TAG_SUBSCRIBE, "subscriptions/listen", wanted),
                       .lasting = true});
}

static void take_initialization(struct link *link, const json_t *message)
{
    const char *chosen = json_str(json_get(message, "result"), "protocolVersion");
    const char *refusal = json_str(json_get(message, "error"), "message");

    link->protocol = greeting_legacy_version(chosen);
    if (!link->protocol) {
        give_up(link, chosen ? strf("speaks version %s of MCP, and this engine does not", chosen)
                             : strf("refused to start: %s", text_or(refusal, "it gave no reason")));
        return;
    }
    link->phase = PHASE_CONFIRMING;
    transmit(link, (struct mcp_message){mcp_compose(NULL, 0, "notifications/initialized", NULL),
                                        TAG_INITIALIZED});

    /* Over HTTP a request could overtake that. */
    if (link->transport->listen)
        link->transport->listen(link->channel, link->protocol);
    else
        become_ready(link);
}

/* Receiving */

static void announce_changes(void *context)
{
    struct link *link = context;

    if (!link->retired && link->changes_left-- > 0)
        tell_keeper(link, OBJECT(KV("changed", json_true())));
}

static void take_answer(struct mcp_request *request, const json_t *message)
{
    struct link *link = request->link;
    const json_t *result = json_get(message, "result");
    const json_t *error = json_get(message, "error");

    if (link->ailing && !link->retired)
        tell_keeper(link, OBJECT(KV("protocol", link->protocol)));
    link->ailing = false;
    if (json_is_object(result)) {
        answer(request, (struct mcp_answer){.result = result});
        return;
    }
    const char *said = text_or(json_str(error, "message"), "it gave neither a result nor a reason");
    answer(request,
           (struct mcp_answer){
               .refusal = strf("The MCP server \"%s\" answered with error %" PRId64 ": %s",
                               json_str(link->server, "id"), json_int(error, "code"),
                               text_clip(hidden_in_error(link->server, said), MOST_ERROR_BYTES))});
}

static void take(struct link *link, const json_t *message)
{
    const char *method = json_str(message, "method");
    int64_t id = json_int(message, "id");

    if (link->failure || !(method || json_get(message, "result") || json_get(message, "error")))
        return;
    if (method && json_get(message, "id"))
        transmit(link, (struct mcp_message){mcp_reply_to(message)});
    else if (text_is(method, "notifications/tools/list_changed"))
        timer_after(link->changes, CHANGES_SETTLE_MS);
    else if (method)
        return;
    else if (id == TAG_DISCOVER && link->phase <= PHASE_INITIALIZING)
        take_discovery(link, message);
    else if (id == TAG_INITIALIZE && link->phase == PHASE_INITIALIZING)
        take_initialization(link, message);
    else if (request_numbered(link, id))
        take_answer(request_numbered(link, id), message);
}

/* Servers print banners and logs among their messages. Whatever is not one is skipped. */
void link_receive(void *link, const char *bytes, size_t len)
{
    SCOPE;
    const char *text = text_repair(bytes, len);
    struct error err;
    const json_t *message = loose_parse(text, &err);

    if (!message && err.kind == ERR_TOO_LARGE)
        link_broken(link, strf("sent a message of more than %d values, or %d objects and arrays",
                               MOST_JSON_VALUES, MOST_JSON_CONTAINERS));
    EACH (batched, message)
        take(link, batched);
    take(link, message);
}

void link_broken(struct link *link, const char *why)
{
    /* Some older servers exit when the first request is not initialize. */
    if (!link->legacy && link->phase <= PHASE_INITIALIZING) {
        link->legacy = true;
        link->phase = PHASE_NEW;
        timer_soon(link->step);
    } else if (link->phase != PHASE_NEW) {
        give_up(link, why);
    }
}

static void attach(struct mcp_request *request, const json_t *server);

static void take_delivery(struct mcp_request *request, const struct delivery *delivery)
{
    struct link *link = request->link;

    link->retired = link->retired || delivery->session_lost;
    request->sent = delivery->sent && !delivery->session_lost;
    if (delivery->session_lost && !request->moved) {
        request->moved = true;
        timer_cancel(request->limit);
        detach(request);
        attach(request, link->server);
    } else {
        answer(request, (struct mcp_answer){.failure = report(link, delivery->why),
                                            .blocked = delivery->blocked});
    }
}

void link_delivered(struct link *link, const struct delivery *delivery)
{
    static const enum phase awaited_in[] = {[TAG_DISCOVER] = PHASE_DISCOVERING,
                                            [TAG_INITIALIZE] = PHASE_INITIALIZING,
                                            [TAG_INITIALIZED] = PHASE_CONFIRMING};
    int64_t tag = delivery->tag;

    if (link->failure || !tag)
        return;
    if (tag > TAG_INITIALIZED) {
        if (request_numbered(link, tag))
            take_delivery(request_numbered(link, tag), delivery);
    } else if (link->phase != awaited_in[tag]) {
        return;
    } else if (tag == TAG_DISCOVER && delivery->sent) {
        initialize(link);
    } else if (tag == TAG_INITIALIZED && delivery->status / 100 == 2) {
        become_ready(link);
    } else {
        link->blocked = delivery->blocked;
        give_up(link, delivery->why);
    }
}

/* Sending, and ending */

static void withdraw(const struct mcp_request *request)
{
    struct link *link = request->link;

    if (!request->sent)
        return;
    if (link->transport->abandon)
        link->transport->abandon(link->channel, request->id);
    if (!link->transport->abandon || !text_is(link->protocol, MCP_CURRENT))
        transmit(link,
                 (struct mcp_message){mcp_compose(link->protocol, 0, "notifications/cancelled",
                                                  OBJECT(KV("requestId", request->id)))});
}

/* The link's other requests may yet be answered, so it lasts until they end. */
static void on_hung(void *context)
{
    struct mcp_request *request = context;
    const char *why =
        strf("did not answer within %" PRId64 " seconds (MCP_SECS)", setting_int(SET_MCP_SECS));

    request->link->retired = true;
    withdraw(request);
    answer(request, (struct mcp_answer){.failure = report(request->link, why)});
}

static void send_request(struct mcp_request *request)
{
    struct link *link = request->link;
    const json_t *question = json_read_own(request->question);

    if (!worker_may_act()) {
        timer_after(link->step, ASK_AGAIN_MS);
        return;
    }
    request->id = ++link->last_id;
    request->sent = true;
    timer_after(request->limit, setting_int(SET_MCP_SECS) * SECOND);
    transmit(link, (struct mcp_message){mcp_compose(link->protocol, request->id,
                                                    json_str(question, "method"),
                                                    json_get(question, "params")),
                                        request->id, .mirrored = json_get(question, "mirrored")});
}

static void link_free(struct link *link, bool politely)
{
    DL_DELETE(links, link);
    if (link->channel)
        link->transport->close(link->channel, politely);
    timer_free(link->step);
    timer_free(link->patience);
    timer_free(link->discovery);
    timer_free(link->changes);
    arena_free(&link->arena);
    free(link);
}

static void step(void *context)
{
    struct link *link = context;
    struct mcp_request *request;
    struct mcp_request *next;

    if (link->failure || (link->retired && !link->requests)) {
        while (link->requests)
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow utlist's links */
            answer(link->requests,
                   (struct mcp_answer){.failure = link->failure, .blocked = link->blocked});
        link_free(link, !link->failure);
    } else if (link->phase == PHASE_NEW) {
        open_channel(link);
    } else if (link->phase == PHASE_READY) {
        timer_after(link->patience, IDLE_MS);
        DL_FOREACH_SAFE (link->requests, request, next)
            if (!request->sent && !link->failure)
                send_request(request);
    }
}

static void on_patience_over(void *context)
{
    struct link *link = context;

    if (link->phase != PHASE_READY)
        give_up(link, "did not answer when it was started");
    link->retired = link->retired || !link->requests;
    timer_soon(link->step);
}

static struct link *link_to(const json_t *server)
{
    struct link *link;

    DL_FOREACH (links, link)
        if (!link->retired &&
            text_is(json_str(link->server, "revision"), json_str(server, "revision")) &&
            json_bool(link->server, "private") == json_bool(server, "private"))
            return link;

    link = xalloc(sizeof *link);
    scope_enter(&link->arena);
    link->server = json_deep_copy(server);
    link->clusters = json_array();
    scope_leave(&link->arena);
    link->transport =
        json_get(json_get(server, "config"), "url") ? &http_transport : &stdio_transport;
    link->legacy = greeting_legacy_version(json_str(server, "protocol")) != NULL;
    link->ailing = true; /* for all that it knows, so its first answer is news */
    link->changes_left = MOST_CHANGES_PER_CALL;
    link->last_id = TAG_FIRST_REQUEST - 1;
    link->step = timer_new(step, link);
    link->patience = timer_new(on_patience_over, link);
    link->discovery = timer_new(initialize, link);
    link->changes = timer_new(announce_changes, link);
    DL_APPEND(links, link);
    return link;
}

static void attach(struct mcp_request *request, const json_t *server)
{
    struct link *link = link_to(server);
    const char *cluster = json_str(json_read_own(request->question), "cluster");

    request->link = link;
    DL_APPEND(link->requests, request);
    timer_soon(link->step);
    if (cluster)
        link->changes_left = MOST_CHANGES_PER_CALL;
    if (cluster && !json_holds(link->clusters, cluster)) {
        scope_enter(&link->arena);
        PUSH(link->clusters, cluster);
        scope_leave(&link->arena);
    }
}

struct mcp_request *mcp_ask(const struct mcp_question *question)
{
    struct mcp_request *request = xalloc(sizeof *request);

    request->question = xstrdup(
        json_text(OBJECT(KV("method", question->method), KV("params", question->params),
                         KV("mirrored", question->mirrored), KV("cluster", question->cluster))));
    request->limit = timer_new(on_hung, request);
    request->on_answer = question->on_answer;
    request->context = question->context;
    attach(request, question->server);
    return request;
}

void mcp_cancel(struct mcp_request *request)
{
    if (!request)
        return;
    withdraw(request);
    request_free(request);
}

static bool is_covered(const struct link *link, const json_t *extent)
{
    EACH (cluster, link->clusters)
        if (json_holds(extent, json_string_value(cluster)))
            return true;
    return json_is_true(extent);
}

void mcp_links_review(const json_t *revisions, const json_t *extent)
{
    for (struct link *link = links; link; link = link->next) {
        const char *revision = json_str(revisions, json_str(link->server, "id"));

        if (!json_bool(link->server, "private") && is_covered(link, extent)) {
            end_with(link, "The MCP server was stopped, since privacy mode was switched on.");
        } else if (!revision) {
            end_with(link, "The MCP server was removed or disabled.");
        } else if (!text_is(revision, json_str(link->server, "revision"))) {
            link->retired = true;
            timer_soon(link->step);
        }
    }
}

void mcp_links_free(void)
{
    while (links)
        link_free(links, false);
}
