/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stretches of addresses that a scan looks for, by the million.
 */
#ifndef INSPECT_TARGETS_H
#define INSPECT_TARGETS_H

#include <stddef.h>
#include <stdint.h>

#define TARGETS_GRAIN_SHIFT 9

struct target {
	uint64_t start;
	uint32_t size;
	uint32_t id;
};

/* Set the first two, and call targets_index(). */
struct targets {
	struct target *items;
	size_t count;
	/* A byte for each targets_grain(): not 0 if a word in it may be wanted. */
	uint8_t *sieve;
	/* Private. */
	uint32_t *firsts;
	uint32_t mask;
};

static inline uint32_t targets_grain(uint64_t word)
{
	return (uint32_t)word >> TARGETS_GRAIN_SHIFT;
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
