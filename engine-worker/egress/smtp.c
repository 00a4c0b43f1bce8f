#include "engine-worker/egress/smtp.h"

#include <curl/curl.h>
#include <stdio.h>
#include <string.h>

#include "engine-worker/egress/sealed.h"
#include "lib/address.h"
#include "lib/text.h"

#define CONNECT_SECS 20L
#define MOST_SECS 300L
#define MOST_REFUSAL_BYTES 300

struct session {
    const struct smtp_request *request;
    size_t len, sent;
    bool blocked;
    char refusal[1024]; /* the server's latest reply, if that was a 4xx or 5xx */
    char failure[CURL_ERROR_SIZE];
};

static size_t on_read(char *into, size_t size, size_t count, void *context)
{
    struct session *session = context;
    size_t left = session->len - session->sent;
    size_t len = left < size * count ? left : size * count;

    if (!session->request->may_send(session->request->stopped))
        return CURL_READFUNC_ABORT;
    memcpy(into, session->request->text + session->sent, len);
    session->sent += len;
    return len;
}

static size_t on_reply(char *line, UNUSED size_t one, size_t len, void *context)
{
    struct session *session = context;
    size_t kept = strlen(session->refusal);

    if (len > 0 && (*line == '4' || *line == '5'))
        (void)snprintf(session->refusal + kept, sizeof session->refusal - kept, "%.*s ",
                       (int)strcspn(text_copy(line, len), "\r\n"), line);
    else if (!text_starts(text_copy(line, len), "221")) /* its goodbye */
        session->refusal[0] = '\0';
    return len;
}

static int on_progress(void *context, UNUSED curl_off_t to_get, UNUSED curl_off_t got,
                       UNUSED curl_off_t to_put, UNUSED curl_off_t put)
{
    const struct session *session = context;

    return *session->request->stopped;
}

static curl_socket_t open_socket(void *context, UNUSED curlsocktype purpose,
                                 struct curl_sockaddr *to)
{
    struct session *session = context;

    session->blocked = session->request->local && !address_is_local(&to->addr);
    return session->blocked ? CURL_SOCKET_BAD
                            : socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
}

#define SET(option, value) (curl_easy_setopt(curl, option, value) == CURLE_OK)

static bool configure(CURL *curl, struct session *session, struct curl_slist *recipients)
{
    const struct smtp_request *request = session->request;
    bool verify = !request->local || text_starts(request->server, "smtps:");
    long tls = request->password && !request->local ? CURLUSESSL_ALL : CURLUSESSL_TRY;

    return SET(CURLOPT_URL, request->server) && SET(CURLOPT_PROXY, "") &&
           SET(CURLOPT_USE_SSL, tls) && SET(CURLOPT_SSL_VERIFYPEER, (long)verify) &&
           SET(CURLOPT_SSL_VERIFYHOST, verify ? 2L : 0L) && SET(CURLOPT_USERNAME, request->user) &&
           SET(CURLOPT_PASSWORD, request->password) && SET(CURLOPT_MAIL_FROM, request->from) &&
           SET(CURLOPT_MAIL_RCPT, recipients) && SET(CURLOPT_UPLOAD, 1L) &&
           SET(CURLOPT_INFILESIZE_LARGE, (curl_off_t)session->len) &&
           SET(CURLOPT_READFUNCTION, on_read) && SET(CURLOPT_READDATA, session) &&
           SET(CURLOPT_HEADERFUNCTION, on_reply) && SET(CURLOPT_HEADERDATA, session) &&
           SET(CURLOPT_XFERINFOFUNCTION, on_progress) && SET(CURLOPT_XFERINFODATA, session) &&
           SET(CURLOPT_NOPROGRESS, 0L) && SET(CURLOPT_OPENSOCKETFUNCTION, open_socket) &&
           SET(CURLOPT_OPENSOCKETDATA, session) && SET(CURLOPT_ERRORBUFFER, session->failure) &&
           SET(CURLOPT_NOSIGNAL, 1L) && SET(CURLOPT_CONNECTTIMEOUT, CONNECT_SECS) &&
           SET(CURLOPT_TIMEOUT, MOST_SECS);
}

static struct smtp_outcome explain(const struct session *session, CURLcode code)
{
    const char *cause = text_or(session->failure, curl_easy_strerror(code));
    const char *said = text_trim(text_repair(session->refusal, strlen(session->refusal)));

    said = text_clip(sealed_blank(said, session->request->password), MOST_REFUSAL_BYTES);
    if (session->blocked)
        return (struct smtp_outcome){"The mail server's name looks local but leads to a public "
                                     "address, so nothing was sent. Put its full name in SMTP_URL.",
                                     .blocked = true};
    if (code == CURLE_USE_SSL_FAILED)
        return (struct smtp_outcome){"The mail server does not offer STARTTLS, so the password was "
                                     "not sent. In SMTP_URL, try port 587, or smtps://."};
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return (struct smtp_outcome){
            strf("The mail server's certificate is not trusted, so nothing was sent: %s.", cause)};
    if (code == CURLE_LOGIN_DENIED)
        return (struct smtp_outcome){
            strf("The mail server refused the login (%s). Check SMTP_USER and SMTP_PASSWORD.",
                 text_or(said, cause)),
            *said == '4'};
    if (*said)
        return (struct smtp_outcome){strf("The mail server refused the mail: %s", said),
                                     *said == '4'};
    return (struct smtp_outcome){session->sent == session->len
                                     ? strf("The mail server did not confirm the mail (%s). It may "
                                            "have been sent.",
                                            cause)
                                     : strf("The mail was not sent: %s. Check SMTP_URL.", cause),
                                 .passing = true};
}

struct smtp_outcome smtp_send(const struct smtp_request *request)
{
    struct session session = {request, strlen(request->text)};
    struct curl_slist *recipients = NULL;
    CURL *curl = must(curl_easy_init());

    EACH (address, request->to)
        recipients = must(curl_slist_append(recipients, json_string_value(address)));

    CURLcode code =
        configure(curl, &session, recipients) ? curl_easy_perform(curl) : CURLE_FAILED_INIT;
    struct smtp_outcome outcome =
        code == CURLE_OK ? (struct smtp_outcome){0} : explain(&session, code);
    curl_easy_cleanup(curl);
    curl_slist_free_all(recipients);
    return outcome;
}
