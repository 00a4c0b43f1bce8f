#include "cli/probe.h"

#include <ctype.h>
#include <errno.h>
#include <fastcgi.h>
#include <hiredis.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/client.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/messages.h"
#include "lib/redis_address.h"
#include "lib/server.h"
#include "lib/text.h"
#include "supervisor/net.h"

#define PATIENCE_SECS 3
#define MOST_HOST 32

static const struct timeval patience = {.tv_sec = PATIENCE_SECS};

const char *probe_worker_name(void)
{
    char host[HOST_NAME_MAX + 1] = "";

    (void)gethostname(host, sizeof host - 1);
    for (char *c = host; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '-';
    return strf("worker-%.*s", MOST_HOST, host);
}

/* The reply's text, which is empty for none. On failure: NULL. */
static const char *take_reply(const redisContext *redis, redisReply *reply, struct error *err)
{
    const char *text = NULL;

    if (reply && reply->type != REDIS_REPLY_ERROR)
        text = strf("%s", text_or(reply->str, ""));
    else
        fail(err, ERR_UNAVAILABLE, "Redis at %s cannot be used: %s. Start it, or mend REDIS_URL.",
             redis_address()->shown, reply ? reply->str : redis->errstr);
    freeReplyObject(reply);
    return text;
}

/* The keeper's latest report, or an empty object if it is silent. On failure: NULL. */
static const json_t *read_status(struct error *err)
{
    const struct redis_address *at = redis_address();
    redisContext *redis = must(*at->socket ? redisConnectUnixWithTimeout(at->socket, patience)
                                           : redisConnectWithTimeout(at->host, at->port, patience));
    const char *text = "";

    if (redis->err || redisSetTimeout(redis, patience) != REDIS_OK)
        text = take_reply(redis, NULL, err);
    if (text && *at->password)
        text = take_reply(redis, redisCommand(redis, "AUTH %s %s", at->user, at->password), err);
    if (text)
        text = take_reply(redis, redisCommand(redis, "GET %s", KEY_STATUS), err);
    redisFree(redis);
    if (!text)
        return NULL;

    const json_t *status = json_read(text);
    return status ? status : json_object();
}

static bool probe_keeper(struct error *err)
{
    const json_t *status = read_status(err);

    return status && (json_object_size(status) > 0 ||
                      fail(err, ERR_UNAVAILABLE, "The keeper has not reported. See its log."));
}

static bool probe_worker(struct error *err)
{
    const json_t *status = read_status(err);

    EACH (worker, json_get(status, "worker_list"))
        if (text_starts(json_str(worker, "id"), strf("%s-", probe_worker_name())))
            return true;
    return status &&
           fail(err, ERR_UNAVAILABLE, "The keeper hears no worker of this host. See their logs.");
}

/* The kernel accepts connections for a frozen server too, so only an answer counts. */
static bool exchange(const struct service *service, const char *question, size_t len,
                     struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char answer[KIB];

    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s",
                   server_socket(service->ready_file));
    errno = ECONNRESET;
    bool answered = fd >= 0 &&
                    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
                    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
                    connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                    send(fd, question, len, MSG_NOSIGNAL) == (ssize_t)len &&
                    recv(fd, answer, sizeof answer, 0) > 0;
    if (!answered)
        fail(err, ERR_UNAVAILABLE, "%s does not answer at %s: %s. See its log.", service->name,
             address.sun_path, errno == EAGAIN ? "it took too long" : strerror(errno));
    if (fd >= 0)
        (void)close(fd);
    return answered;
}

/* Every length here fits in one byte. */
static void add_record(struct buf *out, char type, const char *bytes, size_t len)
{
    const char header[FCGI_HEADER_LEN] = {FCGI_VERSION_1, type, 0, 1, 0, (char)len};

    buf_add(out, header, sizeof header);
    buf_add(out, bytes, len);
}

static const char *parameter(const char *name, const char *value)
{
    return strf("%c%c%s%s", (int)strlen(name), (int)strlen(value), name, value);
}

/* Asks for the engine's health, as nginx would. */
static bool probe_fcgi(struct error *err)
{
    const char begin[sizeof(FCGI_BeginRequestBody)] = {0, FCGI_RESPONDER};
    const char *parameters =
        strf("%s%s%s", parameter("REQUEST_METHOD", "GET"), parameter("REQUEST_URI", HEALTH_PATH),
             parameter("REMOTE_ADDR", "127.0.0.1"));
    struct buf request = BUF(KIB);

    add_record(&request, FCGI_BEGIN_REQUEST, begin, sizeof begin);
    add_record(&request, FCGI_PARAMS, parameters, strlen(parameters));
    add_record(&request, FCGI_PARAMS, "", 0);
    add_record(&request, FCGI_STDIN, "", 0);

    bool answered = exchange(&services[SERVICE_FCGI], buf_text(&request), request.len, err);
    buf_free(&request);
    return answered;
}

/* The relay refuses this, having no grant. */
static const char relay_question[] = "GET / HTTP/1.1\r\nHost: probe\r\n\r\n";

/* An error of nginx's own, so that it does not matter whether the servers behind it are up. */
static bool probe_nginx(struct error *err)
{
    const struct client client = {net_engine_url(), .timeout_ms = PATIENCE_SECS * SECOND};

    return client_get(&client, "/.probe", err) || err->kind == ERR_NOT_FOUND ||
           fail(err, ERR_UNAVAILABLE, "nginx does not answer at %s. See its log.", client.url);
}

bool probe_service(const struct service *service, struct error *err)
{
    if (chdir(setting_text(SET_DATA)) != 0 && chdir("/") != 0)
        return fail_errno(err, "Cannot enter the data folder");
    switch (service - services) {
    case SERVICE_REDIS:
        return read_status(err) != NULL;
    case SERVICE_KEEPER:
        return probe_keeper(err);
    case SERVICE_WORKER:
        return probe_worker(err);
    case SERVICE_FCGI:
        return probe_fcgi(err);
    case SERVICE_RELAY:
        return exchange(service, relay_question, strlen(relay_question), err);
    default:
        return probe_nginx(err);
    }
}
