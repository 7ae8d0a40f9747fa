/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The executable files that tracked processes run, and their generated code.
 */
#ifndef HEAP_IMAGES_H
#define HEAP_IMAGES_H

#include "heap/plan.h"
#include "heap/perf_map.h"

/* It lasts as long as the tracking. */
struct image {
	/* From 1. */
	uint32_t id;
	/* -1 for generated code, and for a file that could not be opened. */
	int fd;
	dev_t device;
	ino_t inode;
	/* Without its folder. */
	char *name;
	/* As it was when it was opened. */
	struct mapped_file seen;
	/* Where the first process seen to run it had offset 0. */
	uint64_t base;
	/* Of generated code, whose frames are addresses; or NULL. */
	struct perf_map *perf_map;

	/* Only with @is_read. */
	struct contents contents;
	bool is_read;
	/* Some process with the preloaded library has it. */
	bool is_preloaded;

	/* The module's id for it or 0, and the functions that have probes. */
	uint32_t probed_id;
	struct entry *entries;
	size_t entry_count;
	bool has_probes;
};

/* An image never moves, so a thread may read those that it knows while another adds. */
struct images {
	struct image *items[MEMALLOC_HEAP_IMAGES_MAX + 1];
	uint32_t count;
};

/* The image of a file as it is now, or NULL if there is no room. Takes the descriptor. */
struct image *images_add(struct images *images, int fd);
struct image *images_add_generated(struct images *images, pid_t pid);
void images_free(struct images *images);

const struct contents *image_contents(struct image *image);

#endif /* HEAP_IMAGES_H */
