/* email.c - reads a mail's attachments, composes it and sends it, all off the loop. */
#include <string.h>
#include <unistd.h>

#include "engine-worker/egress/smtp.h"
#include "engine-worker/messages/post.h"
#include "engine-worker/tools/aside.h"
#include "engine-worker/worker.h"
#include "lib/clock.h"
#include "lib/handled.h"
#include "lib/mail.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define MOST_ATTACHMENTS 10
#define MOST_ATTACHED_BYTES (10 * MIB)

static bool attach(const json_t *message, struct attachment *files, struct error *err)
{
    const json_t *paths = json_get(message, "attachments");
    size_t room = MOST_ATTACHED_BYTES;

    if (json_array_size(paths) > MOST_ATTACHMENTS)
        return fail(err, ERR_TOO_LARGE, "A mail takes at most %d attachments.", MOST_ATTACHMENTS);
    EACH (item, paths) {
        const char *path = json_string_value(item);
        const char *slash = strrchr(path, '/');
        struct attachment *file = &files[item_index];
        int fd = workspace_open(json_str(message, "cluster"), path, err);

        if (fd < 0)
            return false;
        file->name = slash ? slash + 1 : path;
        file->bytes = file_read_fd(fd, path, room, &file->len, err);
        (void)close(fd);
        if (!file->bytes)
            return err->kind == ERR_TOO_LARGE &&
                   fail(err, ERR_TOO_LARGE, "With \"%s\", the attachments are over 10 MiB.", path);
        room -= file->len;
    }
    return true;
}

static json_t *send_mail(const json_t *input, const atomic_bool *stopped)
{
    const json_t *way = json_get(input, "way");
    const json_t *message = json_get(input, "message");
    struct error err = {.detail = "The mail is too large."};
    struct attachment files[MOST_ATTACHMENTS] = {0};
    struct mail mail = {
        .id = json_str(message, "id"),
        .from = json_str(way, "from"),
        .to = mail_addresses(json_str(way, "to"), &err),
        .subject = text_or(json_str(message, "subject"), ""),
        .body = text_or(json_str(message, "text"), ""),
        .at = clock_now(),
        .attachments = files,
        .attachment_count = json_array_size(json_get(message, "attachments")),
    };
    const char *text = mail.to && attach(message, files, &err) ? mail_compose(&mail) : NULL;

    if (!text)
        return OBJECT(KV("error", strf("%s Nothing was sent.", err.detail)));

    struct smtp_outcome outcome = smtp_send(&(struct smtp_request){
        json_str(way, "server"), json_str(way, "user"), json_str(input, "password"),
        json_bool(way, "local"), mail.from, mail.to, text, stopped, worker_wait_to_act});
    if (outcome.failure)
        return OBJECT(KV("error", outcome.failure), KV("passing", outcome.passing),
                      KV("blocked", json_boolean(outcome.blocked && json_bool(way, "private"))));

    json_t *read = json_array();
    EACH (path, json_get(message, "attachments"))
        PUSH(read, handled_bytes(json_string_value(path), FILE_READ, files[path_index].bytes,
                                 files[path_index].len));
    return OBJECT(
        KV("sent", strf("The mail server took the mail for %s.", json_join(mail.to, ", "))),
        KV("files", read));
}

static void on_sent(void *context, json_t *outcome)
{
    struct post *post = context;

    post->aside = NULL;
    post_end(post, outcome);
}

void email_start(struct post *post)
{
    struct error err;
    const char *password = NULL;

    if (json_get(post->way, "user") && !(password = post_secret(post, "PASSWORD")))
        return;
    post->aside = aside_start(
        send_mail,
        OBJECT(KV("way", post->way), KV("message", post->message), KV("password", password)),
        on_sent, post, &err);
    if (!post->aside)
        post_end(post, OBJECT(KV("error", err.detail), KV("passing", json_true())));
}
