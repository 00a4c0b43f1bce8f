#include "cli/nginx.h"

#include <grp.h>
#include <pwd.h>
#include <regex.h>
#include <string.h>
#include <unistd.h>

#include "cli/folder.h"
#include "cli/install.h"
#include "cli/net.h"
#include "lib/address.h"
#include "lib/buf.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/settings.h"
#include "lib/text.h"

#define TEMPLATE "nginx/local.conf"
#define PAGES_LINK LAYOUT_RUN "/web"

/* A socket through the relay takes two. Each costs 400 bytes from the start, used or not. */
#define OTHER_CONNECTIONS 1024
#define MOST_CONNECTIONS (2 * setting_int(SET_MAX_SOCKETS) + OTHER_CONNECTIONS)

/* nginx takes 4 KiB in one word of its configuration, and each origin is written twice. */
#define MOST_ORIGIN_BYTES 1600

const char *nginx_pages(struct error *err)
{
    const char *folder = setting_text(SET_STATIC_DIR);

    if (!folder)
        return install_shared("web", err);
    if (access(strf("%s/.", folder), X_OK) == 0)
        return folder;
    fail(err, ERR_INVALID,
         "STATIC_DIR is %s, which is not a readable folder. Mend it, or unset it.",
         text_clip(folder, 400));
    return NULL;
}

/* As root, nginx would give its temporary folders to "nobody", whom a container may lack. For
 * anyone else the directive earns a warning. */
static const char *user_directive(void)
{
    const struct passwd *user = geteuid() == 0 ? getpwuid(0) : NULL;
    const struct group *group = user ? getgrgid(user->pw_gid) : NULL;

    return user && group ? strf("user %s %s;", user->pw_name, group->gr_name) : "";
}

/* Those of ALLOWED_ORIGINS that are only a scheme, a host and a port: anything more could mean
 * something to nginx or in a CSP. */
static json_t *plain_origins(void)
{
    json_t *origins = json_array();
    size_t bytes = 0;
    regex_t form;

    if (regcomp(&form, "^https?://[a-z0-9_.-]+(:[0-9]+)?/*$", REG_EXTENDED | REG_ICASE) != 0)
        fatal("out of memory");
    for (char *rest = strf("%s", text_or(setting_text(SET_ALLOWED_ORIGINS), "")); rest;) {
        const char *origin = text_trim(strsep(&rest, ","));

        if (regexec(&form, origin, 0, NULL, 0) == 0 &&
            bytes + strlen(origin) <= MOST_ORIGIN_BYTES) {
            PUSH(origins, address_join(origin, ""));
            bytes += strlen(origin);
        } else if (*origin) {
            log_warn("the dashboard cannot call \"%s\" of ALLOWED_ORIGINS: write each like "
                     "https://host:port, in at most %d bytes in all",
                     text_clip(origin, 100), MOST_ORIGIN_BYTES);
        }
    }
    regfree(&form);
    return origins;
}

static void put_origins(json_t *values)
{
    const char *sources = "";
    const char *patterns = "";

    EACH (item, plain_origins()) {
        const char *origin = json_string_value(item);
        sources = strf("%s %s ws%s", sources, origin, origin + strlen("http"));
        patterns = strf("%s|\\Q%s\\E", patterns, origin);
    }
    PUT(values, "connect_sources", sources);
    PUT(values, "origin_patterns", patterns);
}

/* Replaces each {{name}} with its value. On failure: NULL. */
static char *render(const char *text, const json_t *values, struct error *err)
{
    struct buf out = BUF(4 * MIB);

    for (const char *open = NULL; (open = strstr(text, "{{"));) {
        const char *name = text_copy(open + 2, strcspn(open + 2, "}\n"));
        const char *close = open + 2 + strlen(name);
        if (!json_str(values, name) || !text_starts(close, "}}")) {
            fail(err, ERR_INVALID, TEMPLATE " has the unknown placeholder \"%s\". Remove it.",
                 name);
            buf_free(&out);
            return NULL;
        }
        buf_add(&out, text, (size_t)(open - text));
        buf_puts(&out, json_str(values, name));
        text = close + 2;
    }
    buf_puts(&out, text);
    return buf_finish(&out);
}

bool nginx_configure(struct error *err)
{
    json_t *values =
        OBJECT(KV("user", user_directive()), KV("pid", NGINX_PID), KV("run", LAYOUT_RUN),
               KV("connections", strf("%d", (int)min64(sysconf(_SC_OPEN_MAX), MOST_CONNECTIONS))),
               KV("listen", net_listen_address()), KV("pages", PAGES_LINK),
               KV("fcgi_socket", LAYOUT_FCGI_SOCKET), KV("relay_socket", LAYOUT_RELAY_SOCKET));
    put_origins(values);

    const char *pages = nginx_pages(err);
    const char *path = pages ? install_shared(TEMPLATE, err) : NULL;
    const char *text = path ? file_read_text(path, MIB, err) : NULL;
    const char *config = text ? render(text, values, err) : NULL;

    if (!config)
        return false;
    if (symlink(pages, PAGES_LINK) != 0)
        return fail_errno(err, "Choose a data folder on a disk that can hold " PAGES_LINK);
    return folder_publish(NGINX_CONFIG, config, err);
}
