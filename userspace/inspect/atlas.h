/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Says what lies at any address of the kernel's.
 */
#ifndef INSPECT_ATLAS_H
#define INSPECT_ATLAS_H

#include "inspect/mappings.h"
#include "inspect/slabs.h"

enum spot_kind {
	SPOT_NONE,
	/* A variable or function of the kernel's or of a module's. */
	SPOT_STATIC,
	SPOT_OBJECT,
	SPOT_AREA,
	/* A block of pages of no known kind. */
	SPOT_PAGES,
	SPOT_PAGE_STRUCT,
	/* Where one thing ends and the next begins is not known in these. */
	SPOT_BOOT,
	SPOT_PERCPU,
	SPOT_STACK,
};

struct spot {
	enum spot_kind kind;
	uint64_t start, size;
	/* Interned: "foo_ops [foo]", "kmalloc-64", "vmalloc by foo_init [foo]". */
	const char *name;
};

/* Whether it came from an allocator, so that something must point to it. */
static inline bool spot_is_allocation(const struct spot *spot)
{
	return spot->kind == SPOT_OBJECT || spot->kind == SPOT_AREA ||
	       spot->kind == SPOT_PAGES;
}

/* Whether it is a variable, and not one that each CPU has. */
bool spot_is_global(const struct spot *spot);

struct atlas {
	struct memory *memory;
	struct profile *names;
	struct slabs slabs;
	struct mappings mappings;

	/* The addresses of vmalloc's records. */
	struct map bookkeeping;

	/* Private. */
	struct map static_map;
	struct spot *static_spots;
	size_t static_count;
};

/* Also refines the kinds of the memory's pages. Close it after a failure too. */
int atlas_open(struct atlas *atlas, struct memory *memory,
	       struct profile *names);
void atlas_close(struct atlas *atlas);

struct spot atlas_locate(struct atlas *atlas, uint64_t address);

/* The same for a link or a holder, which is often in the very newest slab. Slower. */
struct spot atlas_locate_now(struct atlas *atlas, uint64_t address);

/* Whether an object has been freed since it was located. */
bool atlas_is_free(struct atlas *atlas, const struct spot *spot);

/*
 * Whether its pointers hold nothing. vmalloc's records point to every area, memalloc's
 * tables to caches and cgroups, and the reader's own task has saved registers.
 */
bool atlas_is_bookkeeping(const struct atlas *atlas, const struct spot *spot);

/* "module foo" for the name of one of that module's variables; or NULL. */
const char *atlas_module_of(struct atlas *atlas, const char *variable);

/* Whether a task has the name of this program. */
bool atlas_is_own_task(const struct atlas *atlas, uint64_t task);

/* Its name, and the symbol that says most about it among those that it points to. */
const char *atlas_describe(struct atlas *atlas, const struct spot *spot);

/* Whether it is the record of a freed area, which vmalloc keeps to describe the gap. */
bool areas_is_free_space(struct atlas *atlas, const struct spot *spot);

/* For atlas.c: find the areas, and refine the pages' kinds. */
void areas_find(struct atlas *atlas);

#endif /* INSPECT_ATLAS_H */
