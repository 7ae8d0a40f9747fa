/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds where the objects of a stack may have a reference count that is above zero.
 */
#ifndef REFS_REFCOUNTS_H
#define REFS_REFCOUNTS_H

#include "host/types.h"
#include "inspect/stack_samples.h"

struct refcount {
	/* Of the stack. */
	uint64_t identity;
	/* The address of its objects' kmem_cache, or 0 if they are pages. */
	uint64_t cache;
	/* In the object, or in the struct page. */
	uint32_t offset;
	/* What to add to the stored value; and the least sum among the stack's objects. */
	int32_t bias, least;
	/* Its type or the user says that it is a count. Otherwise it only looks like one. */
	bool is_certain;
};

/* All zeroes but for the first two. */
struct refcounts {
	bool has_offset;
	uint64_t offset;

	/* Those of one stack are adjacent, the likeliest first. */
	struct refcount *items;
	size_t count;
};

void refcounts_add(struct refcounts *refcounts, struct address_map *map,
		   struct types *types, const struct sampled_stack *stack);

/* Of a stack, or NULL. */
const struct refcount *refcounts_first(const struct refcounts *refcounts,
				       uint64_t identity);

/* Whether the count in an object, or a struct page, is above what its known users take. */
bool refcount_is_unexplained(const struct refcount *refcount,
			     struct memory *memory, uint64_t object,
			     int64_t references);

#endif /* REFS_REFCOUNTS_H */
