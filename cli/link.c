#include "cli/link.h"

#include <stdlib.h>

#include "cli/command.h"
#include "cli/term.h"
#include "lib/address.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "supervisor/net.h"

/* The settings describe only the engine of this data folder. */
const char *link_address(const struct client *client)
{
    const char *public = setting_text(SET_PUBLIC_URL);

    return public && text_is(client->url, net_engine_url()) ? address_join(public, "")
                                                            : client->url;
}

/* The code goes after the "#", which a browser does not send, so no proxy can log it. */
const char *link_make(const struct client *client, struct error *err)
{
    const json_t *made = client_post(client, "/v1/auth/links", json_object(), NULL, err);
    if (!made)
        return NULL;

    const char *code = text_or(json_str(made, "code"), "");
    return strf("%s/#/signin?code=%s", link_address(client), text_url_encode(code, ""));
}

static int print_link(const struct args *args)
{
    struct client client;
    struct error err;

    const char *link = client_find(args, &client, &err) ? link_make(&client, &err) : NULL;
    if (!link)
        return command_failed(&err, EXIT_REFUSED);
    say("%s", link);
    note(LINK_TERMS ".");
    return EXIT_SUCCESS;
}

const struct command command_link = {
    .name = "link",
    .summary = "Print a one-time link that signs in to the dashboard.",
    .calls_engine = true,
    .run = print_link,
};
