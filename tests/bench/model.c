/* A scripted model that costs next to nothing, so that a benchmark measures its caller.
 *
 * It prints its port, then speaks OpenAI's chat completions. The model's name is the script:
 *
 *   calls-N    N turns with one read_file call each, then an answer
 *              as calls-N-slow, each takes 50 to 150 ms, evenly spread
 *   fan-N      N spawn_subagent calls at once, then an answer; a helper takes a second to answer
 *   held       starts its answer, and ends it only at POST /release; so do the helpers of
 * fan-N-held
 *
 * GET /stats gives {requests, answers, held, unread (results that were not a note), first_at, gaps:
 * [[microseconds, bytes]]} and starts them afresh. A gap is from the end of one reply to the end of
 * the next request in the same run, so gaps mean something only while a single run is going.
 * first_at is by CLOCK_MONOTONIC. GET /peek gives the counts and leaves them. */
#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

#include "lib/buf.h"

#define MOST_BYTES (64 * MIB)
#define NOTES 1000 /* as in rig.py: too many for any cache of ours to hold */
#define CHUNK "{\"id\":\"c\",\"object\":\"chat.completion.chunk\",\"created\":1,\"model\":\"m\","
#define USAGE "\"usage\":{\"prompt_tokens\":%zu,\"completion_tokens\":12,\"total_tokens\":%zu}}"
#define STREAM_HEAD                                                                                \
    "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"

struct peer {
    int fd;
    struct event *readable, *writable, *later;
    struct buf in;
    struct evbuffer *out;
    size_t tokens;
    long results, calls; /* of a script of calls: how many are done, and wanted */
    bool held;
    struct peer *prev, *next;
};

static struct event_base *base;
static struct peer *peers;
static struct {
    long requests, answers, held, unread, notes_asked;
    long long first_at, replied_at;
    struct buf gaps;
} stats;

static long long microseconds(void)
{
    struct timespec now;

    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static void flush(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct peer *peer = context;

    (void)evbuffer_write(peer->out, peer->fd);
    if (evbuffer_get_length(peer->out) > 0)
        (void)event_add(peer->writable, NULL);
}

static void send_event(struct peer *peer, const char *data)
{
    (void)evbuffer_add_printf(peer->out, "%zx\r\ndata: %s\n\n\r\n", strlen(data) + 8, data);
}

static void send_delta(struct peer *peer, const char *members, const char *finish)
{
    char data[1024];

    (void)snprintf(data, sizeof data,
                   CHUNK "\"choices\":[{\"index\":0,\"delta\":{%s},\"finish_reason\":%s}]}",
                   members, finish);
    send_event(peer, data);
}

static void begin(struct peer *peer)
{
    (void)evbuffer_add(peer->out, STREAM_HEAD, sizeof STREAM_HEAD - 1);
    send_delta(peer, "\"role\":\"assistant\",\"content\":\"\"", "null");
}

static void end(struct peer *peer, const char *finish)
{
    char data[512];

    send_delta(peer, "", finish);
    (void)snprintf(data, sizeof data, CHUNK "\"choices\":[]," USAGE, peer->tokens,
                   peer->tokens + 12);
    send_event(peer, data);
    send_event(peer, "[DONE]");
    (void)evbuffer_add(peer->out, "0\r\n\r\n", 5);
    stats.replied_at = microseconds();
    flush(-1, 0, peer);
}

static void send_call(struct peer *peer, long turn, long index, const char *name,
                      const char *arguments)
{
    char members[512];

    (void)snprintf(members, sizeof members,
                   "\"tool_calls\":[{\"index\":%ld,\"id\":\"call_%ld_%ld\",\"type\":\"function\","
                   "\"function\":{\"name\":\"%s\",\"arguments\":\"\"}}]",
                   index, turn, index, name);
    send_delta(peer, members, "null");
    (void)snprintf(members, sizeof members,
                   "\"tool_calls\":[{\"index\":%ld,\"function\":{\"arguments\":\"%s\"}}]", index,
                   arguments);
    send_delta(peer, members, "null");
}

static void answer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    send_delta(context, "\"content\":\"All \"", "null");
    send_delta(context, "\"content\":\"done.\"", "null");
    stats.answers++;
    end(context, "\"stop\"");
}

static long count_of(const char *text, const char *part)
{
    long count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static long number_after(const char *text, const char *prefix)
{
    const char *at = strstr(text, prefix);

    return at ? strtol(at + strlen(prefix), NULL, 10) : 0;
}

static void fan_out(struct peer *peer, long helpers)
{
    char arguments[128];

    for (long i = 0; i < helpers; i++) {
        (void)snprintf(arguments, sizeof arguments,
                       "{\\\"agent_id\\\":\\\"specialist-%ld\\\",\\\"message\\\":\\\"Study.\\\"}",
                       i);
        send_call(peer, 0, i, "spawn_subagent", arguments);
    }
    end(peer, "\"tool_calls\"");
}

static void take_turn(evutil_socket_t fd, short what, void *context)
{
    struct peer *peer = context;
    char arguments[64];

    if (peer->results >= peer->calls) {
        answer(fd, what, peer);
        return;
    }
    (void)snprintf(arguments, sizeof arguments, "{\\\"filename\\\":\\\"note-%ld.txt\\\"}",
                   stats.notes_asked++ % NOTES);
    send_call(peer, peer->results, 0, "read_file", arguments);
    end(peer, "\"tool_calls\"");
}

static void chat(struct peer *peer, const char *body, size_t len)
{
    long long now = microseconds();
    long results = count_of(body, "\"tool_call_id\"");
    long helpers = number_after(body, "\"fan-");

    if (stats.requests++ == 0)
        stats.first_at = now;
    if (results > 0)
        buf_printf(&stats.gaps, "%s[%lld,%zu]", stats.gaps.len ? "," : "", now - stats.replied_at,
                   len);
    if (!helpers)
        stats.unread += results - count_of(body, "second cupboard");
    peer->tokens = len / 4;
    peer->results = results;
    peer->calls = number_after(body, "\"calls-");
    begin(peer);
    bool is_helper = helpers && strstr(body, "You were recruited");
    if (strstr(body, "held\"") && (is_helper || !helpers)) {
        send_delta(peer, "\"content\":\"Thinking it over. \"", "null");
        flush(-1, 0, peer);
        peer->held = true;
        stats.held++;
    } else if (is_helper) {
        (void)event_add(peer->later, &(struct timeval){.tv_sec = 1});
    } else if (helpers && !results) {
        fan_out(peer, helpers);
    } else if (strstr(body, "-slow\"")) {
        /* With one fixed delay the runs would march in step, as no real model's do. */
        long ms = 50 + stats.requests * 37 % 101;
        (void)event_add(peer->later, &(struct timeval){.tv_usec = ms * 1000});
    } else {
        take_turn(-1, 0, peer);
    }
}

static void release(void)
{
    for (struct peer *peer = peers; peer; peer = peer->next) {
        if (peer->held)
            answer(-1, 0, peer);
        peer->held = false;
    }
    stats.held = 0;
}

static void report(struct peer *peer, bool afresh)
{
    struct buf body = BUF(MOST_BYTES);

    buf_printf(&body,
               "{\"unread\":%ld,\"requests\":%ld,\"answers\":%ld,\"held\":%ld,\"first_at\":%lld,"
               "\"gaps\":[%s]}",
               stats.unread, stats.requests, stats.answers, stats.held, stats.first_at,
               afresh ? buf_text(&stats.gaps) : "");
    (void)evbuffer_add_printf(peer->out, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n%s",
                              body.len, body.data);
    flush(-1, 0, peer);
    buf_free(&body);
    if (afresh) {
        stats.requests = stats.answers = 0;
        buf_clear(&stats.gaps);
    }
}

static void serve(struct peer *peer)
{
    const char *request = buf_text(&peer->in);
    const char *gap = strstr(request, "\r\n\r\n");
    const char *length = gap ? strcasestr(request, "\ncontent-length:") : NULL;
    size_t len = length && length < gap ? strtoul(strchr(length, ':') + 1, NULL, 10) : 0;

    if (!gap || peer->in.len < (size_t)(gap + 4 - request) + len)
        return;
    if (strncmp(request, "POST /release", 13) == 0)
        release();
    if (strncmp(request, "POST /v1/chat/completions", 25) == 0)
        chat(peer, gap + 4, len);
    else
        report(peer, strncmp(request, "GET /stats", 10) == 0);
    buf_free(&peer->in);
}

static void on_readable(evutil_socket_t fd, UNUSED short what, void *context)
{
    static char bytes[256 * KIB];
    struct peer *peer = context;
    ssize_t got = read(fd, bytes, sizeof bytes);

    if (got > 0) {
        buf_add(&peer->in, bytes, (size_t)got);
        serve(peer);
        return;
    }
    stats.held -= peer->held;
    DL_DELETE(peers, peer);
    event_free(peer->readable);
    event_free(peer->writable);
    event_free(peer->later);
    evbuffer_free(peer->out);
    buf_free(&peer->in);
    (void)close(fd);
    free(peer);
}

static void on_accept(UNUSED struct evconnlistener *listener, evutil_socket_t fd,
                      UNUSED struct sockaddr *from, UNUSED int len, UNUSED void *context)
{
    struct peer *peer = xalloc(sizeof *peer);

    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    *peer = (struct peer){fd,
                          must(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, peer)),
                          must(event_new(base, fd, EV_WRITE, flush, peer)),
                          must(evtimer_new(base, take_turn, peer)),
                          BUF(MOST_BYTES),
                          must(evbuffer_new())};
    DL_APPEND(peers, peer);
    (void)event_add(peer->readable, NULL);
}

int main(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct event_config *config = must(event_config_new());
    socklen_t len = sizeof address;

    (void)signal(SIGPIPE, SIG_IGN);
    (void)event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER);
    base = must(event_base_new_with_config(config));
    stats.gaps = BUF(MOST_BYTES);

    struct evconnlistener *listener =
        must(evconnlistener_new_bind(base, on_accept, NULL, 0, 65535, (void *)&address, (int)len));
    if (getsockname(evconnlistener_get_fd(listener), (void *)&address, &len) != 0 ||
        printf("%d\n", ntohs(address.sin_port)) < 0 || fflush(stdout) != 0)
        return EXIT_FAILURE;
    return event_base_dispatch(base);
}
