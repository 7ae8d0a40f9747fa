/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Files that users write, with one entry on a line, and comments after "#".
 */
#ifndef BASE_LISTFILE_H
#define BASE_LISTFILE_H

#include <stdbool.h>
#include <stdio.h>

/*
 * Pass each entry to @add, trimmed; it may change the text. If it returns false, the
 * error gives @name, the line and what was @expected.
 */
int listfile_read(FILE *file, const char *name, const char *expected,
		  bool (*add)(void *context, char *line), void *context);

#endif /* BASE_LISTFILE_H */
