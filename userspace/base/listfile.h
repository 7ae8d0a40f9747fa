/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Files that users write, with one entry on a line, and comments after "#".
 */
#ifndef BASE_LISTFILE_H
#define BASE_LISTFILE_H

#include <stdbool.h>
#include <stdio.h>

/*
 * Call @add with each entry, trimmed, which it may modify. If it returns false, log an
 * error with the file's @name, the line and what was @expected.
 */
int listfile_read(FILE *file, const char *name, const char *expected,
		  bool (*add)(void *context, char *line), void *context);

#endif /* BASE_LISTFILE_H */
