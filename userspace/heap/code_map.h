/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a process has the code of its files, from /proc.
 */
#ifndef HEAP_CODE_MAP_H
#define HEAP_CODE_MAP_H

#include "heap/images.h"
#include "model/source.h"

struct code_range {
	uint64_t start, end;
	/* The address of the file's offset 0. */
	uint64_t base;
	ino_t inode;
	/* NULL if the file could not be opened. */
	struct image *image;
};

/* In ascending order. All zeroes is an empty one. */
struct code_map {
	struct code_range *ranges;
	size_t count;
	size_t last_found;
};

/* Returns how many files could not be opened; or -1, with nothing changed. */
int code_map_read(struct code_map *map, struct images *images, pid_t pid);
void code_map_copy(struct code_map *map, const struct code_map *from);
void code_map_free(struct code_map *map);

/* NULL if no file is there. */
const struct code_range *code_map_find(struct code_map *map, uint64_t address);

/* The other processes that have this file mapped. The caller frees the array. */
struct pids code_map_users(ino_t inode, const char *name);

#endif /* HEAP_CODE_MAP_H */
