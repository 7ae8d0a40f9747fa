/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Recognizes roots: the objects at which a search for holders ends because their owner
 * is known. That is a process, a file system, a mount, a cgroup or a device.
 */
#ifndef INSPECT_ROOTS_H
#define INSPECT_ROOTS_H

#include "inspect/processes.h"

/* The texts are interned. */
struct root {
	/* NULL if the object is no root. */
	const char *holder;
	/* The members that lead from the holder to the structure at @address, and its type. */
	struct route route;
	uint64_t address;
	/* Its lists have all of its objects, even those that something else keeps alive. */
	bool lists_all;
	/* NULL unless processes hold it. */
	const struct owned_struct *owned;
	/*
	 * It is an inode, a dentry or a cached page. @file_kind is ROOT_UNKNOWN if it
	 * is in use.
	 */
	bool is_file;
	enum root_kind file_kind;
	/* Set by ways_describe(): the steps from the root to the object, counting the root. */
	unsigned int distance;
};

struct root roots_find(struct processes *processes, const struct location *loc);

/* The holder's name for an object that both @a and @b keep alive: "shared by ...". */
const char *roots_join(struct profile *names, const char *a, const char *b);

/* What to say after the holder: "99 descriptors", or with @is_only_file that file. Or NULL. */
char *roots_detail(const struct processes *processes, const struct root *root,
		   bool is_only_file);

#endif /* INSPECT_ROOTS_H */
