/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Loads the module when it is needed, and unloads what it loaded.
 */
#ifndef KERNEL_LOADER_H
#define KERNEL_LOADER_H

#include <stdio.h>

/*
 * Make sure that the module is loaded, idle if it was not, and keep it so until
 * the matching loader_release(). Calls nest.
 */
int loader_acquire(void);

/* Close the module's files first: an open one keeps it loaded. */
void loader_release(void);

/* Open one of the module's files, close-on-exec. Returns its descriptor. */
int loader_open(const char *name, int flags);

/* Open one for reading, having written the request to it unless NULL. */
FILE *loader_open_report(const char *name, const char *request);

#endif /* KERNEL_LOADER_H */
