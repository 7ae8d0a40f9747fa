/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The module's session, for the processes that are tracked by uprobes.
 */
#ifndef HEAP_PROBED_H
#define HEAP_PROBED_H

#include "heap/launch.h"
#include "heap/tracked.h"

struct probed {
	struct heap *heap;
	/* The heap file. */
	int fd;
	/* The module's cap, which is the default for the accounts too. */
	uint64_t cap_bytes;
	/* How many events have come, and what the module has said of its losses. */
	uint64_t event_count;
	struct memalloc_heap_read last_read;
	/* By the module's numbers. */
	struct process *processes[MEMALLOC_HEAP_PROCESSES];
	struct text texts[MEMALLOC_HEAP_PROCESSES];
	struct image *images[MEMALLOC_HEAP_IMAGES_MAX + 1];
};

/* Loads the module if need be. */
struct probed *probed_open(struct heap *heap);
void probed_close(struct probed *probed);

/* As ioctl(), for MEMALLOC_HEAP_FOLLOW. */
int probed_follow(struct probed *probed, pid_t pid,
		  enum memalloc_heap_moment moment);

/* Put the probes into the files that an exec is about to map. */
void probed_prepare(struct probed *probed, const struct launch *launch);

/* Apply the events that have come, and let the threads go that wait for them. */
void probed_drain(struct probed *probed);

/* Sleep until there is reason to drain, or for so long. */
void probed_wait(const struct probed *probed, unsigned int ms);

#endif /* HEAP_PROBED_H */
