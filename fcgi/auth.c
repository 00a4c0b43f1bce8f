#include "fcgi/auth.h"

#include <string.h>

#include "fcgi/reply.h"
#include "fcgi/throttle.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/sessions.h"

#define SCHEME "Bearer "
#define SUBPROTOCOL "bearer."
#define INVALID_TOKEN "Bearer error=\"invalid_token\""

static const char *header_token(const struct request *req)
{
    const char *header = request_header(req, "Authorization");

    if (!header || strncasecmp(header, SCHEME, strlen(SCHEME)) != 0)
        return NULL;
    return text_trim(header + strlen(SCHEME));
}

/* A browser cannot put a header on a WebSocket. */
static const char *subprotocol_token(const struct request *req)
{
    if (!req->route || req->route->gives != GIVES_SOCKET)
        return NULL;
    EACH (offer, request_split(request_header(req, "Sec-WebSocket-Protocol")))
        if (text_starts(json_string_value(offer), SUBPROTOCOL))
            return json_string_value(offer) + strlen(SUBPROTOCOL);
    return NULL;
}

const char *auth_token(const struct request *req)
{
    return text_or(header_token(req), subprotocol_token(req));
}

/* A browser whose session has ended sends its token several times at once, and must not be barred
 * for that. Nobody could guess one. */
static bool check_session(struct request *req, const char *token)
{
    bool is_open = session_is_open(req->db, SESSION_TOKEN, token);

    if (!db_check(req->db, &req->err))
        return false;
    if (is_open)
        return true;
    reply_header(req, "WWW-Authenticate", INVALID_TOKEN);
    return fail(&req->err, ERR_UNAUTHORIZED, "This session has ended. Sign in again.");
}

bool auth_check(struct request *req)
{
    if (req->route && req->route->is_public)
        return true;

    const char *token = auth_token(req);
    req->caller = (struct caller){.name = ACTOR_OPERATOR};
    if (token && secret_equal(token, setting_token()))
        return true;
    if (session_has_form(token))
        return check_session(req, token);
    throttle_note_failed_sign_in(req);
    reply_header(req, "WWW-Authenticate", token ? INVALID_TOKEN : "Bearer");
    return fail(&req->err, ERR_UNAUTHORIZED, "%s Send \"Authorization: Bearer <NEURAL_TOKEN>\".",
                token ? "The access token is wrong." : "The access token is missing.");
}
