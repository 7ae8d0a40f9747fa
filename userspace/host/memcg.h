/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A memory cgroup for a command, through which its caches can be reclaimed
 * without touching anybody else's.
 */
#ifndef HOST_MEMCG_H
#define HOST_MEMCG_H

#include <stdbool.h>
#include <sys/types.h>

/* All zeroes is none. */
struct memcg {
	/* Its folder, and that of the reader's own cgroup. */
	char *folder;
	char *own_folder;
	/* The last part of its path. NULL in version 1. */
	const char *name;
	/* Its folder, locked for as long as the reader lives. */
	int lock_fd;
	/* Its cgroup.procs. */
	int procs_fd;
	/* The memory controller was off for the children of @own_folder before. */
	bool has_enabled_memory;
};

/*
 * Create a cgroup that has all of the reader's limits. With @must_nest, it must be a
 * child of the reader's cgroup. Logs nothing. Returns NULL, or the reason for a failure.
 */
const char *memcg_create(struct memcg *memcg, bool must_nest);

/* These do nothing if there is none. */
int memcg_add(const struct memcg *memcg, pid_t pid);
void memcg_remove(struct memcg *memcg);

/* Free all that is charged to it and can be freed. Dirty pages may stay. */
int memcg_reclaim(const struct memcg *memcg);

#endif /* HOST_MEMCG_H */
