#include "engine-worker/egress/egress.h"

#include <inttypes.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "engine-worker/egress/line.h"
#include "engine-worker/egress/multi.h"
#include "engine-worker/egress/sealed.h"
#include "lib/address.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/reach.h"
#include "lib/secret.h"
#include "lib/text.h"

#define MOST_KEPT_BYTES (4 * MIB)
#define MOST_HINT_BYTES (64 * KIB)
#define MOST_STREAMED_BYTES (256 * MIB)
#define CONNECT_TIMEOUT_MS 15000L
#define ASK_AGAIN_MS 100
#define HEADER_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

struct egress {
    CURL *transfer;
    struct curl_slist *headers;
    struct curl_slist *secrets;
    char *body;
    struct timer *silence;
    struct timer *pause; /* once may_send has said no */
    int64_t silence_ms, began, first_byte;
    struct buf kept, hints;
    size_t streamed;
    const char *stopped_because;
    bool private, routed, head_told, held_back;
    bool guarded, guard_passed;
    char *allowed;
    const char *blocked_kind;
    bool (*may_send)(void);
    char blocked_address[INET6_ADDRSTRLEN];
    bool (*on_data)(void *context, const char *bytes, size_t len);
    void (*on_head)(void *context, const struct egress_outcome *so_far);
    void (*on_done)(void *context, const struct egress_outcome *outcome);
    void (*on_connected)(void *context);
    void *context;
    char failure[CURL_ERROR_SIZE];
    struct egress *prev, *next;
};

static struct egress *under_way;

void egress_cancel(struct egress *egress)
{
    DL_DELETE(under_way, egress);
    multi_remove(egress->transfer);
    curl_easy_cleanup(egress->transfer);
    curl_slist_free_all(egress->headers);
    curl_slist_free_all(egress->secrets);
    timer_free(egress->silence);
    if (egress->pause)
        timer_free(egress->pause);
    buf_free(&egress->kept);
    buf_free(&egress->hints);
    free(egress->body);
    free(egress->allowed);
    free(egress);
}

CURL *egress_transfer(const struct egress *egress)
{
    return egress->transfer;
}

const struct curl_slist *egress_headers(const struct egress *egress)
{
    return egress->headers;
}

/* Providers quote a wrong key back in their error messages, which end up in journals. */
const char *egress_redact(const struct egress *egress, const char *text)
{
    for (const struct curl_slist *secret = egress ? egress->secrets : NULL; secret;
         secret = secret->next)
        text = sealed_blank(text, secret->data);
    return text;
}

/* JSON may spell a secret with escapes. Written out again by us, it has only one spelling. */
static const char *body_without_secrets(const struct egress *egress)
{
    const char *text = text_repair(buf_text(&egress->kept), egress->kept.len);
    const json_t *value = egress->secrets ? json_read(text) : NULL;

    return egress_redact(egress, value ? json_text(value) : text);
}

static long status_of(const struct egress *egress)
{
    long status = 0;
    return curl_easy_getinfo(egress->transfer, CURLINFO_RESPONSE_CODE, &status) == CURLE_OK ? status
                                                                                            : 0;
}

static const char *why_blocked(const struct egress *egress)
{
    if (!egress->guarded)
        return strf("privacy mode blocked the connection to %s, which is a public address",
                    egress->blocked_address);
    return strf("%s is %s. %s", egress->blocked_address, egress->blocked_kind,
                egress->private ? "Privacy mode allows only the local addresses in FETCH_ALLOW."
                                : "The operator can allow it in FETCH_ALLOW.");
}

static void finish(struct egress *egress, const char *failure)
{
    int64_t now = clock_steady();
    long request_bytes = 1;

    (void)curl_easy_getinfo(egress->transfer, CURLINFO_REQUEST_SIZE, &request_bytes);
    bool blocked =
        failure && request_bytes == 0 && *egress->blocked_address && !egress->guard_passed;
    struct egress_outcome outcome = {
        .blocked = blocked,
        .status = status_of(egress),
        .failure = blocked ? why_blocked(egress) : failure,
        .sent = request_bytes > 0,
        .body = body_without_secrets(egress),
        .headers = buf_text(&egress->hints),
        .ms = now - egress->began,
        .first_ms = (egress->streamed ? egress->first_byte : now) - egress->began,
        .request = egress,
    };
    egress->on_done(egress->context, &outcome);
    egress_cancel(egress);
}

static void on_pause_over(void *context)
{
    struct egress *egress = context;

    egress->held_back = !egress->may_send();
    if (egress->held_back)
        timer_after(egress->pause, ASK_AGAIN_MS);
    else if (!multi_add(egress->transfer))
        finish(egress, "libcurl refused the request");
}

/* libcurl cannot wait just before sending, so the transfer is ended there and begun again. */
static void hold_back(struct egress *egress)
{
    multi_remove(egress->transfer);
    if (!egress->pause)
        egress->pause = timer_new(on_pause_over, egress);
    timer_after(egress->pause, ASK_AGAIN_MS);
}

static void on_finished(CURL *transfer, CURLcode result)
{
    struct egress *egress = NULL;

    if (curl_easy_getinfo(transfer, CURLINFO_PRIVATE, &egress) != CURLE_OK)
        fatal("a transfer has no owner");
    if (egress->held_back) {
        hold_back(egress);
        return;
    }
    if (result == CURLE_OK && egress->on_connected) {
        timer_cancel(egress->silence);
        egress->on_connected(egress->context);
        return;
    }
    finish(egress, result == CURLE_OK
                       ? NULL
                       : text_or(egress->stopped_because,
                                 text_or(egress->failure, curl_easy_strerror(result))));
}

static void on_silence(void *context)
{
    struct egress *egress = context;

    finish(egress,
           egress->held_back
               ? "it was not sent, since the worker had lost touch with the keeper"
               : strf("it was silent for %" PRId64 " seconds", egress->silence_ms / SECOND));
}

void egress_extend(struct egress *egress, int64_t ms)
{
    egress->silence_ms = ms;
    timer_after(egress->silence, ms);
}

static size_t on_body(char *bytes, UNUSED size_t one, size_t len, void *context)
{
    struct egress *egress = context;
    SCOPE;

    if (egress->on_head && !egress->head_told) {
        egress->head_told = true;
        egress->on_head(egress->context,
                        &(struct egress_outcome){.status = status_of(egress),
                                                 .headers = buf_text(&egress->hints)});
    }
    if (egress->streamed == 0)
        egress->first_byte = clock_steady();
    egress->streamed += len;
    if (!egress->on_data || status_of(egress) / 100 != 2)
        buf_add(&egress->kept, bytes, len);
    else if (!egress->on_data(egress->context, bytes, len))
        egress->stopped_because = "its reply could not be read";
    if (egress->kept.full || egress->streamed > MOST_STREAMED_BYTES)
        egress->stopped_because = "its reply is too large";
    return egress->stopped_because ? 0 : len;
}

static size_t on_header(char *bytes, UNUSED size_t one, size_t len, void *context)
{
    static const char *const kept[] = {"retry-after", "x-should-retry", "x-ratelimit-",
                                       "anthropic-ratelimit-"};
    struct egress *egress = context;

    if (!egress->routed)
        buf_add(&egress->hints, bytes, len);
    for (size_t i = 0; egress->routed && i < COUNT(kept); i++)
        if (len > strlen(kept[i]) && strncasecmp(bytes, kept[i], strlen(kept[i])) == 0)
            buf_add(&egress->hints, bytes, len);
    return len;
}

const char *egress_header(const struct egress_outcome *outcome, const char *name)
{
    size_t len = strlen(name);

    for (const char *line = text_or(outcome->headers, ""); *line;) {
        size_t end = strcspn(line, "\n");

        if (strncasecmp(line, name, len) == 0 && line[len] == ':')
            return text_trim(text_copy(line + len + 1, end - len - 1));
        line += end + (line[end] != '\0');
    }
    return NULL;
}

static void hide(struct egress *egress, const char *secret)
{
    if (!secret || strlen(secret) < SHORTEST_SECRET)
        return;

    /* As it is, and as it stands inside a JSON string. */
    const char *quoted = json_text(JSON(secret));
    egress->secrets = must(curl_slist_append(egress->secrets, secret));
    egress->secrets =
        must(curl_slist_append(egress->secrets, text_copy(quoted + 1, strlen(quoted) - 2)));
}

static void add_header(struct egress *egress, const char *name, const char *value,
                       const char *secret)
{
    const char *last_space = secret ? strrchr(secret, ' ') : NULL;

    egress->headers = must(curl_slist_append(egress->headers, strf("%s: %s", name, value)));
    hide(egress, secret);

    /* Of "Bearer KEY", a provider quotes only the key. */
    if (last_space)
        hide(egress, last_space + 1);
}

/* A quirk may name the header. It is used only if it can be a header's name. */
static const char *key_header(const json_t *route)
{
    const char *own = text_or(json_str(json_get(route, "quirks"), "key_header"), "");
    const char *wire = json_str(route, "wire");

    if (*own && !own[strspn(own, HEADER_LETTERS)])
        return own;
    return text_is(wire, "anthropic") ? "x-api-key"
           : text_is(wire, "gemini")  ? "x-goog-api-key"
                                      : "Authorization";
}

/* This is the only place where a provider's secrets are opened. */
static bool add_secrets(struct egress *egress, const json_t *route, struct error *err)
{
    const char *sealed_key = json_str(route, "key");
    const char *sealed_headers = json_str(route, "headers");
    const char *key = sealed_key ? secret_open(sealed_key) : NULL;
    json_t *headers = sealed_headers ? json_read(secret_open(sealed_headers)) : NULL;
    const char *header = key_header(route);
    bool needs_version = text_is(json_str(route, "wire"), "anthropic");
    const char *name;
    json_t *value;

    if ((sealed_key && !key) || (sealed_headers && !headers))
        return fail(err, ERR_INTERNAL,
                    "The key for %s was sealed with another engine.key. Enter the key again.",
                    json_str(route, "provider"));
    if (key)
        add_header(egress, header,
                   strcasecmp(header, "Authorization") == 0 ? strf("Bearer %s", key) : key, key);
    json_object_foreach (headers, name, value) {
        add_header(egress, name, text_or(json_string_value(value), ""), json_string_value(value));
        needs_version = needs_version && strcasecmp(name, "anthropic-version") != 0;
    }
    if (needs_version)
        add_header(egress, "anthropic-version", "2023-06-01", NULL);
    return true;
}

static bool add_own_headers(struct egress *egress, const struct egress_request *request,
                            struct error *err)
{
    const char *name;
    json_t *given;

    json_object_foreach ((json_t *)request->secrets, name, given)
        hide(egress, secret_open(json_string_value(given)));
    json_object_foreach ((json_t *)request->headers, name, given) {
        const char *value =
            sealed_fill(text_or(json_string_value(given), ""), request->secrets, err);

        if (!value)
            return false;
        if (!*name || name[strspn(name, HEADER_LETTERS)] || strpbrk(value, "\r\n"))
            return fail(err, ERR_INVALID, "\"%s\" cannot be sent as a header.",
                        text_clip(name, 80));
        add_header(egress, name, value, NULL);
    }
    return true;
}

static bool may_reach(struct egress *egress, const struct sockaddr *address, socklen_t len)
{
    const char *refusal =
        egress->guarded ? reach_refusal(address, egress->allowed, egress->private) : NULL;

    if (egress->guarded ? !refusal : address_is_local(address)) {
        egress->guard_passed = egress->guarded;
        return true;
    }
    egress->blocked_kind = refusal;
    if (getnameinfo(address, len, egress->blocked_address, sizeof egress->blocked_address, NULL, 0,
                    NI_NUMERICHOST) != 0)
        egress->blocked_address[0] = '?';
    return false;
}

/* libcurl asks for each address that the name gave, so not even a first packet goes to a
 * forbidden one. */
static curl_socket_t open_checked_socket(void *context, UNUSED curlsocktype purpose,
                                         struct curl_sockaddr *to)
{
    return may_reach(context, &to->addr, to->addrlen)
               ? socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol)
               : CURL_SOCKET_BAD;
}

/* A connection left open by an earlier request has not been through that, so it is checked too. */
static bool may_reach_peer(struct egress *egress, const char *peer)
{
    const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST};
    struct addrinfo *found = NULL;

    if (getaddrinfo(peer, NULL, &numeric, &found) != 0)
        return false;
    bool allowed = may_reach(egress, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return allowed;
}

static int before_sending(void *context, char *peer, UNUSED char *own, UNUSED int peer_port,
                          UNUSED int own_port)
{
    struct egress *egress = context;

    if (egress->private && !may_reach_peer(egress, peer))
        return CURL_PREREQFUNC_ABORT;
    egress->held_back = egress->may_send && !egress->may_send();
    return egress->held_back ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

/* Both the address and the path may end in a query. */
static const char *url_of(const json_t *route, const char *path)
{
    const char *query = path + strcspn(path, "?");
    const char *url = address_join(text_or(json_str(route, "base_url"), ""),
                                   text_copy(path, (size_t)(query - path)));

    return *query ? strf("%s%c%s", url, strchr(url, '?') ? '&' : '?', query + 1) : url;
}

#define SET(option, value) (curl_easy_setopt(egress->transfer, option, value) == CURLE_OK)

static bool only_connect(struct egress *egress)
{
    return SET(CURLOPT_CONNECT_ONLY, 1L) && SET(CURLOPT_FRESH_CONNECT, 1L) &&
           SET(CURLOPT_HTTPPROXYTUNNEL, 1L) &&
           SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
}

static bool configure(struct egress *egress, const struct egress_request *request, const char *url)
{
    bool checked = egress->private || egress->guarded;
    bool direct =
        checked || (egress->routed ? json_bool(request->route, "local") : address_looks_local(url));

    return SET(CURLOPT_URL, url) && SET(CURLOPT_CUSTOMREQUEST, request->method) &&
           (egress->routed || SET(CURLOPT_ACCEPT_ENCODING, "")) &&
#if LIBCURL_VERSION_NUM >= 0x075500
           SET(CURLOPT_PROTOCOLS_STR, "http,https") &&
#else
           SET(CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS)) &&
#endif
#if LIBCURL_VERSION_NUM >= 0x075700
           /* Or ending a request would hold up the loop until its name server answered. */
           SET(CURLOPT_QUICK_EXIT, 1L) &&
#endif
           SET(CURLOPT_PRIVATE, egress) && SET(CURLOPT_HTTPHEADER, egress->headers) &&
           SET(CURLOPT_WRITEFUNCTION, on_body) && SET(CURLOPT_WRITEDATA, egress) &&
           SET(CURLOPT_HEADERFUNCTION, on_header) && SET(CURLOPT_HEADERDATA, egress) &&
           SET(CURLOPT_ERRORBUFFER, egress->failure) && SET(CURLOPT_NOSIGNAL, 1L) &&
           SET(CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS) && SET(CURLOPT_TCP_KEEPALIVE, 1L) &&
           SET(CURLOPT_UPLOAD_BUFFERSIZE, (long)(16 * KIB)) &&
           SET(CURLOPT_USERAGENT, "tadpole-os/" TADPOLE_VERSION) &&
           (!direct || SET(CURLOPT_PROXY, "")) && SET(CURLOPT_PREREQFUNCTION, before_sending) &&
           SET(CURLOPT_PREREQDATA, egress) &&
           (!egress->guarded ||
            (SET(CURLOPT_FRESH_CONNECT, 1L) && SET(CURLOPT_FORBID_REUSE, 1L))) &&
           (!checked || (SET(CURLOPT_OPENSOCKETFUNCTION, open_checked_socket) &&
                         SET(CURLOPT_OPENSOCKETDATA, egress))) &&
           (!egress->on_connected || only_connect(egress)) &&
           (!egress->body || SET(CURLOPT_POSTFIELDS, egress->body)) &&
           (!request->text_len || SET(CURLOPT_POSTFIELDSIZE, (long)request->text_len));
}

struct egress *egress_start(const struct egress_request *request, struct error *err)
{
    if (json_bool(request->route, "private") && !json_bool(request->route, "local")) {
        fail(err, ERR_FORBIDDEN, "privacy mode blocked the request to a cloud provider");
        return NULL;
    }
    struct egress *egress = xalloc(sizeof *egress);
    DL_APPEND(under_way, egress);
    egress->transfer = must(curl_easy_init());
    egress->silence = timer_new(on_silence, egress);
    egress->began = clock_steady();
    egress->kept = BUF(MOST_KEPT_BYTES);
    egress->hints = BUF(MOST_HINT_BYTES);
    egress->routed = !request->url;
    egress->private = request->private || json_bool(request->route, "private");
    egress->guarded = request->guarded;
    egress->allowed = xstrdup(request->allowed);
    egress->on_head = request->on_head;
    egress->may_send = request->may_send;
    egress->on_data = request->on_data;
    egress->on_done = request->on_done;
    egress->on_connected = request->on_connected;
    egress->context = request->context;
    if (request->body || request->text) {
        egress->body = request->text_len
                           ? memcpy(xalloc(request->text_len), request->text, request->text_len)
                           : xstrdup(request->body ? json_text(request->body) : request->text);
        if (request->body)
            add_header(egress, "Content-Type", "application/json", NULL);
        add_header(egress, "Expect", "", NULL);
    }
    egress_extend(egress, request->silence_ms);

    const char *url = egress->routed ? url_of(request->route, request->path)
                                     : sealed_fill(request->url, request->secrets, err);
    if (url && add_secrets(egress, request->route, err) && add_own_headers(egress, request, err) &&
        ((configure(egress, request, url) && multi_add(egress->transfer)) ||
         fail(err, ERR_INTERNAL, "libcurl refused the request.")))
        return egress;
    egress_cancel(egress);
    return NULL;
}

bool egress_init(struct error *err)
{
    return multi_init(on_finished) || fail(err, ERR_INTERNAL, "libcurl cannot start.");
}

void egress_free(void)
{
    while (under_way)
        egress_cancel(under_way);
    multi_free();
}
