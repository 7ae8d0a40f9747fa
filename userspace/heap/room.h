/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The memory that a heap's accounts may take. What does not fit is a counted loss.
 */
#ifndef HEAP_ROOM_H
#define HEAP_ROOM_H

#include <stdbool.h>
#include <stdlib.h>

struct room {
	size_t used_bytes, limit_bytes;
	bool has_refused;
};

/* As realloc(), but within the limit. New bytes are not cleared. */
static inline void *room_resize(struct room *room, void *old, size_t old_bytes,
				size_t bytes)
{
	void *memory = NULL;

	if (bytes <= old_bytes ||
	    room->used_bytes + bytes - old_bytes <= room->limit_bytes)
		memory = realloc(old, bytes);
	if (memory)
		room->used_bytes += bytes - old_bytes;
	else
		room->has_refused = true;
	return memory;
}

static inline void room_free(struct room *room, void *memory, size_t bytes)
{
	room->used_bytes -= memory ? bytes : 0;
	free(memory);
}

#endif /* HEAP_ROOM_H */
