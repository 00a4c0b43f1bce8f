#include "fcgi/access.h"

#include "lib/text.h"
#include "sql/store/credentials.h"
#include "sql/store/reach.h"

static const char *itself(UNUSED struct db *db, const char *id)
{
    return id;
}

static const struct {
    const char *name;
    const char *(*cluster_of)(struct db *db, const char *id);
} subjects[] = {
    [ABOUT_ENGINE] = {"engine"},
    [ABOUT_NOTHING] = {"nothing"},
    [ABOUT_SOME] = {"some"},
    [ABOUT_CLUSTER] = {"cluster", itself},
    [ABOUT_AGENT] = {"agent"},
    [ABOUT_MISSION] = {"mission", cluster_of_mission},
    [ABOUT_APPROVAL] = {"approval", cluster_of_approval},
    [ABOUT_LESSON] = {"lesson", cluster_of_lesson},
    [ABOUT_JOB] = {"job", cluster_of_job},
    [ABOUT_SOURCE] = {"source", cluster_of_source},
};

const char *access_about_name(enum route_about about)
{
    return subjects[about].name;
}

static const char *clusters_of(const struct request *req)
{
    return text_clip(text_or(json_join(req->caller.clusters, ", "), "none"), 300);
}

bool access_need(struct request *req, enum role least, const char *deed)
{
    return req->caller.role <= least ||
           fail(&req->err, ERR_FORBIDDEN, "It takes the role %s to %s, and yours is %s.",
                role_names[least], deed, role_names[req->caller.role]);
}

bool access_check_route(struct request *req)
{
    if (req->route->is_public)
        return true;
    if (!access_need(req, req->route->role,
                     text_is(req->route->method, "GET") ? "see this" : "do this"))
        return false;
    return !req->caller.clusters || req->route->about != ABOUT_ENGINE ||
           fail(&req->err, ERR_FORBIDDEN,
                "This concerns every cluster, and you are limited to these: %s.", clusters_of(req));
}

const char *access_cluster(const struct request *req)
{
    enum route_about about = req->route->about;

    return subjects[about].cluster_of
               ? subjects[about].cluster_of(req->db, request_param(req, "id"))
               : NULL;
}

static bool conceal(struct request *req)
{
    return fail(&req->err, ERR_NOT_FOUND, "There is no %s \"%s\".",
                subjects[req->route->about].name,
                text_clip(text_or(request_param(req, "id"), ""), 200));
}

/* A change to an agent is felt in all its clusters. */
static bool check_agent(struct request *req)
{
    const char *id = request_param(req, "id");

    if (!reach_has_agent(req->db, id))
        return conceal(req);
    return text_is(req->route->method, "GET") || reach_has_all_of_agent(req->db, id) ||
           fail(&req->err, ERR_FORBIDDEN,
                "Agent %s also works outside your clusters, so you cannot change it.", id);
}

bool access_check_subject(struct request *req)
{
    enum route_about about = req->route->about;

    if (!req->caller.clusters)
        return true;
    if (about == ABOUT_AGENT)
        return check_agent(req);
    return !subjects[about].cluster_of || reach_has_cluster(req->db, access_cluster(req)) ||
           conceal(req);
}

/* The answer is the same whether or not the cluster exists. */
bool access_check_cluster(struct request *req, const char *id, const char *pointer)
{
    if (!req->caller.clusters || (reach_has_cluster(req->db, id) && cluster_get(req->db, id)))
        return true;
    fail(&req->err, ERR_FORBIDDEN, "You have no cluster \"%s\". You are limited to these: %s.",
         text_clip(text_or(id, ""), 100), clusters_of(req));
    return request_blame(req, pointer);
}

const char *access_pass(const struct request *req)
{
    const struct caller *caller = &req->caller;

    return caller->credential
               ? pass_for(caller->credential, role_names[caller->role], caller->clusters)
               : NULL;
}
