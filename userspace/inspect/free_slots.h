/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the free slots of slabs. Those that are cached for a CPU can be found only if
 * memory->cpu_offsets is known.
 */
#ifndef INSPECT_FREE_SLOTS_H
#define INSPECT_FREE_SLOTS_H

#include "inspect/address_map.h"

/* All zeroes is a closed one. */
struct free_slots {
	struct slabs *slabs;
	/* The slab that was read last, the piece being scanned then, and its free slots. */
	struct slab slab;
	uint64_t piece;
	bool *is_free;
	/*
	 * The contents of each cache's sheaves. @by_cache has the index for a cache's
	 * address.
	 */
	struct sheaves *sheaves;
	size_t sheaves_count;
	struct map by_cache;
	struct field sheaf_cache, sheaf_size, sheaf_objects;
};

void free_slots_open(struct free_slots *free_slots, struct slabs *slabs);
void free_slots_close(struct free_slots *free_slots);

/* Whether the slot that begins there is certainly free. */
bool free_slots_has(struct free_slots *free_slots, uint64_t object);

/* Whether @loc's slot is not free, and its slab has not gone to another cache since. */
bool free_slots_is_in_use(struct free_slots *free_slots,
			  const struct location *loc);

typedef void free_slot_visitor(void *context, uint64_t start, uint32_t size);

/* Visit the free slots of all caches. */
void free_slots_visit(struct slabs *slabs, free_slot_visitor *visitor,
		      void *context);

enum sheaf_entry {
	ENTRY_NONE,
	/* The sheaf still has the object, which is free; or has handed it out. */
	ENTRY_FREE,
	ENTRY_HANDED_OUT,
};

/* If the object at @start is a sheaf and @address is one of its entries, say which kind. */
enum sheaf_entry free_slots_sheaf_entry(struct free_slots *free_slots,
					uint64_t start, uint64_t address,
					uint64_t pointer);

#endif /* INSPECT_FREE_SLOTS_H */
