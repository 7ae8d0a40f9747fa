/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What /proc says about memory, with no help from the module.
 */
#ifndef HOST_USAGE_H
#define HOST_USAGE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/map.h"

enum gauge_kind {
	/* A line of /proc/meminfo. */
	GAUGE_MEMINFO,
	/* The objects in use of a cache in /proc/slabinfo. */
	GAUGE_CACHE,
	/* A process's anonymous memory, resident or swapped. */
	GAUGE_PROCESS,
	/* One of the four below. */
	GAUGE_DERIVED,
};

/* All that is in use, but for user pages and page cache. */
#define USAGE_KERNEL "kernel memory"
/* The part of that which no line of /proc/meminfo shows. */
#define USAGE_UNACCOUNTED "unaccounted memory"
/* The sum of the caches; absent if /proc/slabinfo cannot be read. */
#define USAGE_SLAB_OBJECTS "slab objects"
/* A count, where every other gauge is in bytes. */
#define USAGE_DYING_CGROUPS "dying cgroups"

struct gauge {
	enum gauge_kind kind;
	char name[64];
	/* Of a process; otherwise 0. */
	pid_t pid;
	int64_t value;
};

/* All zeroes is empty. */
struct usage {
	struct gauge *gauges;
	size_t count;
	struct map by_key;
};

/* Each adds gauges. The root is "", or a folder that stands in for "/". */
int usage_read_kernel(struct usage *usage, const char *root);
void usage_read_process(struct usage *usage, const char *root, pid_t pid);
void usage_read_processes(struct usage *usage, const char *root);

/* Another reading of the same gauge, or NULL. */
const struct gauge *usage_match(const struct usage *usage,
				const struct gauge *gauge);
const struct gauge *usage_find(const struct usage *usage, enum gauge_kind kind,
			       const char *name);

void usage_free(struct usage *usage);

#endif /* HOST_USAGE_H */
