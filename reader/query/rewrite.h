/* rewrite.h - turns a statement's + - * / and % into calls of the function in exact.h. */
#ifndef TP_REWRITE_H
#define TP_REWRITE_H

/* Takes only a statement that SQLite has accepted, which also bounds its depth. In scope. NULL if
 * it is put in a way that is not understood here. */
const char *rewrite_arithmetic(const char *sql);

#endif
