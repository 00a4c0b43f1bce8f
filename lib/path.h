/* path.h - paths as strings. */
#ifndef TP_PATH_H
#define TP_PATH_H

/* Absolute, with no symbolic link in it, and in scope. NULL if `path` is; or if it leads nowhere,
 * and then errno says why. */
char *path_real(const char *path);

/* What follows `folder` in `path`, with no leading slash; NULL if it lies elsewhere. This goes by
 * their words alone, and the result points into `path`. */
const char *path_beneath(const char *path, const char *folder);

#endif
