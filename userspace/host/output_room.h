/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Standard output or error may be a file on tmpfs. What a repeated command prints would
 * then be memory that each run leaves behind, unless the reader has allocated it first.
 */
#ifndef HOST_OUTPUT_ROOM_H
#define HOST_OUTPUT_ROOM_H

#include <stdbool.h>
#include <sys/types.h>

/* All zeroes before the first run. */
struct output_room {
	struct {
		off_t size, largest_gain;
		bool is_known;
	} files[2];
};

/* Call it before each run. It changes neither the files' sizes nor their contents. */
void output_room_make(struct output_room *room);

#endif /* HOST_OUTPUT_ROOM_H */
