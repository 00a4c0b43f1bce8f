/* dotenv.h - reads the NAME=value lines of a .env file. */
#ifndef TP_DOTENV_H
#define TP_DOTENV_H

#include "lib/json.h"

/* Takes decoded text (see text_decode). Allows comments, "export", spaces round "=" and quotes of
 * any kind round the value; nothing is expanded. The last line for a name wins.
 * Returns {NAME: value}. On failure: NULL, and err gives the line number but never a value. */
json_t *dotenv_parse(const char *text, struct error *err);

#endif
