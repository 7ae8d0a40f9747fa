/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What doctor makes of its readings: what grows, what is large, and what to run next.
 */
#ifndef HOST_DIAGNOSIS_H
#define HOST_DIAGNOSIS_H

#include "host/usage.h"
#include "model/census.h"
#include "model/inventory.h"

/* A watch has two halves, and an inventory before, between and after them. */
#define DIAGNOSIS_HALVES 2

/* A gauge or a holding that grew steadily. */
struct suspect {
	/* NULL for a holding. */
	const struct gauge *gauge;
	struct holding_entry entry;
	int64_t growth;
};

/* Set census.profile, and zero the rest. */
struct diagnosis {
	struct usage starts[DIAGNOSIS_HALVES], ends[DIAGNOSIS_HALVES];
	struct inventory inventories[DIAGNOSIS_HALVES + 1];
	unsigned int readings;

	/* The rest is set by the last reading. Each list has the largest first. */
	const struct usage *usage;
	const struct inventory *inventory;
	struct census census;
	struct suspect *suspects;
	size_t suspect_count;
	/* The holdings that are large in bytes or in number. */
	struct holding_entry *problems;
	size_t problem_count;
	/* The arguments of the command to run next. */
	const char *next;
};

/* Take the next of the DIAGNOSIS_HALVES + 1 readings. */
int diagnosis_read(struct diagnosis *diagnosis);

/* Whether its value is a count, where all others are bytes. */
bool diagnosis_is_count(const struct gauge *gauge);

/*
 * 0 unless it rose by more than noise in each half of the watch. The kernel's counters
 * drift, so with less, any single step could pass for steady growth.
 */
int64_t diagnosis_growth(const struct diagnosis *diagnosis,
			 const struct gauge *gauge);

void diagnosis_free(struct diagnosis *diagnosis);

#endif /* HOST_DIAGNOSIS_H */
