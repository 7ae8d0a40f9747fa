/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lists processes, and reads what /proc says about each.
 */
#ifndef HOST_PROCESS_H
#define HOST_PROCESS_H

#include "model/source.h"

/* In bytes. The threads' stacks are a part of the anonymous memory. */
struct resident {
	int64_t anonymous, files, shared;
	int64_t stacks;
};

/* From /proc/PID/status. All zeroes if the process does not exist. */
struct process_status {
	char name[64];
	/* As in ps: 'R' is running, and 'Z' a zombie. */
	char state;
	int64_t parent, threads, fd_slots;
	/* Its pid in its own pid namespace, if that is below the reader's; or 0. */
	pid_t inner_pid;
	/* False for a kernel thread, and for a process that is exiting. */
	bool has_memory;
	/* In bytes. The resident memory lacks the size of the stacks. */
	struct resident resident;
	int64_t swapped, page_tables, pinned, code;
};

struct process_status process_read_status(pid_t pid);

/* Its anonymous and shared memory, resident or swapped. */
static inline int64_t process_own_bytes(const struct process_status *status)
{
	return status->resident.anonymous + status->resident.shared +
	       status->swapped;
}

/* The resident size of its threads' stacks, or 0. It is slow, since it walks all pages. */
int64_t process_stack_bytes(pid_t pid);

/* These leave the reader out. The caller frees the items. */
struct pids process_list_all(void);
struct pids process_list_threads(pid_t pid);
struct pids process_list_descendants(pid_t ancestor);

#endif /* HOST_PROCESS_H */
