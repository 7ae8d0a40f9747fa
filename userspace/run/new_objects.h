/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Objects that were allocated just now, whose stacks are therefore known. An old
 * object that looks the same was most likely allocated by the same code.
 */
#ifndef RUN_NEW_OBJECTS_H
#define RUN_NEW_OBJECTS_H

#include "inspect/sampling.h"
#include "run/run.h"

struct new_objects {
	struct sample *items;
	size_t count;
};

/* Track for the run's duration, end the tracking, and keep a few objects of each stack. */
int new_objects_gather(struct new_objects *new_objects, struct run *run);

/* Add the objects that still exist to @sampling, and free @new_objects. */
void new_objects_join(struct new_objects *new_objects,
		      struct sampling *sampling, struct address_map *map);

#endif /* RUN_NEW_OBJECTS_H */
