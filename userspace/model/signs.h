/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the gains of a run of steps for signs of a leak: separate events, spread
 * over the time, that have not died down. No sign depends on how large they are.
 */
#ifndef MODEL_SIGNS_H
#define MODEL_SIGNS_H

#include <memalloc/abi.h>
#include <stdbool.h>
#include <stdint.h>

enum course {
	COURSE_STOPPED,
	/* It has slowed or paused, but may go on. */
	COURSE_UNSURE,
	COURSE_STEADY,
};

struct signs {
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
void signs_read(struct signs *signs);

/*
 * The signs of a series' floor: for each moment, the least value from then on.
 * There are none if the series swings so much that its floor could rise by chance.
 */
struct signs signs_of_floor(const int64_t *series, unsigned int steps);

/* The sum of the gains of steps @from to @to. */
double signs_gain(const struct signs *signs, unsigned int from,
		  unsigned int to);

unsigned int signs_span(const struct signs *signs);

/* Whether two gain at the same times, in a fixed proportion. */
bool signs_in_step(const struct signs *a, const struct signs *b);

#endif /* MODEL_SIGNS_H */
