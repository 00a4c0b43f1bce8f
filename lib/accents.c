#include "lib/accents.h"

#include <string.h>

#include "lib/text.h"

/* The plain letters of U+00C0 to U+017F. A dot stands for one that has none. */
static const char plain_latin[] =
    "aaaaaa.ceeeeiiii.nooooo..uuuuy..aaaaaa.ceeeeiiii.nooooo..uuuuy.y"
    "aaaaaaccccccccdd..eeeeeeeeeegggggggghh..iiiiiiiii...jjkk.llllll."
    "...nnnnnn...oooooo..rrrrrrsssssssstttt..uuuuuuuuuuuuwwyyyzzzzzz.";

/* No spelling is longer than its letters' two bytes. */
static const struct {
    const char *letters, *spelling;
} spelt[] = {
    {"ß", "ss"}, {"Ææ", "ae"},  {"Œœ", "oe"}, {"Þþ", "th"},
    {"Øø", "o"}, {"ÐðĐđ", "d"}, {"Łł", "l"},  {"ı", "i"},
};

char accent_base(uint32_t code)
{
    if (code < 0xC0 || code > 0x17F || plain_latin[code - 0xC0] == '.')
        return 0;
    return plain_latin[code - 0xC0];
}

/* For a character of two bytes. NULL if it stays as it is. */
static const char *plain_form(const char *at)
{
    uint32_t code = ((unsigned char)at[0] & 0x1FU) << 6 | ((unsigned char)at[1] & 0x3FU);
    char base = accent_base(code);

    if (base)
        return text_copy(&base, 1);
    for (size_t i = 0; i < COUNT(spelt); i++)
        if (memmem(spelt[i].letters, strlen(spelt[i].letters), at, 2))
            return spelt[i].spelling;
    return code >= 0x300 && code <= 0x36F ? "" : NULL; /* an accent on its own */
}

char *accents_removed(const char *text)
{
    char *plain = text_copy(text, strlen(text));
    char *out = plain;

    while (*text) {
        const char *form =
            ((unsigned char)*text & 0xE0) == 0xC0 && text[1] ? plain_form(text) : NULL;

        if (form) {
            out = mempcpy(out, form, strlen(form));
            text += 2;
        } else {
            *out++ = *text++;
        }
    }
    *out = '\0';
    return plain;
}
