#include "cli/client.h"

#include <curl/curl.h>
#include <string.h>

#include "cli/config.h"
#include "lib/address.h"
#include "lib/clock.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/problem.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "supervisor/folder.h"
#include "supervisor/net.h"

#define CONNECT_MS (5 * SECOND)
#define USUAL_MS (2 * MINUTE)

#define OPTION(call, name, value) check_option(curl_easy_setopt((call)->curl, name, value), #name)

struct call {
    const struct client *client;
    CURL *curl;
    struct curl_slist *headers, *detour;
    struct buf reply;
    const struct listener *listener; /* NULL unless a stream is wanted */
    struct lines events;
    struct draft *draft; /* NULL unless a good reply goes to a file */
    struct error unwritten;
};

static const char *stored(const char *name)
{
    struct error ignored;
    const char *text = file_read_text(folder_path(name), 64 * KIB, &ignored);

    return text_blank(text) ? NULL : text_trim(text);
}

/* The address of the data folder's engine that `url` means; or NULL. */
static const char *engine_meant(const char *url, const char *own_url)
{
    return net_means_engine(url, own_url)         ? own_url
           : net_means_engine(url, net_tls_url()) ? net_tls_url()
                                                  : NULL;
}

bool client_find(const struct args *args, struct client *client, struct error *err)
{
    const char *url = json_str(args->flags, "url"), *given = json_str(args->flags, "token");
    const char *published = stored(LAYOUT_URL), *own_url = text_or(published, net_engine_url());

    url = !url ? own_url : strstr(url, "://") ? url : strf("http://%s", url);
    if (!address_host(url))
        return fail(err, ERR_INVALID, "\"%s\" is not an address like http://127.0.0.1:8000.",
                    text_clip(url, 100));

    const char *engine = engine_meant(url, own_url);
    bool is_public = net_is_under(url, setting_text(SET_PUBLIC_URL));

    /* With no address published, the folder's engine is stopped and anyone may hold its port. The
     * settings' token still goes to the settings' address: their engine's folder may be hidden. */
    bool is_own = is_public || (engine && (published || setting_token()));

    /* A token that may go anywhere follows the URL, unless the engine has said where it is. */
    bool is_steered = is_own && !given && (published || !config_token_for_others());

    *client = (struct client){address_join(url, ""), .is_elsewhere = !is_own,
                              .host = is_steered ? address_host(engine) : NULL};
    client->token = text_or(given, is_own ? text_or(setting_token(), stored(LAYOUT_TOKEN))
                                          : config_token_for_others());
    if (client->token && strpbrk(client->token, " \t\r\n"))
        return fail(err, ERR_INVALID,
                    "The access token has a space in it. Check how it was copied.");
    return true;
}

static void check_option(CURLcode code, const char *name)
{
    if (code != CURLE_OK)
        fatal("libcurl refused %s: %s", name, curl_easy_strerror(code));
}

static long status_of(const struct call *call)
{
    long status = 0;
    return curl_easy_getinfo(call->curl, CURLINFO_RESPONSE_CODE, &status) == CURLE_OK ? status : 0;
}

static size_t on_bytes(char *bytes, size_t size, size_t count, void *context)
{
    struct call *call = context;
    size_t len = size * count;

    if (call->listener && status_of(call) == 200)
        return lines_feed(&call->events, bytes, len) ? len : 0;
    if (call->draft && status_of(call) == 200)
        return draft_write(call->draft, bytes, len, &call->unwritten) ? len : 0;
    buf_add(&call->reply, bytes, len);
    return call->reply.full ? 0 : len;
}

static int on_tick(void *context, UNUSED curl_off_t to_get, UNUSED curl_off_t got,
                   UNUSED curl_off_t to_send, UNUSED curl_off_t sent)
{
    const struct listener *listener = context;
    return !listener->wanted(listener->context);
}

static void add_header(struct call *call, const char *name, const char *value)
{
    if (value)
        call->headers = must(curl_slist_append(call->headers, strf("%s: %s", name, value)));
}

static void call_open(struct call *call, const struct client *client, const char *path)
{
    *call = (struct call){client, must(curl_easy_init()), .reply = BUF(MOST_BODY)};
    OPTION(call, CURLOPT_URL, address_join(client->url, path));
    OPTION(call, CURLOPT_USERAGENT, "tadpole/" TADPOLE_VERSION);
    OPTION(call, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_MS);
    OPTION(call, CURLOPT_TIMEOUT_MS, (long)(client->timeout_ms ? client->timeout_ms : USUAL_MS));
    OPTION(call, CURLOPT_NOSIGNAL, 1L);
    OPTION(call, CURLOPT_WRITEFUNCTION, on_bytes);
    OPTION(call, CURLOPT_WRITEDATA, call);
    if (client->host) {
        const char *detour = strf(strchr(client->host, ':') ? "::[%s]:" : "::%s:", client->host);

        call->detour = must(curl_slist_append(NULL, detour));
        OPTION(call, CURLOPT_CONNECT_TO, call->detour);
    }
    if (client->host || address_looks_local(client->url) || text_is(client->url, net_engine_url()))
        OPTION(call, CURLOPT_PROXY, "");
    add_header(call, "Authorization", client->token ? strf("Bearer %s", client->token) : NULL);
}

static void call_close(struct call *call)
{
    curl_easy_cleanup(call->curl);
    curl_slist_free_all(call->headers);
    curl_slist_free_all(call->detour);
    buf_free(&call->reply);
}

static enum error_kind kind_of(long status)
{
    return status == 502 || status == 504 ? ERR_UNAVAILABLE : problem_kind(status);
}

static bool refused(const struct call *call, struct error *err)
{
    long status = status_of(call);
    const char *detail = json_str(json_read(buf_text(&call->reply)), "detail");

    if (status == 401 && call->client->is_elsewhere && !call->client->token)
        return fail(err, ERR_UNAUTHORIZED,
                    "The engine at %s needs an access token, and a data folder's is sent only to "
                    "its own engine's address. Name this engine's folder with --data, give "
                    "its token with --token, or export NEURAL_TOKEN.",
                    call->client->url);
    if (status == 401)
        return fail(err, ERR_UNAUTHORIZED,
                    "The engine at %s %s. Give its data folder with --data, or its token with "
                    "--token or NEURAL_TOKEN.",
                    call->client->url,
                    call->client->token ? "refused the access token" : "needs an access token");
    if (detail)
        return fail(err, kind_of(status), "%s", detail);
    return fail(err, kind_of(status), "%s answered with HTTP status %ld. Is it Tadpole OS?",
                call->client->url, status);
}

static bool perform(struct call *call, struct error *err)
{
    OPTION(call, CURLOPT_HTTPHEADER, call->headers);
    CURLcode code = curl_easy_perform(call->curl);
    long status = status_of(call);

    if (status >= 300)
        return refused(call, err);
    if (code == CURLE_OK || (call->listener && status == 200 && code != CURLE_WRITE_ERROR))
        return true;
    if (code == CURLE_WRITE_ERROR && call->draft)
        return fail(err, ERR_TOO_LARGE, "%s", call->unwritten.detail);
    if (code == CURLE_WRITE_ERROR)
        return fail(err, ERR_TOO_LARGE, "The reply from %s is too large.", call->client->url);
    return fail(err, ERR_UNAVAILABLE,
                "Cannot reach the engine at %s (%s). Start it with \"tadpole up\", or say where it "
                "is with --data or --url.",
                call->client->url, curl_easy_strerror(code));
}

/* Performs and closes a call whose reply is JSON. */
static json_t *finish(struct call *call, struct error *err)
{
    bool answered = perform(call, err);
    json_t *reply = answered ? json_read_own(buf_text(&call->reply)) : NULL;

    if (answered && !reply)
        fail(err, ERR_INTERNAL, "%s did not answer in JSON. Is it Tadpole OS?", call->client->url);
    call_close(call);
    return reply;
}

json_t *client_get(const struct client *client, const char *path, struct error *err)
{
    struct call call;

    call_open(&call, client, path);
    return finish(&call, err);
}

json_t *client_post(const struct client *client, const char *path, const json_t *body,
                    const char *key, struct error *err)
{
    struct call call;

    call_open(&call, client, path);
    add_header(&call, "Content-Type", "application/json");
    add_header(&call, "Idempotency-Key", key);
    OPTION(&call, CURLOPT_POSTFIELDS, body ? json_text(body) : "{}");
    return finish(&call, err);
}

json_t *client_put(const struct client *client, const char *path, const json_t *body,
                   struct error *err)
{
    struct call call;

    call_open(&call, client, path);
    add_header(&call, "Content-Type", "application/json");
    OPTION(&call, CURLOPT_CUSTOMREQUEST, "PUT");
    OPTION(&call, CURLOPT_POSTFIELDS, json_text(body));
    return finish(&call, err);
}

bool client_delete(const struct client *client, const char *path, struct error *err)
{
    struct call call;

    call_open(&call, client, path);
    OPTION(&call, CURLOPT_CUSTOMREQUEST, "DELETE");

    bool ok = perform(&call, err);
    call_close(&call);
    return ok;
}

json_t *client_remove(const struct client *client, const char *path, struct error *err)
{
    struct call call;

    call_open(&call, client, path);
    OPTION(&call, CURLOPT_CUSTOMREQUEST, "DELETE");
    return finish(&call, err);
}

json_t *client_list(const struct client *client, const char *path, struct error *err)
{
    json_t *items = json_array();

    for (int number = 1;; number++) {
        const char *query = strf("%cper_page=100&page=%d", strchr(path, '?') ? '&' : '?', number);
        json_t *page = client_get(client, strf("%s%s", path, query), err);
        if (!page)
            return NULL;
        EACH (item, json_get(page, "data"))
            PUSH(items, item);
        if (number >= json_int(page, "total_pages"))
            return items;
    }
}

bool client_upload(const struct client *client, const char *path, const char *bytes, size_t len,
                   struct error *err)
{
    struct call call;

    call_open(&call, client, path);
    add_header(&call, "Content-Type", "application/octet-stream");
    OPTION(&call, CURLOPT_CUSTOMREQUEST, "PUT");
    OPTION(&call, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)len);
    OPTION(&call, CURLOPT_POSTFIELDS, bytes);

    bool stored = perform(&call, err);
    call_close(&call);
    return stored;
}

char *client_download(const struct client *client, const char *path, size_t *len, struct error *err)
{
    struct call call;

    call_open(&call, client, path);
    bool fetched = perform(&call, err);
    *len = call.reply.len;

    char *bytes = fetched ? buf_finish(&call.reply) : NULL;
    call_close(&call);
    return bytes;
}

bool client_save(const struct client *client, const char *path, struct draft *draft,
                 struct error *err)
{
    struct call call;

    call_open(&call, client, path);
    call.draft = draft;
    OPTION(&call, CURLOPT_TIMEOUT_MS, 0L);
    OPTION(&call, CURLOPT_LOW_SPEED_LIMIT, 1L);
    OPTION(&call, CURLOPT_LOW_SPEED_TIME, (long)(USUAL_MS / SECOND));

    bool saved = perform(&call, err);
    call_close(&call);
    return saved;
}

bool client_listen(const struct client *client, const char *path, const char *last_id,
                   const struct listener *listener, struct error *err)
{
    struct call call;

    call_open(&call, client, path);
    call.listener = listener;
    lines_init(&call.events, true, listener->on_event, listener->context);
    add_header(&call, "Accept", "text/event-stream");
    add_header(&call, "Last-Event-ID", last_id && field_is_line(last_id) ? last_id : NULL);
    OPTION(&call, CURLOPT_TIMEOUT_MS, 0L);
    OPTION(&call, CURLOPT_TCP_KEEPALIVE, 1L);
    OPTION(&call, CURLOPT_NOPROGRESS, 0L);
    OPTION(&call, CURLOPT_XFERINFOFUNCTION, on_tick);
    OPTION(&call, CURLOPT_XFERINFODATA, listener);

    /* An event cut short is not delivered: it comes again when the caller resumes. */
    bool opened = perform(&call, err);
    lines_free(&call.events);
    call_close(&call);
    return opened;
}
