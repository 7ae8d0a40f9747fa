/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Says what is at any kernel address: a variable, a slab object, a vmalloc area and so
 * on.
 */
#ifndef INSPECT_ADDRESS_MAP_H
#define INSPECT_ADDRESS_MAP_H

#include "base/alloc.h"
#include "inspect/mappings.h"
#include "inspect/slabs.h"

/* The most bytes that one CPU's copy of the per-CPU variables is taken to have. */
#define PERCPU_STATIC_MAX (256 << 10)

enum location_kind {
	LOCATION_NONE,
	/* A variable or function, of the kernel or a module. */
	LOCATION_STATIC,
	LOCATION_OBJECT,
	LOCATION_AREA,
	/* A block of pages of no known kind. */
	LOCATION_PAGES,
	LOCATION_PAGE_STRUCT,
	/* In these three, the bounds of objects are unknown. */
	LOCATION_BOOT,
	LOCATION_PERCPU,
	LOCATION_STACK,
};

struct location {
	enum location_kind kind;
	uint64_t start, size;
	/* Interned: "foo_ops [foo]", "kmalloc-64", "vmalloc by foo_init [foo]". */
	const char *name;
};

/* Whether it came from an allocator, so that something must point to it. */
static inline bool location_is_allocation(const struct location *loc)
{
	return loc->kind == LOCATION_OBJECT || loc->kind == LOCATION_AREA ||
	       loc->kind == LOCATION_PAGES;
}

/* Whether it is a global variable, as opposed to a per-CPU one. */
bool location_is_global(const struct location *loc);

struct address_map {
	struct memory *memory;
	struct profile *names;
	struct slabs slabs;
	struct mappings mappings;

	/*
	 * The addresses of each live area's vmap_area, vm_struct and page array; and of
	 * the buffers of /proc/kcore, once the processes have been found.
	 */
	struct map bookkeeping;

	/* Private. */
	struct map static_map, reread;
	struct location *static_locations;
	size_t static_count;
};

/* Also refines the kinds of the memory's pages. Close it after a failure too. */
int address_map_open(struct address_map *map, struct memory *memory,
		     struct profile *names);
void address_map_close(struct address_map *map);

/* Format a name, and intern it so that it can be compared by pointer. */
#define address_map_text(map, ...) \
	profile_adopt((map)->names, alloc_printf(__VA_ARGS__))

struct location address_map_locate(struct address_map *map, uint64_t address);

/*
 * The same, but it notices slabs newer than the map, where list neighbours often are.
 * Slower.
 */
struct location address_map_locate_now(struct address_map *map,
				       uint64_t address);

/*
 * The same, but it also notices a slab that has replaced another, once for each page. It
 * does not look if the map gives the cache that is @expected, which may be NULL.
 */
struct location address_map_locate_anew(struct address_map *map,
					uint64_t address, const char *expected);

/*
 * Whether pointers stored in @loc keep nothing alive. vmalloc's records point to every
 * area, memalloc's tables point to caches and cgroups, a buffer of /proc/kcore has copies,
 * and the reader's own task_struct has the addresses that it seeks in its saved registers.
 */
bool address_map_is_bookkeeping(const struct address_map *map,
				const struct location *loc);

/* Turns "bar [foo]" into "module foo". NULL for a variable of the kernel itself. */
const char *address_map_module_of(struct address_map *map,
				  const char *variable);

/* Whether a task has the name of this program. */
bool address_map_is_own_task(const struct address_map *map, uint64_t task);

/* Its name, with the most specific symbol that it points to: "kmalloc-64 (foo_ops [foo])". */
const char *address_map_describe(struct address_map *map,
				 const struct location *loc);

/* Whether @loc is a struct vmap_area. */
bool areas_is_record(struct address_map *map, const struct location *loc);

/* For address_map.c: find the areas, and refine the pages' kinds. */
void areas_find(struct address_map *map);

#endif /* INSPECT_ADDRESS_MAP_H */
