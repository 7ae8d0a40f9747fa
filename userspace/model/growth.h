/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Statistics of what a stack gained in each step. A leak gains at separate times, spread
 * over the watch, and has not stopped. How much it gains does not matter.
 */
#ifndef MODEL_GROWTH_H
#define MODEL_GROWTH_H

#include <memalloc/abi.h>
#include <stdbool.h>
#include <stdint.h>

enum course {
	COURSE_STOPPED,
	/* It has slowed or paused, but may go on. */
	COURSE_UNSURE,
	COURSE_STEADY,
};

struct growth_stats {
	/* Those of steps 1 to @steps; the rest are 0. */
	double gains[MEMALLOC_COHORTS];
	unsigned int steps;
	/* There are pauses between the steps, so no event falls into two. */
	bool has_gaps;
	unsigned int events;
	/* The first and the last step that gained. */
	unsigned int first, last;
	enum course course;
};

/* Work out the rest from the first three fields. */
void growth_read(struct growth_stats *growth);

/*
 * The statistics of a series' floor: for each moment, the least value from then on.
 * There are none if the series swings so much that its floor could rise by chance.
 */
struct growth_stats growth_of_floor(const int64_t *series, unsigned int steps);

/* The sum of the gains of steps @from to @to. */
double growth_gain(const struct growth_stats *growth, unsigned int from,
		   unsigned int to);

unsigned int growth_span(const struct growth_stats *growth);

/* Whether two gain at the same times, in a fixed proportion. */
bool growth_in_step(const struct growth_stats *a, const struct growth_stats *b);

#endif /* MODEL_GROWTH_H */
