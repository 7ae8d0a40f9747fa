/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel memory that a process keeps gaining, which a watch of its heap cannot
 * see. It compares inventories taken at regular times. When the array is full, every
 * other one is dropped, and the time between them doubles.
 */
#ifndef MODEL_GAINS_H
#define MODEL_GAINS_H

#include "model/inventory.h"

#define GAINS_SAMPLES_MAX 24

/* All zeroes is empty. */
struct gains {
	/* What gains_find() found: holdings in @last, the largest gain first. */
	struct holding_entry *entries;
	size_t count;
	const struct inventory *last;
	/* The time in which they gained that. */
	uint64_t span_ms;

	/* Private. */
	struct gains_sample {
		struct inventory inventory;
		uint64_t time_ms;
	} samples[GAINS_SAMPLES_MAX];
	unsigned int sample_count, halvings;
};

/* Whether to take an inventory at this time since the watch began. */
bool gains_is_due(const struct gains *gains, uint64_t time_ms);

/* Takes over the inventory. */
void gains_add(struct gains *gains, const struct inventory *inventory,
	       uint64_t time_ms);

/* Call it once, after the last inventory. */
void gains_find(struct gains *gains);

void gains_free(struct gains *gains);

#endif /* MODEL_GAINS_H */
