/* files.c - tadpole upload and download: a file into or out of a cluster's workspace. */
#include "cli/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/client.h"
#include "cli/term.h"
#include "lib/file.h"
#include "lib/text.h"

const char *files_address(const char *cluster, const char *path)
{
    return strf("/v1/clusters/%s/files/%s", text_url_encode(cluster, ""),
                text_url_encode(path, "/"));
}

/* curl and nginx both tidy ".." out of an address, which would then name something else. */
static bool find_file(const struct args *args, struct client *client, const char **address,
                      struct error *err)
{
    const char *path = args->words[1];

    *address = files_address(args->words[0], path);
    if (text_blank(path) || strstr(strf("%s/", *address), "/../"))
        return fail(err, ERR_INVALID, "Give a path inside the workspace, such as notes/plan.md.");
    return client_find(args, client, err);
}

const char *files_read(const char *name, size_t *len, struct error *err)
{
    if (text_is(name, "-"))
        return file_read_fd(STDIN_FILENO, "Standard input", MOST_BODY, len, err);

    int fd = open(name, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(err, "Cannot open %s", name);
        return NULL;
    }
    const char *bytes = file_read_fd(fd, name, MOST_BODY, len, err);
    (void)close(fd);
    return bytes;
}

static int upload(const struct args *args)
{
    const json_t *cluster = OBJECT(KV("id", args->words[0]), KV("name", args->words[0]));
    const char *address = NULL;
    struct client client;
    struct error err;
    size_t len = 0;

    const char *bytes = files_read(args->words[2], &len, &err);
    if (!bytes)
        return command_failed(&err, EX_NOINPUT);
    if (!find_file(args, &client, &address, &err))
        return command_failed(&err, EXIT_REFUSED);
    if (client_upload(&client, address, bytes, len, &err))
        return EXIT_SUCCESS;

    /* An unknown cluster is created, as it is for a task. */
    if (err.kind == ERR_NOT_FOUND && client_post(&client, "/v1/clusters", cluster, NULL, &err) &&
        client_upload(&client, address, bytes, len, &err))
        return EXIT_SUCCESS;
    return command_failed(&err, EXIT_REFUSED);
}

static int download(const struct args *args)
{
    const char *address = NULL;
    struct client client;
    struct error err;
    size_t len = 0;

    if (!find_file(args, &client, &address, &err))
        return command_failed(&err, EXIT_REFUSED);

    const char *bytes = client_download(&client, address, &len, &err);
    if (!bytes)
        return command_failed(&err, EXIT_REFUSED);
    if (isatty(STDOUT_FILENO))
        say("%s", term_text(text_or(text_decode(bytes, len),
                                    len ? "This is not text. Redirect it to a file." : "")));
    else if (fwrite(bytes, 1, len, stdout) != len || fflush(stdout) != 0)
        return command_failed(&(struct error){.detail = "The output could not be written."},
                              EX_IOERR);
    return EXIT_SUCCESS;
}

const struct command command_upload = {
    .name = "upload",
    .words = "CLUSTER PATH FILE",
    .summary = "Put a file in a cluster's workspace.",
    .notes = "A FILE of - is read from standard input. An unknown cluster is created.",
    .least_words = 3,
    .most_words = 3,
    .calls_engine = true,
    .run = upload,
};

const struct command command_download = {
    .name = "download",
    .words = "CLUSTER PATH",
    .summary = "Print a file from a cluster's workspace.",
    .notes = "A file or a pipe gets the exact bytes; a terminal gets no control characters.",
    .least_words = 2,
    .most_words = 2,
    .calls_engine = true,
    .run = download,
};
