/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a path that is to be written leads, found without going through
 * anything that another user could have planted on the way.
 */
#ifndef BASE_PLACE_H
#define BASE_PLACE_H

#include <stdbool.h>
#include <sys/stat.h>

/* All zeroes is none. */
struct place {
	/* For openat() and its like, which no later change to the path diverts. */
	int folder;
	char *name;
	/* What is there now. Its mode is 0 if nothing is. */
	struct stat status;
	/* The name is one of the kernel's links, as in /proc/self/fd. */
	bool is_proc_link;
};

/* Only the last part of the path may be missing. A failure leaves no place. */
int place_find(struct place *place, const char *path);
void place_close(struct place *place);

static inline bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif /* BASE_PLACE_H */
