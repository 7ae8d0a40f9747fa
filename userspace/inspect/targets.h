/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stretches of addresses that a scan looks for, by the million.
 */
#ifndef INSPECT_TARGETS_H
#define INSPECT_TARGETS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Addresses are sorted into grains of 512 bytes. */
#define GRANULE_SHIFT 9

struct target {
	uint64_t start;
	uint32_t size;
	uint32_t id : 31;
	/* It was allocated after the dangling pointers had been noted. */
	uint32_t is_new : 1;
};

/*
 * A quick test that no wanted word fails, and that few others pass. It has a bit
 * for each grain, and grains far apart share one.
 */
struct prefilter {
	uint64_t *bits;
	uint64_t mask;
	/* No smaller word is wanted. */
	uint64_t least;
};

/* Set the first two, and call targets_index(). */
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

/* Make the tables for sorted ones, or make them anew. */
void targets_index(struct targets *targets);

/* Let these words through the sieve too. */
void targets_also_want(struct targets *targets, uint64_t start, uint64_t size);

/* The one that begins there, or NULL. They need only be sorted. */
const struct target *targets_beginning_at(const struct targets *targets,
					  uint64_t start);

/* NULL if none has the address. */
const struct target *targets_find(const struct targets *targets,
				  uint64_t address);

/* Free the tables alone; or the items too. */
void targets_unindex(struct targets *targets);
void targets_free(struct targets *targets);

#endif /* INSPECT_TARGETS_H */
