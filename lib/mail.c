#include "lib/mail.h"

#include <sodium.h>
#include <string.h>
#include <time.h>

#include "lib/address.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/text.h"

#define ALNUM "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define MOST_ADDRESS_BYTES 254
#define MOST_MAIL_BYTES (32 * MIB)
#define MOST_NAME_BYTES 255
#define MOST_PLAIN_SUBJECT 69
#define LINE_BYTES 57 /* 76 characters of base64 */
#define WORD_BYTES 39 /* keeps an encoded word's line within 76 too */

/* Base64 has no '_', so no part can hold this. */
#define BOUNDARY "=_tadpole_part"

static bool is_address(const char *text)
{
    size_t local = strspn(text, ALNUM ".!#$%&'*+-/=?^_`{|}~");

    if (local == 0 || text[local] != '@' || strlen(text) > MOST_ADDRESS_BYTES)
        return false;

    const char *domain = text + local + 1;
    return *domain && !domain[strspn(domain, ALNUM ".-")];
}

/* A name in quotes may hold a comma. */
static size_t entry_length(const char *list)
{
    size_t len = 0;

    for (bool quoted = false; list[len] && (quoted || !strchr(",;", list[len])); len++)
        quoted ^= list[len] == '"';
    return len;
}

/* An '@' in the name would be a second address, which must not be dropped unseen. */
static const char *bare(const char *entry)
{
    const char *open = strrchr(entry, '<');

    if (!open || !text_ends(entry, ">") || strchr(entry, '@') < open)
        return entry;
    return text_copy(open + 1, strlen(open) - 2);
}

json_t *mail_addresses(const char *list, struct error *err)
{
    json_t *addresses = json_array();

    for (const char *at = text_or(list, ""); *at;) {
        size_t len = entry_length(at);
        const char *entry = text_trim(text_copy(at, len));
        const char *address = bare(entry);

        at += len + (at[len] != '\0');
        if (*entry && !is_address(address)) {
            fail(err, ERR_INVALID,
                 "\"%s\" is not an email address. Write each in ASCII, as name@example.com, with "
                 "commas between.",
                 text_clip(entry, 100));
            return NULL;
        }
        if (*entry && !json_holds(addresses, address))
            PUSH(addresses, address);
    }
    if (json_array_size(addresses) > 0 && json_array_size(addresses) <= MOST_RECIPIENTS)
        return addresses;
    fail(err, ERR_INVALID, "Give 1 to %d email addresses.", MOST_RECIPIENTS);
    return NULL;
}

const char *mail_server_origin(const char *url)
{
    if (!text_starts(url, "smtp://") && !text_starts(url, "smtps://"))
        return NULL;

    const char *origin = strf("http%s", strchr(url, ':'));
    return address_host(origin) ? origin : NULL;
}

static void add_base64(struct buf *out, const char *bytes, size_t len)
{
    char line[LINE_BYTES * 2];

    buf_puts(out, sodium_bin2base64(line, sizeof line, (const unsigned char *)bytes, len,
                                    sodium_base64_VARIANT_ORIGINAL));
}

static void add_content(struct buf *out, const char *bytes, size_t len)
{
    buf_puts(out, "Content-Transfer-Encoding: base64\r\n\r\n");
    for (size_t at = 0; at < len; at += LINE_BYTES) {
        add_base64(out, bytes + at, len - at < LINE_BYTES ? len - at : LINE_BYTES);
        buf_puts(out, "\r\n");
    }
}

static void add_subject(struct buf *out, const char *subject)
{
    char *line = strf("%s", subject);
    bool plain = strlen(line) <= MOST_PLAIN_SUBJECT && !strstr(line, "=?");

    for (unsigned char *c = (unsigned char *)line; *c; c++) {
        *c = *c < ' ' ? ' ' : *c;
        plain = plain && *c <= '~';
    }
    if (plain) {
        buf_printf(out, "Subject: %s\r\n", line);
        return;
    }
    buf_puts(out, "Subject:");
    for (size_t len = 0; *line; line += len) {
        len = text_boundary(line, WORD_BYTES);
        buf_puts(out, " =?UTF-8?B?");
        add_base64(out, line, len);
        buf_puts(out, "?=\r\n");
    }
}

static void add_body(struct buf *out, const char *body)
{
    struct buf text = BUF(MOST_MAIL_BYTES);

    for (const char *c = body; *c; c++) {
        if (*c == '\n' && (c == body || c[-1] != '\r'))
            buf_puts(&text, "\r");
        buf_add(&text, c, 1);
    }
    buf_puts(out, "Content-Type: text/plain; charset=utf-8\r\n");
    add_content(out, buf_text(&text), text.len);
    buf_free(&text);
}

static const char *media_type(const char *name)
{
    static const char *const types[][2] = {
        {".txt", "text/plain"}, {".md", "text/markdown"},    {".csv", "text/csv"},
        {".png", "image/png"},  {".pdf", "application/pdf"}, {".json", "application/json"},
        {".jpg", "image/jpeg"}, {".jpeg", "image/jpeg"},
    };
    const char *ending = text_or(strrchr(name, '.'), "");

    for (size_t i = 0; i < COUNT(types); i++)
        if (strcasecmp(ending, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

static void add_attachment(struct buf *out, const struct attachment *file)
{
    const char *type = media_type(file->name);
    const char *name = text_url_encode(text_clip(file->name, MOST_NAME_BYTES), "");
    bool utf8 =
        text_starts(type, "text/") && text_valid_prefix(file->bytes, file->len) == file->len;

    buf_printf(out,
               "\r\n--" BOUNDARY "\r\nContent-Type: %s%s\r\n"
               "Content-Disposition: attachment;\r\n filename%s%s\r\n",
               type, utf8 ? "; charset=utf-8" : "", strchr(name, '%') ? "*=UTF-8''" : "=", name);
    add_content(out, file->bytes, file->len);
}

char *mail_compose(const struct mail *mail)
{
    struct buf out = BUF(MOST_MAIL_BYTES);
    time_t seconds = (time_t)(mail->at / SECOND);
    struct tm utc;
    char date[40];

    if (!gmtime_r(&seconds, &utc) || !strftime(date, sizeof date, "%a, %d %b %Y %T +0000", &utc))
        fatal("cannot write a date");
    buf_printf(&out,
               "Date: %s\r\nFrom: %s\r\nTo: %s\r\nMessage-ID: <%s%s>\r\n"
               "Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\n",
               date, mail->from, json_join(mail->to, ",\r\n "), mail->id, strchr(mail->from, '@'));
    add_subject(&out, mail->subject);
    if (mail->attachment_count)
        buf_puts(&out, "Content-Type: multipart/mixed; boundary=\"" BOUNDARY "\"\r\n\r\n"
                       "--" BOUNDARY "\r\n");
    add_body(&out, mail->body);
    for (size_t i = 0; i < mail->attachment_count; i++)
        add_attachment(&out, &mail->attachments[i]);
    if (mail->attachment_count)
        buf_puts(&out, "\r\n--" BOUNDARY "--\r\n");
    if (!out.full)
        return buf_finish(&out);
    buf_free(&out);
    return NULL;
}
