/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The processes, and the structures that each owns outright: its tasks, address space,
 * namespaces, files and sockets. These are found by following typed pointers from each
 * task, so that a backward search for holders can end at the first of them.
 */
#ifndef INSPECT_PROCESSES_H
#define INSPECT_PROCESSES_H

#include "inspect/address_map.h"

struct process {
	/* The task that leads its threads. */
	uint64_t task;
	uint32_t descriptors, zombies;
	/* Private. */
	const char *name;
};

/* The members that lead from a task to a structure, and the type of that. */
struct route {
	const char *way, *type;
};

struct owned_struct {
	uint64_t address;
	/* The struct file that the route goes through; or 0. */
	uint64_t file;
	/* Indexes into processes->items, and into the table of routes. */
	uint32_t process;
	uint8_t route;
	/* The file is not open, but mapped, or waits in one of the process's sockets. */
	bool is_mapped, is_in_flight;
	/* It belongs to a zombie child of the process. */
	bool is_of_zombie;
};

/* All zeroes is empty. */
struct processes {
	struct address_map *map;
	struct process *items;
	size_t count;
	struct map by_task;
	/*
	 * Sorted by address. A structure that several processes share is listed once
	 * for each.
	 */
	struct owned_struct *owned;
	size_t owned_count;
};

void processes_find(struct processes *processes, struct address_map *map);
void processes_free(struct processes *processes);

/* The owned structures that begin within @size bytes of @start, and their @count; or NULL. */
const struct owned_struct *processes_in(const struct processes *processes,
					uint64_t start, uint64_t size,
					size_t *count);

/*
 * Whether @address is in the array of descriptors that is part of a files_struct. That
 * goes stale once the table has outgrown it, and every open file is known anyway.
 */
bool processes_is_in_first_descriptors(const struct processes *processes,
				       uint64_t object, uint64_t address);

/* The texts are interned. */
struct route processes_route(const struct processes *processes,
			     const struct owned_struct *owned);
/* "compositor (pid 412) in /user.slice" */
const char *processes_name(struct processes *processes, uint32_t process);

/* Whether an inode has a name on a mountable file system, and so outlives its last user. */
bool inode_is_linked(struct memory *memory, uint64_t inode);

#endif /* INSPECT_PROCESSES_H */
