/* rewrite.h - what is changed in a statement before SQLite runs it. */
#ifndef TP_REWRITE_H
#define TP_REWRITE_H

/* Outside quotes, makes plain the spaces that come with pasted text, which SQLite would take for
 * letters, and a lone carriage return, which would not end a comment. In scope. */
const char *rewrite_spacing(const char *sql);

/* Turns + - * / and % into calls of the function in exact.h. Takes only a statement that SQLite has
 * accepted, which also bounds its depth. In scope. NULL if it is put in a way that is not
 * understood here. */
const char *rewrite_arithmetic(const char *sql);

#endif
