/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides, before an exec, whether the program can be given the preloaded library.
 */
#ifndef HEAP_LAUNCH_H
#define HEAP_LAUNCH_H

#include "heap/images.h"

struct launch {
	/* What the kernel will map. NULL if there is none, or it was not found. */
	struct image *program, *loader;
	/* Why it cannot take the library, as in "it is linked statically"; or NULL. */
	const char *obstacle;
};

/* Unless @folders is NULL, the @command is looked for there, as by execvp(). */
struct launch launch_examine(struct images *images, pid_t tid,
			     const char *command, const char *folders);

/* Whether uprobes are the only way to see all of it. */
bool launch_needs_uprobes(const struct launch *launch);

/* The library's path, to be freed; NULL if no loader could use it. */
char *launch_find_library(void);

#endif /* HEAP_LAUNCH_H */
