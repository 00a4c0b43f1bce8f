#include "cli/tls.h"

#include <errno.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "lib/settings.h"
#include "lib/text.h"

#define SECONDS_IN_DAY 86400

static FILE *open_setting(enum setting_id id, struct error *err)
{
    FILE *file = fopen(setting_text(id), "re");
    int cause = errno;

    if (!file)
        fail(err, cause == EACCES ? ERR_FORBIDDEN : ERR_INVALID,
             "Cannot read %s: %s. Mend it, or change %s.", text_clip(setting_text(id), 300),
             strerror(cause), settings[id].name);
    return file;
}

/* The caller frees it. On failure: NULL. */
static X509 *read_certificate(struct error *err)
{
    FILE *file = open_setting(SET_TLS_CERT, err);
    if (!file)
        return NULL;

    X509 *certificate = PEM_read_X509(file, NULL, NULL, "");
    (void)fclose(file);
    if (!certificate)
        fail(err, ERR_INVALID,
             "TLS_CERT holds no certificate. Give a PEM file, with \"BEGIN CERTIFICATE\" in it.");
    return certificate;
}

static bool check_key(const X509 *certificate, struct error *err)
{
    FILE *file = open_setting(SET_TLS_KEY, err);
    if (!file)
        return false;

    /* The empty passphrase stops OpenSSL from asking for one. */
    EVP_PKEY *key = PEM_read_PrivateKey(file, NULL, NULL, "");
    (void)fclose(file);
    if (!key)
        return fail(err, ERR_INVALID,
                    "TLS_KEY holds no usable key. Give a PEM file that has no passphrase.");

    bool fits = X509_check_private_key(certificate, key) == 1;
    EVP_PKEY_free(key);
    return fits || fail(err, ERR_INVALID,
                        "TLS_KEY is not the key of the first certificate in TLS_CERT. Give the "
                        "pair that were issued together, with the chain after the certificate.");
}

bool tls_check(struct error *err)
{
    if (!setting_is_set(SET_TLS_CERT))
        return true;

    X509 *certificate = read_certificate(err);
    bool sound = certificate && check_key(certificate, err);
    X509_free(certificate);
    return sound;
}

bool tls_examine(const char *host, struct certificate *found, struct error *err)
{
    X509 *certificate = read_certificate(err);
    int days = 0;
    int seconds = 0;

    if (!certificate)
        return false;

    bool dated = ASN1_TIME_diff(&days, &seconds, NULL, X509_get0_notAfter(certificate)) == 1;
    found->seconds_left = (int64_t)days * SECONDS_IN_DAY + seconds;
    found->names_host = !host || X509_check_ip_asc(certificate, host, 0) == 1 ||
                        X509_check_host(certificate, host, 0, 0, NULL) == 1;
    X509_free(certificate);
    return dated || fail(err, ERR_INVALID, "TLS_CERT has no readable end date. Get a new one.");
}
