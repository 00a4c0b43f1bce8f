#include "cli/trust.h"

#include <string.h>

#include "lib/file.h"
#include "lib/head.h"
#include "lib/layout.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "supervisor/folder.h"

#define KEY_DIGITS 64

static const char *as_key(const char *text)
{
    const char *digits = text_trim(text_or(text, ""));

    return strlen(digits) == KEY_DIGITS && strspn(digits, "0123456789abcdefABCDEF") == KEY_DIGITS
               ? hash_text(hash_read(digits))
               : NULL;
}

const char *trust_given_key(const char *given, struct error *err)
{
    const char *key = as_key(given) ? as_key(given) : as_key(file_read_text(given, KIB, err));

    if (!key)
        fail(err, ERR_INVALID, "--public-key takes %d hex digits, or a file that holds only those.",
             KEY_DIGITS);
    return key;
}

const char *trust_own_key(struct error *err)
{
    const char *key = setting_is_set(SET_AUDIT_PRIVATE_KEY)
                          ? head_private_key(false, err)
                          : secret_load_seed(folder_path(LAYOUT_AUDIT_KEY), false, err);

    return key ? head_public_key(key) : NULL;
}
