/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Speaks to the module's session file, through which a reader holds tracking.
 */
#ifndef KERNEL_SESSION_H
#define KERNEL_SESSION_H

#include <memalloc/abi.h>

#include "kernel/source.h"

struct session_status {
	enum kernel_role role;
	/* The module is of this reader's release. */
	bool is_same_release;
	/* Changes whenever tracking starts anew. */
	uint64_t generation;
	/* Why the last command failed, in the module's words. */
	char error[MEMALLOC_LINE_MAX];
};

/* These two make a command, which the caller frees. */
char *session_start_command(const struct tracking *tracking);
char *session_set_command(const char *name, const char *value);

/* Returns 0 or a negative errno, and logs no error. */
int session_send(int fd, const char *command);

int session_read_status(int fd, struct session_status *status);

#endif /* KERNEL_SESSION_H */
