/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Standard output or error may be a file on tmpfs. What a repeated command prints would
 * then be memory that each run leaves behind, unless the reader has allocated it first.
 */
#ifndef HOST_PREALLOCATION_H
#define HOST_PREALLOCATION_H

#include <stdbool.h>
#include <sys/types.h>

/* All zeroes before the first run. */
struct preallocation {
	struct {
		off_t size, largest_gain;
		bool is_known;
	} files[2];
};

/* Call it before each run. It changes neither the files' sizes nor their contents. */
void preallocation_extend(struct preallocation *state);

#endif /* HOST_PREALLOCATION_H */
