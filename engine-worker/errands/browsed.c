#include "engine-worker/errands/browsed.h"

#include <arpa/inet.h>
#include <string.h>

#include "lib/address.h"
#include "lib/fields.h"
#include "lib/mesh.h"
#include "lib/text.h"

#define MOST_FOUND 200
#define MOST_VERSION_BYTES 32

/* =;eth0;IPv4;Its\032name;_tadpole._tcp;local;host.local;10.0.0.2;8000;"id=..." "name=..." */
enum column { EVENT, ADDRESS = 7, PORT, COLUMNS };

/* Unescapes the quoted text at *rest in place, and moves past it. NULL if there is none. */
static char *next_quoted(char **rest)
{
    char *start = strchr(*rest, '"');
    if (!start)
        return NULL;

    char *in = start + 1;
    char *out = start;
    while (*in && *in != '"') {
        if (*in == '\\' && strspn(in + 1, "0123456789") >= 3) {
            *out++ = (char)((in[1] - '0') * 100 + (in[2] - '0') * 10 + (in[3] - '0'));
            in += 4;
        } else {
            in += *in == '\\' && in[1];
            *out++ = *in++;
        }
    }
    *rest = *in ? in + 1 : in;
    *out = '\0';
    return start;
}

static json_t *read_txt(char *rest)
{
    json_t *txt = json_object();

    for (char *pair; (pair = next_quoted(&rest));) {
        const char *name = strsep(&pair, "=");
        if (pair && field_is_id(name))
            PUT(txt, name, pair);
    }
    return txt;
}

/* A stranger must not point this node at itself, or at a cloud's metadata service. An IPv6
 * link-local address is of no use without its interface. */
static bool is_usable(const char *address)
{
    struct in_addr v4;
    struct in6_addr v6;

    if (inet_pton(AF_INET, address, &v4) == 1)
        return !text_starts(address, "127.") && !text_starts(address, "0.") &&
               !text_starts(address, "169.254.169.");
    return inet_pton(AF_INET6, address, &v6) == 1 && !IN6_IS_ADDR_LOOPBACK(&v6) &&
           !IN6_IS_ADDR_UNSPECIFIED(&v6) && !IN6_IS_ADDR_LINKLOCAL(&v6) &&
           !IN6_IS_ADDR_V4MAPPED(&v6);
}

static json_t *read_line(char *line)
{
    const char *columns[COLUMNS];
    int64_t port = 0;

    for (size_t i = 0; i < COLUMNS; i++)
        columns[i] = text_or(strsep(&line, ";"), "");
    if (!line || !text_is(columns[EVENT], "=") || !is_usable(columns[ADDRESS]) ||
        !text_to_int(columns[PORT], &port))
        return NULL;

    const json_t *txt = read_txt(line);
    const char *heard = mesh_address_at(columns[ADDRESS], port);
    const char *own = mesh_address(json_str(txt, "url"));
    const char *version = text_or(json_str(txt, "version"), "");
    if (!heard || !mesh_is_id(json_str(txt, "id")) || !mesh_is_name(json_str(txt, "name")))
        return NULL;
    return OBJECT(
        KV("id", json_get(txt, "id")), KV("name", json_get(txt, "name")),
        KV("version", field_is_line(version) ? text_clip(version, MOST_VERSION_BYTES) : ""),
        KV("address", text_or(own, heard)),
        KV("heard", !own && address_looks_local(heard) ? heard : NULL));
}

json_t *browsed_nodes(const char *output)
{
    json_t *by_id = json_object();

    for (char *rest = strf("%s", output); rest;) {
        const json_t *card = read_line(strsep(&rest, "\n"));
        const json_t *earlier = card ? json_get(by_id, json_str(card, "id")) : NULL;

        if (card && (earlier ? strchr(json_str(earlier, "address"), '[') != NULL
                             : json_object_size(by_id) < MOST_FOUND))
            PUT(by_id, json_str(card, "id"), card);
    }
    return json_values(by_id);
}
