/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The memfds and tmpfs files that a process has open.
 */
#ifndef HOST_MEMFILES_H
#define HOST_MEMFILES_H

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

struct memfiles {
	/* Their total size, and the name of the largest. */
	int64_t bytes;
	char largest[PATH_MAX];
};

/* Returns -1, and logs nothing, if the process is gone. */
int memfiles_read(struct memfiles *files, pid_t pid);

#endif /* HOST_MEMFILES_H */
