/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names the kernel's cgroups, files, sockets and mounts as their users know them.
 * Each text is for the caller to free.
 */
#ifndef INSPECT_PATHS_H
#define INSPECT_PATHS_H

#include "inspect/memory.h"

/* A struct cgroup begins with a css that points to the cgroup itself and has no subsystem. */
static inline bool is_cgroup(struct memory *memory, uint64_t cgroup)
{
	return cgroup &&
	       memory_follow(memory, cgroup, "cgroup.self.cgroup") == cgroup &&
	       !memory_follow(memory, cgroup, "cgroup.self.ss") &&
	       is_kernel_address(memory_follow(memory, cgroup, "cgroup.kn"));
}

char *paths_of_cgroup(struct memory *memory, uint64_t cgroup);

/* "/log on tmpfs". With a @dentry of 0, it takes any name that the inode has. */
char *paths_of_file(struct memory *memory, uint64_t inode, uint64_t dentry);

/* "TCP socket:[468]" */
char *paths_of_socket(struct memory *memory, uint64_t socket);

/* Where it is mounted, in its own namespace. */
char *paths_of_mount(struct memory *memory, uint64_t mount);

#endif /* INSPECT_PATHS_H */
