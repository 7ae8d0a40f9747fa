/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds a process's descendants, and names them.
 */
#ifndef HOST_FAMILY_H
#define HOST_FAMILY_H

#include "model/source.h"

/* Those that run now, without the reader itself. */
struct pids family_descendants(pid_t ancestor);

/* "pid 7, 9, 12", cut short if it is long. Sorts them. The caller frees it. */
char *family_describe(struct pids *pids);

#endif /* HOST_FAMILY_H */
