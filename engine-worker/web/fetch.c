/* fetch.c - fetch_url: download, one guarded request for each redirect; have tadpole-reader turn
 * the bytes into text, and hand the model one part of that. */
#include <inttypes.h>
#include <string.h>

#include "engine-worker/egress/egress.h"
#include "engine-worker/ingest/document.h"
#include "engine-worker/web/media.h"
#include "engine-worker/web/web.h"
#include "lib/address.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/handled.h"
#include "lib/text.h"
#include "lib/untrusted.h"
#include "lib/url.h"

#define MOST_REDIRECTS 5
#define MOST_URL_BYTES (8 * KIB)
#define MOST_TEXT_MIB 5
#define MOST_PACKED_MIB 20
#define DOWNLOAD_SECS 30
#define READING_SECS 20
#define PACKED_READING_SECS 60
#define SHOWN_BYTES 300
#define ACCEPTED "text/html, text/*;q=0.9, application/json;q=0.9, */*;q=0.5"

struct fetch {
    struct egress *request;
    struct document_job *reader;
    const char *first_url, *url, *type; /* in the act's arena */
    int redirects;
    int64_t deadline;
    struct buf download;
};

static const char *redirect_note(const struct fetch *fetch)
{
    if (fetch->redirects == 0)
        return "";
    return strf(" (redirected from %s%s)", text_clip(fetch->first_url, SHOWN_BYTES),
                text_is(address_host(fetch->first_url), address_host(fetch->url))
                    ? ""
                    : ", which is another host");
}

static void give_up(struct act *act, const char *why, const json_t *more)
{
    const struct fetch *fetch = act->state;

    act_end(act,
            strf("Could not read %s%s. %s", text_clip(fetch->url, SHOWN_BYTES),
                 redirect_note(fetch), why),
            true, more);
}

/* Nothing but the operator's settings could make another try do better. */
static void refuse(struct act *act, const char *why)
{
    const struct fetch *fetch = act->state;
    json_t *more = OBJECT(KV("refused", json_true()));

    if (json_bool(act->order.warrant, "private"))
        PUT(more, "host", address_host(fetch->url));
    if (fetch->redirects > 0) /* the last one was not followed after all */
        (void)json_array_remove(act->redirects, (size_t)fetch->redirects - 1);
    give_up(act, why, more);
}

/* With no excerpt, the download was empty. */
static void hand_over(struct act *act, const json_t *excerpt)
{
    const struct fetch *fetch = act->state;
    const char *part = text_or(json_str(excerpt, "text"), "");
    const char *repairs =
        strstr(part, "\uFFFD") ? "\n[Each \uFFFD stands for bytes that were not text.]" : "";
    const char *rest =
        json_str(excerpt, "next")
            ? strf("\n[The text has %s. For more, call fetch_url with the same url and %s.]",
                   json_str(excerpt, "extent"), json_str(excerpt, "next"))
            : "";
    const json_t *file = excerpt ? json_get(excerpt, "file") : handled_bytes("", FILE_READ, "", 0);
    const json_t *fetched = OBJECT(KV("url", fetch->url), KV("sha256", json_get(file, "sha256")),
                                   KV("bytes", json_get(file, "bytes")));

    act_end(act,
            strf("Fetched %s%s.\n%s%s%s", text_clip(fetch->url, SHOWN_BYTES), redirect_note(fetch),
                 *part ? untrusted_wrap(part) : "It is empty.", repairs, rest),
            false, OBJECT(KV("untrusted", json_true()), KV("fetched", fetched)));
}

/* A stranger's page is never parsed outside the sandbox. */
static void on_read(void *context, json_t *result, const struct error *err)
{
    struct act *act = context;
    struct fetch *fetch = act->state;

    fetch->reader = NULL;
    if (result)
        hand_over(act, result);
    else if (err->kind == ERR_UNAVAILABLE)
        give_up(act, err->detail, OBJECT(KV("refused", json_true())));
    else
        give_up(act, strf("%s Its type is %s.", err->detail, text_or(fetch->type, "not given")),
                NULL);
}

static bool is_packed(const struct fetch *fetch)
{
    return media_may_be_packed(text_or(fetch->type, ""), buf_text(&fetch->download));
}

static bool is_too_large(const struct fetch *fetch)
{
    return fetch->download.full || (fetch->download.len > MOST_TEXT_MIB * MIB && !is_packed(fetch));
}

static void start_reader(struct act *act, const char *format, const char *charset)
{
    struct fetch *fetch = act->state;
    struct error err = {0};
    int64_t secs = is_packed(fetch) ? PACKED_READING_SECS : READING_SECS;

    fetch->reader = document_start(&(struct document_plan){.format = format,
                                                           .bytes = buf_text(&fetch->download),
                                                           .len = fetch->download.len,
                                                           .excerpt = act->order.arguments,
                                                           .charset = charset,
                                                           .base = fetch->url,
                                                           .most_ms = secs * SECOND,
                                                           .on_done = on_read,
                                                           .context = act},
                                   &err);
    buf_free(&fetch->download);
    if (!fetch->reader)
        give_up(act, err.detail, NULL);
}

static void on_head(void *context, const struct egress_outcome *so_far)
{
    struct act *act = context;
    struct fetch *fetch = act->state;

    fetch->type = arena_strdup(&act->arena, media_type(egress_header(so_far, "content-type")));
}

/* The bytes are already decompressed, so the ceiling bounds that too. */
static bool on_data(void *context, const char *bytes, size_t len)
{
    struct act *act = context;
    struct fetch *fetch = act->state;

    buf_add(&fetch->download, bytes, len);
    return !is_too_large(fetch) &&
           (is_packed(fetch) ||
            media_format(fetch->type, buf_text(&fetch->download), fetch->download.len));
}

static void request(struct act *act, const char *url);

static void follow(struct act *act, const char *location)
{
    struct fetch *fetch = act->state;
    const char *url = url_resolve(fetch->url, location);

    if (fetch->redirects == MOST_REDIRECTS) {
        give_up(act, strf("It redirects more than %d times.", MOST_REDIRECTS), NULL);
    } else if (!address_host(url) || strlen(url) > MOST_URL_BYTES) {
        give_up(act, "It redirects to something other than a plain http or https address.", NULL);
    } else if (!act->outcome) { /* or privacy mode came on, and its report is on the way */
        scope_enter(&act->arena);
        act->redirects = act->redirects ? act->redirects : json_array();
        PUSH(act->redirects, address_host(url));
        scope_leave(&act->arena);
        fetch->redirects++;
        request(act, url);
    }
}

static void on_done(void *context, const struct egress_outcome *outcome)
{
    struct act *act = context;
    struct fetch *fetch = act->state;
    const char *header = egress_header(outcome, "content-type");
    const char *location = egress_header(outcome, "location");
    const char *type = media_type(header);
    const char *format = media_format(type, buf_text(&fetch->download), fetch->download.len);

    fetch->request = NULL;
    if (outcome->blocked)
        refuse(act, outcome->failure);
    else if (outcome->status / 100 == 3 && location)
        follow(act, location);
    else if (outcome->status >= 300)
        give_up(act, strf("The server answered HTTP %ld.", outcome->status), NULL);
    else if (is_too_large(fetch))
        give_up(
            act,
            strf("It is larger than %d MiB.", is_packed(fetch) ? MOST_PACKED_MIB : MOST_TEXT_MIB),
            NULL);
    else if (!format)
        give_up(
            act,
            strf("Its type is %s, and only web pages, text, PDF, DOCX and XLSX can be read.", type),
            NULL);
    else if (outcome->failure && clock_steady() >= fetch->deadline - SECOND)
        give_up(act, strf("It took more than %d seconds.", DOWNLOAD_SECS), NULL);
    else if (outcome->failure)
        give_up(act, strf("The request failed: %s", outcome->failure), NULL);
    else if (fetch->download.len == 0)
        hand_over(act, NULL);
    else
        start_reader(act, format, media_charset(header));
}

static void request(struct act *act, const char *url)
{
    struct fetch *fetch = act->state;
    bool private = json_bool(act->order.warrant, "private");
    struct error err = {0};

    fetch->url = arena_strdup(&act->arena, url);

    /* Even looking a name up would tell it to whoever serves that name. */
    if (private && !address_looks_local(url)) {
        refuse(act, "Privacy mode allows only the local addresses in FETCH_ALLOW.");
        return;
    }
    fetch->request = egress_start(
        &(struct egress_request){.url = url,
                                 .headers = OBJECT(KV("Accept", ACCEPTED)),
                                 .private = private,
                                 .guarded = true,
                                 .allowed = json_str(act->order.warrant, "allowed"),
                                 .silence_ms = max64(fetch->deadline - clock_steady(), 1),
                                 .may_send = act->order.may_act,
                                 .on_head = on_head,
                                 .on_data = on_data,
                                 .on_done = on_done,
                                 .context = act},
        &err);
    if (!fetch->request)
        give_up(act, err.detail, NULL);
}

static void begin(struct act *act)
{
    struct fetch *fetch = act->state;
    const char *given = json_str(act->order.arguments, "url");
    const char *url = url_resolve(NULL, given);

    fetch->download = BUF(MOST_PACKED_MIB * MIB);
    fetch->deadline = clock_steady() + DOWNLOAD_SECS * SECOND;
    fetch->first_url = arena_strdup(&act->arena, url);
    if (address_host(url) && strlen(url) <= MOST_URL_BYTES)
        request(act, url);
    else
        act_fail(act, "The url must begin with http:// or https://, hold no user name or password, "
                      "and be at most 8 KiB long.");
}

static void release(struct act *act)
{
    struct fetch *fetch = act->state;

    if (fetch->request)
        egress_cancel(fetch->request);
    document_cancel(fetch->reader);
    buf_free(&fetch->download);
}

const struct performer fetch_performer = {"fetch", sizeof(struct fetch), begin, release};
