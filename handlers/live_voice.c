/* live_voice.c - /v1/engine/live-voice: opens a live session (see lib/live.h). */
#include <strings.h>

#include "fcgi/access.h"
#include "handlers/errands.h"
#include "handlers/resources.h"
#include "lib/errands.h"
#include "lib/live.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/clusters.h"
#include "sql/store/providers.h"
#include "sql/store/reach.h"

#define USUAL_PROVIDER "google"
#define USUAL_MODEL "gemini-3.1-flash-live-preview"
#define AGENTS_ENGINE "gemini-live"

static const struct field live_query[] = {
    {"agent_id", FIELD_ID, "Who speaks, and pays. Otherwise the cluster's lead."},
    {"cluster_id", FIELD_ID, "Whose privacy and budget apply. Otherwise the agent's."},
    {"voice", FIELD_LINE, "One of Gemini's. Otherwise the agent's, if it is set to Gemini Live."},
    {"provider", FIELD_LINE, "One that speaks Gemini's protocol. Otherwise " USUAL_PROVIDER "."},
    {"model", FIELD_LINE, "Otherwise " USUAL_MODEL "."},
    {"tasks", FIELD_BOOL, "The client will start the missions that the voice asks for."},
    {NULL},
};

static const char *asked(const struct request *req, const char *name, const char *otherwise)
{
    return text_or(json_str(req->query, name), otherwise);
}

static bool check_cluster(struct request *req, const char *id)
{
    return access_check_cluster(req, id, "/cluster_id") &&
           (cluster_get(req->db, id) || resource_missing(req, "cluster", id));
}

static const json_t *find_agent(struct request *req)
{
    const char *cluster_id = asked(req, "cluster_id", DEFAULT_CLUSTER);
    const char *id = asked(req, "agent_id", NULL);

    if (!id && !check_cluster(req, cluster_id))
        return NULL;
    id = id ? id : json_str(cluster_get(req->db, cluster_id), "lead");

    const json_t *agent = id && reach_has_agent(req->db, id) ? agent_get(req->db, id) : NULL;
    if (!id)
        fail_field(&req->err, "/agent_id", "Cluster %s has no members. Give an \"agent_id\".",
                   cluster_id);
    else if (!agent)
        resource_missing(req, "agent", id);
    return agent;
}

static const json_t *find_provider(struct request *req)
{
    const char *word = asked(req, "provider", USUAL_PROVIDER);
    const json_t *provider = provider_named(req->db, word);

    if (!provider && !asked(req, "provider", NULL))
        provider = provider_named(req->db, "gemini");
    if (text_is(json_str(provider, "wire"), "gemini"))
        return provider;
    fail_field(&req->err, "/provider",
               "There is no provider \"%s\" that speaks Gemini's protocol. Add one in Providers.",
               word);
    return NULL;
}

static const char *voice_of(const struct request *req, const json_t *agent)
{
    const json_t *config = json_get(agent, "config");
    bool is_geminis = text_is(json_str(config, "voice_engine"), AGENTS_ENGINE);

    return asked(req, "voice", is_geminis ? text_or(json_str(config, "voice_id"), NULL) : NULL);
}

/* A browser is not told why a handshake failed, so it asks again without one: that check is last.
 */
static bool open_session(struct request *req)
{
    const json_t *agent = find_agent(req);
    const char *cluster_id =
        asked(req, "cluster_id", text_or(json_str(agent, "cluster_id"), DEFAULT_CLUSTER));
    const json_t *provider = agent && check_cluster(req, cluster_id) ? find_provider(req) : NULL;

    if (!provider)
        return false;
    if (text_is(req->method, "HEAD"))
        return reply_talk(req, "", NULL);

    const char *id = errand_send(
        req, ERRAND_LIVE,
        OBJECT(KV("agent_id", json_get(agent, "id")), KV("cluster_id", cluster_id),
               KV("provider", json_get(provider, "id")), KV("voice", voice_of(req, agent)),
               KV("model", asked(req, "model", USUAL_MODEL)),
               KV("tasks", json_bool(req->query, "tasks"))),
        NULL);
    if (!id)
        return false;
    if (!request_check_upgrade(req))
        return false;

    const json_t *offers = request_protocols(req);
    return reply_talk(req, strf(TOPIC_ERRAND "%s", id),
                      json_string_value(json_array_get(offers, 0)));
}

const struct route live_voice_routes[] = {
    {"GET", "/v1/engine/live-voice", "open_live_voice",
     "Talk with an agent through Gemini Live, both ways at once.", .role = ROLE_OPERATOR,
     .about = ABOUT_SOME, .get_writes = true, .query = live_query, .gives = GIVES_SOCKET,
     .status = HTTP_SWITCHING, .handle = open_session},
    {NULL},
};
