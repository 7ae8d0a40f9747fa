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
	/* A process's anonymous and shared memory, resident or swapped. */
	GAUGE_PROCESS,
	/* One of the USAGE_ figures below. */
	GAUGE_DERIVED,
};

/* All that is in use, but for user pages and page cache. */
#define USAGE_KERNEL "kernel memory"
/* The part of that which no line of /proc/meminfo shows. */
#define USAGE_UNACCOUNTED "unaccounted memory"
/* The part that a balloon has given to the hypervisor. */
#define USAGE_BALLOON "balloon"
/* The sum of the caches; absent if /proc/slabinfo cannot be read. */
#define USAGE_SLAB_OBJECTS "slab objects"
/* From /proc/zoneinfo: all RAM, what the CPUs keep free, and zram's and zswap's. */
#define USAGE_PRESENT "present"
#define USAGE_FREE_ON_CPUS "free on CPUs"
#define USAGE_COMPRESSED "compressed"
/* A count, where every other gauge is in bytes. */
#define USAGE_DYING_CGROUPS "dying cgroups"

struct gauge {
	enum gauge_kind kind;
	char name[64];
	/* For a process; otherwise 0. */
	pid_t pid;
	int64_t value;
	/* For a cache: the objects in use. */
	int64_t count;
};

/* All zeroes is empty. */
struct usage {
	struct gauge *gauges;
	size_t count;
	struct map by_key;
};

/* These add gauges. @root is "", or in tests a folder that stands in for "/". */
int usage_read_kernel(struct usage *usage, const char *root);
void usage_read_processes(struct usage *usage);

/* The cheap part of usage_read_kernel(), without caches and cgroups. */
int usage_read_totals(struct usage *usage, const char *root);

/* Another reading of the same gauge, or NULL. */
const struct gauge *usage_match(const struct usage *usage,
				const struct gauge *gauge);
const struct gauge *usage_find(const struct usage *usage, enum gauge_kind kind,
			       const char *name);

/* 0 if there is no such gauge. */
int64_t usage_value(const struct usage *usage, enum gauge_kind kind,
		    const char *name);

void usage_free(struct usage *usage);

#endif /* HOST_USAGE_H */
