#include "engine-worker/providers/forwarding.h"

#include <string.h>

#include "engine-worker/providers/protocol.h"
#include "lib/text.h"

struct egress_request forwarding_question(const json_t *route)
{
    static const char *const endings[] = {"/chat/completions", "/messages", "/responses", "/v1"};
    const char *url = text_or(json_str(route, "base_url"), "");
    json_t *root = json_merge(json_object(), route);

    for (size_t i = 0; i < COUNT(endings); i++)
        if (text_ends(url, endings[i]))
            url = text_copy(url, strlen(url) - strlen(endings[i]));
    PUT(root, "base_url", url);
    return (struct egress_request){root, "/api/show",
                                   OBJECT(KV("model", json_get(route, "model")))};
}

/* A server that is not Ollama refuses the question (4xx or 501), and so has no such models. */
enum forwarding forwarding_answer(const json_t *route, const struct egress_outcome *outcome)
{
    if (outcome->failure || outcome->status == 500 || outcome->status > 501 ||
        (protocol_of(route) == &ollama_protocol && outcome->status != 200))
        return FORWARDING_UNKNOWN;
    return text_blank(json_str(json_read(outcome->body), "remote_host")) ? FORWARDING_NONE
                                                                         : FORWARDING_TO_CLOUD;
}
