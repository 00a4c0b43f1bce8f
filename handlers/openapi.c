/* openapi.c - /v1/openapi.json: the route table as an OpenAPI 3.1 document. */
#include <ctype.h>
#include <string.h>

#include "fcgi/access.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/credentials.h"

static json_t *one(const json_t *item)
{
    json_t *array = json_array();

    PUSH(array, item);
    return array;
}

static json_t *content(const char *media_type, const json_t *schema)
{
    return OBJECT(KV(media_type, OBJECT(KV("schema", schema ? schema : json_object()))));
}

static void add_parameters(json_t *parameters, const struct field *fields, const char *place)
{
    for (; fields && fields->name; fields++)
        PUSH(parameters,
             OBJECT(KV("name", fields->name), KV("in", place), KV("required", fields->required),
                    KV("schema", field_schema(fields))));
}

static json_t *parameters_of(const struct route *route)
{
    json_t *parameters = json_array();

    for (const char *at = strchr(route->path, '{'); at; at = strchr(at + 1, '{')) {
        const struct field part[] = {
            {text_copy(at + 1, strcspn(at + 1, "*}")), FIELD_LINE, .required = true}, {NULL}};
        add_parameters(parameters, part, "path");
    }
    add_parameters(parameters, route->query, "query");
    add_parameters(parameters, route->gives == GIVES_PAGE ? page_fields : NULL, "query");
    add_parameters(parameters, route->headers, "header");
    return parameters;
}

/* NULL if it takes none. */
static json_t *body_of(const struct route *route)
{
    if (route->takes == TAKES_BYTES)
        return content("application/octet-stream", NULL);
    if (route->takes == TAKES_FORM)
        return content("multipart/form-data", NULL);
    if (route->takes == TAKES_ANY_JSON || route->takes == TAKES_JSON_RPC)
        return content("application/json", NULL);
    return route->body ? content("application/json", fields_schema(route->body)) : NULL;
}

static json_t *reply_schema(const struct route *route)
{
    json_t *item = route->reply ? fields_schema(route->reply) : OBJECT(KV("type", "object"));
    json_t *items = OBJECT(KV("type", "array"), KV("items", item));

    if (route->gives != GIVES_PAGE)
        return route->gives == GIVES_LIST ? items : item;

    json_t *page = fields_schema(page_reply_fields);
    PUT(json_get(page, "properties"), "data", items);
    PUSH(json_get(page, "required"), "data");
    return page;
}

static json_t *success_of(const struct route *route)
{
    json_t *success = OBJECT(KV("description", "Success."));

    if (route->gives == GIVES_BYTES)
        PUT(success, "content",
            content(text_or(route->media_type, "application/octet-stream"), NULL));
    else if (route->takes == TAKES_JSON_RPC)
        PUT(success, "content", content("application/json", NULL));
    else if (route->gives == GIVES_EVENTS)
        PUT(success, "content", content("text/event-stream", NULL));
    else if (route->gives != GIVES_SOCKET && route->status != HTTP_NO_CONTENT &&
             (route->reply || route->status != HTTP_CREATED))
        PUT(success, "content", content("application/json", reply_schema(route)));
    if (route->gives == GIVES_OBJECT_OR_EVENTS)
        json_merge(json_get(success, "content"), content("text/event-stream", NULL));
    if (route->gives == GIVES_OBJECT && route->media_type)
        json_merge(json_get(success, "content"), content(route->media_type, NULL));
    return success;
}

static json_t *reference_to(const char *response)
{
    return OBJECT(KV("$ref", strf("#/components/responses/%s", response)));
}

static json_t *responses_of(const struct route *route)
{
    const json_t *object = content("application/json", OBJECT(KV("type", "object")));
    json_t *responses = OBJECT(KV(strf("%d", route_status(route)), success_of(route)));

    if (route->may_defer)
        PUT(responses, "202",
            OBJECT(KV("description", "Accepted. Location says where to look."),
                   KV("content", object)));
    if (route->takes == TAKES_JSON_RPC) {
        json_t *either =
            json_merge(content("application/problem+json", fields_schema(problem_fields)), object);

        PUT(responses, "202", OBJECT(KV("description", "Nothing needed an answer.")));
        PUT(responses, "4XX",
            OBJECT(KV("description", "A refusal, or a JSON-RPC error."), KV("content", either)));
    }
    PUT(responses, "default",
        reference_to(route->speaks_openai                 ? "OpenAIError"
                     : text_is(route->name, "relay_pull") ? "ProblemOrOllamaError"
                                                          : "Problem"));
    return responses;
}

static json_t *operation(const struct resource *resource, const struct route *route)
{
    const json_t *body = body_of(route);
    json_t *described =
        OBJECT(KV("operationId", route->name), KV("summary", route->summary),
               KV("tags", one(JSON(resource->name))), KV("parameters", parameters_of(route)),
               KV("responses", responses_of(route)));

    if (body)
        PUT(described, "requestBody",
            OBJECT(KV("required", json_boolean(!route->body_optional)), KV("content", body)));
    if (route->is_public)
        PUT(described, "security", json_array());
    else
        json_merge(described, OBJECT(KV("x-role", role_names[route->role]),
                                     KV("x-about", access_about_name(route->about))));
    return described;
}

static void add_route(json_t *paths, const struct resource *resource, const struct route *route)
{
    size_t before_star = strcspn(route->path, "*");
    const char *path =
        strf("%.*s%s", (int)before_star, route->path, route->path[before_star] ? "}" : "");
    char *method = strf("%s", route->method);

    for (char *c = method; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (!json_get(paths, path))
        PUT(paths, path, json_object());
    PUT(json_get(paths, path), method, operation(resource, route));
}

static const struct field ollama_error_fields[] = {
    {"error", FIELD_TEXT, .required = true},
    {NULL},
};

static json_t *components(void)
{
    const json_t *bearer = OBJECT(KV("type", "http"), KV("scheme", "bearer"));
    const json_t *problem =
        OBJECT(KV("description", "A refusal or a failure. Nothing was changed."),
               KV("content", content("application/problem+json", fields_schema(problem_fields))));
    const json_t *openai_error =
        OBJECT(KV("description", "A refusal, or a mission that ended without an answer."),
               KV("content", content("application/json", fields_schema(openai_error_fields))));
    const json_t *ollama_error = OBJECT(
        KV("description", "A refusal, or in Ollama's shape, a failure of work that began."),
        KV("content", json_merge(content("application/json", fields_schema(ollama_error_fields)),
                                 json_get(problem, "content"))));

    return OBJECT(KV("securitySchemes", OBJECT(KV("token", bearer))),
                  KV("responses", OBJECT(KV("Problem", problem), KV("OpenAIError", openai_error),
                                         KV("ProblemOrOllamaError", ollama_error))));
}

static bool get(struct request *req)
{
    json_t *paths = json_object();
    const json_t *info =
        OBJECT(KV("title", "Tadpole OS"), KV("version", TADPOLE_VERSION),
               KV("description", "Request fields are also read in camelCase, and unknown ones are "
                                 "ignored. Replies may hold more members than are listed."));

    for (const struct resource *resource = resources; resource->name; resource++)
        for (const struct route *route = resource->routes; route->path; route++)
            add_route(paths, resource, route);
    return reply_json(req, OBJECT(KV("openapi", "3.1.0"), KV("info", info),
                                  KV("security", one(OBJECT(KV("token", json_array())))),
                                  KV("paths", paths), KV("components", components())));
}

const struct route openapi_routes[] = {
    {"GET", "/v1/openapi.json", "get_openapi", "This API, as an OpenAPI document.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .no_transaction = true, .handle = get},
    {NULL},
};
