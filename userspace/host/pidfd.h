/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells when a process has ended, even if its pid is used again.
 */
#ifndef HOST_PIDFD_H
#define HOST_PIDFD_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct pidfd {
	/* -1 for none. */
	int fd;
	/* The descriptor becomes readable when the process ends. Otherwise use pidfd_look(). */
	bool can_poll;
	bool has_ended;
};

/* On failure it has no descriptor, and errno is set. */
struct pidfd pidfd_open_process(pid_t pid);
void pidfd_close(struct pidfd *pidfd);

/* Bring each one's has_ended up to date. */
void pidfd_look(struct pidfd *pidfds, size_t count);

#endif /* HOST_PIDFD_H */
