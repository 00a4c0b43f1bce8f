/* accents.h - Latin letters without their accents. */
#ifndef TP_ACCENTS_H
#define TP_ACCENTS_H

#include "lib/base.h"

/* The lower-case ASCII letter under a code point's accent, or 0 if it is no such letter. */
char accent_base(uint32_t code);

/* Text with those letters in place of the accented ones, however they were composed, and with
 * letters such as ß spelt out. In scope. */
char *accents_removed(const char *text);

#endif
