/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds where the objects of a stack may have a reference count that is above zero.
 */
#ifndef REFS_REFCOUNTS_H
#define REFS_REFCOUNTS_H

#include "host/types.h"
#include "inspect/stack_samples.h"

struct refcount {
	/* The stack's identity. */
	uint64_t identity;
	/* The address of its objects' kmem_cache, or 0 if they are pages. */
	uint64_t cache;
	/* In the object, or in the struct page. */
	uint32_t offset;
	/* The stored value plus @bias is the count. @least is its minimum over the samples. */
	int32_t bias, least;
	/* Its type or the user says that it is a count. Otherwise it only looks like one. */
	bool is_certain;
};

/* Set the first two members from --refs=OFFSET, and zero the rest. */
struct refcounts {
	bool has_offset;
	uint64_t offset;

	/* Those of one stack are adjacent, the likeliest first. */
	struct refcount *items;
	size_t count;
};

void refcounts_add(struct refcounts *refcounts, struct address_map *map,
		   struct types *types, const struct sampled_stack *stack);

/* The likeliest count of a stack; or NULL. */
const struct refcount *refcounts_first(const struct refcounts *refcounts,
				       uint64_t identity);

/* Whether an object or a struct page has more references than its known users explain. */
bool refcount_is_unexplained(const struct refcount *refcount,
			     struct memory *memory, uint64_t object,
			     int64_t references);

#endif /* REFS_REFCOUNTS_H */
