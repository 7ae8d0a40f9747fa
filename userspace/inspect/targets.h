/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The address ranges that a scan looks for pointers into. There can be millions.
 */
#ifndef INSPECT_TARGETS_H
#define INSPECT_TARGETS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Addresses are looked up in granules of 512 bytes. */
#define GRANULE_SHIFT 9

struct target {
	uint64_t start;
	uint32_t size;
	uint32_t id : 31;
	/* It was allocated after the dangling pointers had been noted. */
	uint32_t is_new : 1;
};

/*
 * A bitmap with a bit for each granule, indexed by the low bits of its number. Like a
 * Bloom filter, it passes every wanted word and a few others.
 */
struct prefilter {
	uint64_t *bits;
	uint64_t mask;
	/* No smaller word is wanted. */
	uint64_t least;
};

/* Set @items and @count, and call targets_index(). */
struct targets {
	struct target *items;
	size_t count;
	struct prefilter prefilter;
	/* Private. */
	uint32_t *firsts;
	uint32_t mask;
};

static inline bool prefilter_passes(struct prefilter prefilter, uint64_t word)
{
	uint64_t granule = word >> GRANULE_SHIFT;

	return prefilter.bits[granule / 64 & prefilter.mask] >> granule % 64 &
	       1;
}

/* Sort them, and drop any that overlap. */
void targets_sort(struct targets *targets);

/* Build or rebuild the lookup table and the prefilter. The targets must be sorted. */
void targets_index(struct targets *targets);

/* Let the words in this range pass the prefilter too, though they are in no target. */
void targets_also_want(struct targets *targets, uint64_t start, uint64_t size);

/* These two work without targets_index(), and return NULL if there is no such target. */
const struct target *targets_search(const struct targets *targets,
				    uint64_t address);
const struct target *targets_beginning_at(const struct targets *targets,
					  uint64_t start);

/* As targets_search(), the target that contains @address; but faster. */
const struct target *targets_find(const struct targets *targets,
				  uint64_t address);

/* The first frees only what targets_index() built; the second, the items too. */
void targets_unindex(struct targets *targets);
void targets_free(struct targets *targets);

#endif /* INSPECT_TARGETS_H */
