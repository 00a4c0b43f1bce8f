#include "fcgi/auth.h"

#include <string.h>

#include "fcgi/reply.h"
#include "fcgi/throttle.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/credentials.h"
#include "sql/store/sessions.h"
#include "sql/store/tokens.h"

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
    EACH (offer, request_protocols(req))
        if (text_starts(json_string_value(offer), SUBPROTOCOL))
            return json_string_value(offer) + strlen(SUBPROTOCOL);
    return NULL;
}

/* A failure to note it, as on a full disk, must not keep the token from reading. */
static void note_use(struct request *req, const json_t *found)
{
    struct error ignored;

    if (req->is_precheck || clock_now() - json_int(found, "used_at") < MINUTE)
        return;
    db_begin(req->db);
    token_note_use(req->db, req->caller.credential);
    if (!db_commit(req->db, &ignored))
        log_warn("cannot note a token's use: %s", ignored.detail);
}

/* A client whose credential has ended sends it several times at once, and must not be barred for
 * that. Nobody could guess one. */
static bool check_credential(struct request *req, const char *credential, const char *if_ended)
{
    const json_t *found = credential_get(req->db, credential);

    if (!db_check(req->db, &req->err))
        return false;
    if (!found) {
        reply_header(req, "WWW-Authenticate", INVALID_TOKEN);
        return fail(&req->err, ERR_UNAUTHORIZED, "%s", if_ended);
    }
    req->caller = (struct caller){.name = json_str(found, "actor"),
                                  .role = (enum role)role_rank(json_str(found, "role")),
                                  .clusters = json_get(found, "clusters"),
                                  .person = json_str(found, "person"),
                                  .credential = credential,
                                  .is_session = json_bool(found, "is_session")};
    if (!req->caller.is_session)
        note_use(req, found);
    return true;
}

bool auth_check(struct request *req)
{
    if (req->route && req->route->is_public)
        return true;

    const char *token = text_or(header_token(req), subprotocol_token(req));
    if (token && secret_equal(token, setting_token())) {
        req->caller = (struct caller){.name = ACTOR_OPERATOR, .role = ROLE_ADMIN};
        return true;
    }
    if (session_has_form(token))
        return check_credential(req, session_credential(token),
                                "This session has ended. Sign in again.");
    if (token_has_form(token))
        return check_credential(req, token_credential(token),
                                "This API token was revoked, has expired, or is of a person who is "
                                "disabled. Ask for a new one.");
    throttle_note_failed_sign_in(req);
    reply_header(req, "WWW-Authenticate", token ? INVALID_TOKEN : "Bearer");
    return fail(&req->err, ERR_UNAUTHORIZED, "%s Send \"Authorization: Bearer <NEURAL_TOKEN>\".",
                token ? "The access token is wrong." : "The access token is missing.");
}
