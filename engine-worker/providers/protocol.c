#include "engine-worker/providers/protocol.h"

#include <ctype.h>
#include <string.h>

#include "engine-worker/providers/loose.h"
#include "engine-worker/providers/quirks.h"
#include "lib/address.h"
#include "lib/fields.h"
#include "lib/text.h"

const struct protocol *protocol_of(const json_t *route)
{
    static const struct protocol *const others[] = {&ollama_protocol, &anthropic_protocol,
                                                    &gemini_protocol, &responses_protocol};

    for (size_t i = 0; i < COUNT(others); i++)
        if (text_is(json_str(route, "wire"), others[i]->wire))
            return others[i];
    return &openai_protocol;
}

/* What follows the host, with no query and no final slash. */
static const char *base_path(const json_t *route)
{
    const char *url = text_or(json_str(route, "base_url"), "");
    const char *host = strstr(url, "://") ? strstr(url, "://") + 3 : url;
    const char *path = host + strcspn(host, "/?");
    size_t len = strcspn(path, "?");

    while (len > 0 && path[len - 1] == '/')
        len--;
    return text_copy(path, len);
}

static json_t *without_ending(const json_t *route, const char *const *endings)
{
    const char *url = address_join(text_or(json_str(route, "base_url"), ""), "");
    size_t len = strcspn(url, "?");
    json_t *shorter = json_merge(json_object(), route);

    while (*endings && !text_ends(base_path(route), *endings))
        endings++;
    if (*endings)
        PUT(shorter, "base_url", strf("%.*s%s", (int)(len - strlen(*endings)), url, url + len));
    return shorter;
}

json_t *protocol_api_route(const json_t *route)
{
    return without_ending(route, CHOICES("/chat/completions", "/messages", "/responses"));
}

json_t *protocol_server_route(const json_t *route)
{
    return without_ending(protocol_api_route(route), CHOICES("/v1"));
}

const char *protocol_path(const json_t *route, const char *endpoint)
{
    const struct protocol *protocol = protocol_of(route);
    const char *base = base_path(route);
    const char *last = text_or(strrchr(base, '/'), "");
    bool versioned = text_starts(last, "/v") && isdigit((unsigned char)last[2]);

    if (protocol == &ollama_protocol)
        return endpoint;
    if (text_ends(base, endpoint))
        return "";
    if (text_starts(endpoint, "/v1/"))
        return endpoint + (versioned ? strlen("/v1") : 0);
    if (protocol == &gemini_protocol || protocol == &anthropic_protocol)
        return versioned ? endpoint
                         : strf("%s%s", protocol == &gemini_protocol ? "/v1beta" : "/v1", endpoint);

    /* OpenAI's protocols are served under all sorts of paths, so only a bare host is completed. */
    bool azure = text_is(json_string_value(quirk(route, "key_header")), "api-key");
    return *base ? endpoint : strf("%s/v1%s", azure ? "/openai" : "", endpoint);
}

static void decode_piece(const struct protocol *protocol, struct reply *reply, const char *event,
                         const json_t *piece)
{
    if (json_get(piece, "error") || text_is(json_str(piece, "type"), "error") ||
        text_is(json_str(piece, "object"), "error") || text_is(event, "error"))
        reply_abandon(reply, piece);
    else if (reply->failure.len == 0)
        protocol->decode(reply, piece);
}

void protocol_decode(const struct protocol *protocol, struct reply *reply, const char *event,
                     const char *bytes, size_t len)
{
    /* The other protocols have end markers of their own, which say more. */
    if (protocol->events && text_starts(bytes, "[DONE]")) {
        reply->complete = reply->complete || protocol == &openai_protocol;
        return;
    }
    const char *text = text_repair(bytes, len);
    struct error err;
    const json_t *piece = loose_parse(text, &err);

    if (!piece && err.kind == ERR_TOO_LARGE)
        reply_fail(reply, strf("its reply is too large. %s", err.detail));
    else if (json_is_object(piece))
        decode_piece(protocol, reply, event, piece);
    else if (json_is_array(piece))
        EACH (item, piece)
            decode_piece(protocol, reply, event, item);
    else if (text_is(event, "error"))
        reply_abandon(reply, JSON(text));
    else if (*text == '<')
        reply_fail(reply, "it sent a web page in place of a reply. Check the provider's address, "
                          "and any proxy or sign-in page on the way to it.");
    else if (!*event || text_is(event, "message") || *text == '{')
        reply_fail(reply, strf("it sent something that is not JSON. Check the provider's address "
                               "and protocol. It sent: %s",
                               text));
}
