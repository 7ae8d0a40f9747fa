/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds a process's descendants, and names them.
 */
#ifndef HOST_FAMILY_H
#define HOST_FAMILY_H

#include "model/source.h"

/* The id that a process has in its own namespace, and whether that is not ours. */
pid_t family_own_pid(pid_t pid, bool *is_nested);

/* Those that run now, without the reader itself. */
struct pids family_everyone(void);
struct pids family_descendants(pid_t ancestor);

/* "pid 7, 9, 12", cut short if it is long. Sorts them. The caller frees it. */
char *family_describe(struct pids *pids);

#endif /* HOST_FAMILY_H */
