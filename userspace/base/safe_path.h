/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Resolves a path that is about to be written, without following anything that another
 * user could have planted on the way.
 */
#ifndef BASE_SAFE_PATH_H
#define BASE_SAFE_PATH_H

#include <stdbool.h>
#include <sys/stat.h>

/* All zeroes is a closed one. */
struct safe_path {
	/* For openat() and the like, so that later changes to the path have no effect. */
	int folder;
	char *name;
	/* The file that has this name now. Its mode is 0 if there is none. */
	struct stat status;
	/* The name is one of the kernel's links, as in /proc/self/fd. */
	bool is_proc_link;
};

/* Only the last component may be missing. After a failure there is nothing to close. */
int safe_path_resolve(struct safe_path *resolved, const char *path);
void safe_path_close(struct safe_path *resolved);

static inline bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif /* BASE_SAFE_PATH_H */
