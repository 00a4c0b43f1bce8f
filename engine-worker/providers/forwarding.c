#include "engine-worker/providers/forwarding.h"

#include "engine-worker/providers/protocol.h"
#include "lib/text.h"

struct egress_request forwarding_question(const json_t *route)
{
    return (struct egress_request){protocol_server_route(route), "/api/show",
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
