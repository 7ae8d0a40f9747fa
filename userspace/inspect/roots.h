/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells the objects at which a search for holders can end, since it is known whose
 * they are: those of a process, a mount, a cgroup or a device.
 */
#ifndef INSPECT_ROOTS_H
#define INSPECT_ROOTS_H

#include "inspect/processes.h"

/* The texts are interned. */
struct root {
	/* NULL if the object is no root. */
	const char *holder;
	/* The way from the holder to it, or NULL; and the type of what lies at @address. */
	struct route route;
	uint64_t address;
	/* Its lists link everything of its own, also what something else keeps alive. */
	bool lists_all;
	/* NULL unless processes hold it. */
	const struct owned_struct *owned;
	/* It is an inode, a dentry or a page of one. In use by name, its kind is unknown. */
	bool is_file;
	enum root_kind file_kind;
	/* Once a way is found: its steps, with the root's own. */
	unsigned int distance;
};

struct root roots_find(struct processes *processes, const struct location *loc);

/* The holder of what both of two holders keep alive. */
const char *roots_join(struct profile *names, const char *a, const char *b);

/* What to say after the holder: "99 descriptors", or with @is_only_file that file. Or NULL. */
char *roots_detail(const struct processes *processes, const struct root *root,
		   bool is_only_file);

#endif /* INSPECT_ROOTS_H */
