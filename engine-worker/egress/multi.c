#include "engine-worker/egress/multi.h"

#include <event2/event.h>

#include "lib/arena.h"
#include "lib/log.h"
#include "lib/loop.h"

#define IDLE_CONNECTIONS 256L

static CURLM *multi;
static struct timer *timeout;
static void (*finished)(CURL *transfer, CURLcode result);

static void act(curl_socket_t socket, int events)
{
    int count = 0;
    CURLMcode code = curl_multi_socket_action(multi, socket, events, &count);

    if (code != CURLM_OK)
        log_error("libcurl: %s", curl_multi_strerror(code));
    for (CURLMsg *message; (message = curl_multi_info_read(multi, &count));) {
        SCOPE;
        if (message->msg == CURLMSG_DONE)
            finished(message->easy_handle, message->data.result);
    }
}

static void on_ready(evutil_socket_t socket, short what, UNUSED void *context)
{
    act(socket, (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timeout(UNUSED void *context)
{
    act(CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(UNUSED CURL *transfer, curl_socket_t socket, int wanted,
                        UNUSED void *context, void *old_event)
{
    if (old_event)
        event_free(old_event);
    if (wanted == CURL_POLL_REMOVE)
        return 0;

    int what = (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0);
    struct event *event =
        must(event_new(loop_base(), socket, (short)(what | EV_PERSIST), on_ready, NULL));
    if (event_add(event, NULL) != 0 || curl_multi_assign(multi, socket, event) != CURLM_OK)
        fatal("cannot watch a connection");
    return 0;
}

static int set_timeout(UNUSED CURLM *handle, long ms, UNUSED void *context)
{
    if (ms < 0)
        timer_cancel(timeout);
    else
        timer_after(timeout, ms);
    return 0;
}

bool multi_init(void (*on_finished)(CURL *transfer, CURLcode result))
{
    finished = on_finished;
    timeout = timer_new(on_timeout, NULL);
    multi = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_multi_init() : NULL;
    return multi && curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket) == CURLM_OK &&
           curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timeout) == CURLM_OK &&
           curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, IDLE_CONNECTIONS) == CURLM_OK;
}

void multi_free(void)
{
    (void)curl_multi_cleanup(multi);
    curl_global_cleanup();
    timer_free(timeout);
}

bool multi_add(CURL *transfer)
{
    return curl_multi_add_handle(multi, transfer) == CURLM_OK;
}

void multi_remove(CURL *transfer)
{
    (void)curl_multi_remove_handle(multi, transfer);
}
