#include "cli/nginx.h"

#include <grp.h>
#include <pwd.h>
#include <regex.h>
#include <string.h>
#include <unistd.h>

#include "lib/address.h"
#include "lib/buf.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/server.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "supervisor/folder.h"
#include "supervisor/install.h"
#include "supervisor/net.h"
#include "supervisor/services.h"

#define PRIVATE_TEMPLATE "nginx/local.conf"
#define SITE_TEMPLATE "nginx/site.conf"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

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

static void put_proxies(json_t *values)
{
    const char *sources = "";
    const char *marks = "";

    for (char *rest = strf("%s", text_or(setting_text(SET_TRUSTED_PROXIES), "")); rest;) {
        const char *range = strsep(&rest, ", \t");
        sources = *range ? strf("%sset_real_ip_from %s; ", sources, range) : sources;
        marks = *range ? strf("%s%s 1; ", marks, range) : marks;
    }
    PUT(values, "proxies", text_or(sources, NULL));
    PUT(values, "proxy_sources", sources);
    PUT(values, "proxy_marks", marks);
}

/* Adds a line with each {{name}} replaced. False if one has no value. */
static bool render_line(struct buf *out, const char *line, const json_t *values, struct error *err)
{
    struct buf filled = BUF(MIB);

    for (const char *open = NULL; (open = strstr(line, "{{"));) {
        bool is_condition = open[2] == '?';
        const char *start = open + 2 + is_condition;
        const char *name = text_copy(start, strcspn(start, "}"));
        const char *value = json_str(values, name);

        if (!text_starts(start + strlen(name), "}}") || !value) {
            buf_free(&filled);
            return is_condition ||
                   fail(err, ERR_INVALID, "has the unknown placeholder \"%s\". Remove it.", name);
        }
        buf_add(&filled, line, (size_t)(open - line));
        buf_puts(&filled, is_condition ? "" : value);
        line = start + strlen(name) + 2;
    }
    buf_puts(out, strf("%s%s\n", buf_finish(&filled), line));
    return true;
}

/* On failure: NULL. */
static char *render(const char *template, const json_t *values, struct error *err)
{
    const char *path = install_shared(template, err);
    const char *text = path ? file_read_text(path, MIB, err) : NULL;
    struct buf out = BUF(4 * MIB);

    if (!text)
        return NULL;
    for (char *rest = text_trim(text); rest;) {
        if (!render_line(&out, strsep(&rest, "\n"), values, err)) {
            fail(err, err->kind, "%s %s", template, err->detail);
            buf_free(&out);
            return NULL;
        }
    }
    return buf_finish(&out);
}

/* A path as one word. nginx has no escape for a dollar. On failure: NULL. */
static const char *quoted(const char *prefix, const char *path, struct error *err)
{
    if (field_is_line(path) && !strpbrk(path, "\"\\$"))
        return strf("\"%s%s\"", prefix, path);
    fail(err, ERR_INVALID,
         "nginx cannot be given the path %s. Choose one with no quote, backslash or dollar.",
         text_clip(path, 300));
    return NULL;
}

static bool put_path(json_t *values, const char *name, const char *path, struct error *err)
{
    const char *word = path ? quoted(text_ends(name, "_socket") ? "unix:" : "", path, err) : NULL;

    PUT(values, name, word);
    return word != NULL;
}

/* The values that do not depend on whose nginx it is. On failure: NULL. */
static json_t *site_values(const char *listen_options, struct error *err)
{
    bool tls = setting_is_set(SET_TLS_CERT);
    json_t *values =
        OBJECT(KV("listen", strf("%s%s", net_listen_address(false), listen_options)),
               KV("tls_listen", strf("%s%s", net_listen_address(true), listen_options)),
               KV("tls", tls ? "on" : NULL),
               KV("or_scheme", tls ? ", and that the address begins with https" : ""));

    put_origins(values);
    put_proxies(values);
    return put_path(values, "fcgi_socket", server_socket(LAYOUT_FCGI_SOCKET), err) &&
                   put_path(values, "relay_socket", server_socket(LAYOUT_RELAY_SOCKET), err)
               ? values
               : NULL;
}

static bool put_link(json_t *values, const char *name, const char *target, struct error *err)
{
    const char *link = strf(LAYOUT_RUN "/%s", name);

    (void)unlink(link);
    if (symlink(target, link) != 0)
        return fail_errno(err, "Choose a data folder on a disk that can hold %s", link);

    /* nginx looks for certificates beside its configuration. */
    PUT(values, name, text_is(name, "web") ? link : name);
    return true;
}

bool nginx_configure(struct error *err)
{
    const char *pages = nginx_pages(err);
    json_t *values = pages ? site_values(" backlog=4096", err) : NULL;

    if (!values || !put_link(values, "web", pages, err))
        return false;
    if (setting_is_set(SET_TLS_CERT) &&
        (!put_link(values, "certificate", setting_text(SET_TLS_CERT), err) ||
         !put_link(values, "key", setting_text(SET_TLS_KEY), err)))
        return false;
    PUT(values, "trouble", "the data folder's free space and its run/nginx.log");

    const char *site = render(SITE_TEMPLATE, values, err);
    if (!site)
        return false;

    const char *config = render(
        PRIVATE_TEMPLATE,
        OBJECT(KV("user", user_directive()), KV("pid", NGINX_PID), KV("run", LAYOUT_RUN),
               KV("connections", strf("%d", (int)min64(sysconf(_SC_OPEN_MAX), MOST_CONNECTIONS))),
               KV("site", site)),
        err);
    return config && folder_publish(NGINX_CONFIG, config, err);
}

/* Where several sites share a port, the name tells them apart. */
static const char *server_name(void)
{
    const char *host = address_host(text_or(setting_text(SET_PUBLIC_URL), ""));

    return host && !host[strspn(host, NAME_CHARACTERS)] ? host : NULL;
}

char *nginx_site(struct error *err)
{
    if (!setting_is_set(SET_SOCKET_DIR)) {
        fail(err, ERR_INVALID,
             "The machine's nginx cannot enter the data folder. Set TADPOLE_SOCKET_DIR to a folder "
             "of nginx's group, such as /run/tadpole.");
        return NULL;
    }

    /* Options for a port may be given only once, and another site may have done so. */
    json_t *values = site_values("", err);
    if (!values || !put_path(values, "web", nginx_pages(err), err))
        return NULL;
    if (setting_is_set(SET_TLS_CERT) &&
        (!put_path(values, "certificate", setting_text(SET_TLS_CERT), err) ||
         !put_path(values, "key", setting_text(SET_TLS_KEY), err)))
        return NULL;
    PUT(values, "server_name", server_name());
    PUT(values, "trouble", "its disk's free space and its error log");
    return render(SITE_TEMPLATE, values, err);
}
