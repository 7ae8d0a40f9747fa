// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The statistics of one series of gains.
 */
#include "model/growth.h"

#include <math.h>
#include <sys/param.h>

/* A pause that is less likely than this, at the earlier rate, means something. */
#define PAUSE_CHANCE 0.01
/* So does a slope of this many standard deviations. */
#define SLOPE_DEVIATIONS 3
/* The last third's gain over the middle one's, for growth that slows. */
#define SLOWING_RATIO 0.6
/* A floor must rise by this many times the series' largest swing. */
#define RISE_OVER_SWING 4
#define DOUBLING 1.9
#define IN_STEP_COSINE 0.9

double growth_gain(const struct growth_stats *growth, unsigned int from,
		   unsigned int to)
{
	double sum = 0;

	for (unsigned int i = from; i <= to; i++)
		sum += growth->gains[i];
	return sum;
}

unsigned int growth_span(const struct growth_stats *growth)
{
	return growth->events ? growth->last - growth->first + 1 : 0;
}

/* Mann and Kendall's test, by which no single burst can make or hide a slope. */
static bool slopes_down(const struct growth_stats *growth)
{
	double n = growth->steps - growth->first + 1, score = 0;

	for (unsigned int i = growth->first; i < growth->steps; i++) {
		for (unsigned int j = i + 1; j <= growth->steps; j++)
			score += (growth->gains[j] < growth->gains[i]) -
				 (growth->gains[j] > growth->gains[i]);
	}
	return score > SLOPE_DEVIATIONS * sqrt(n * (n - 1) * (2 * n + 5) / 18);
}

static enum course find_course(const struct growth_stats *growth,
			       unsigned int busy, unsigned int longest_pause)
{
	unsigned int steps = growth->steps, third = steps / 3;
	unsigned int pause = steps - growth->last;
	double idle = 1 - (busy - 1.0) / growth_span(growth);
	double late = growth_gain(growth, steps - third + 1, steps);
	double middle =
		growth_gain(growth, steps - 2 * third + 1, steps - third);
	bool paused = pause > longest_pause + 1 &&
		      pow(idle, pause) < PAUSE_CHANCE;
	bool slowing = late < SLOWING_RATIO * middle && slopes_down(growth);

	if ((paused && 4 * pause >= steps) || 2 * pause >= steps)
		return COURSE_STOPPED;
	return slowing || (paused && 8 * pause >= steps) ? COURSE_UNSURE :
							   COURSE_STEADY;
}

void growth_read(struct growth_stats *growth)
{
	unsigned int busy = 0, run = 0, longest_pause = 0;

	growth->events = 0;
	growth->course = COURSE_STOPPED;
	for (unsigned int i = 1; i <= growth->steps; i++) {
		run = growth->gains[i] > 0 ? run + 1 : 0;
		if (!run)
			continue;
		/* One event can fall on both sides of the edge between steps. */
		growth->events += run != 2 || growth->has_gaps;
		if (busy++)
			longest_pause =
				MAX(longest_pause, i - growth->last - 1);
		else
			growth->first = i;
		growth->last = i;
	}
	if (busy)
		growth->course = find_course(growth, busy, longest_pause);
}

/* A buffer that doubles as it fills at a steady rate pauses twice as long each time. */
static bool may_double_again(const struct growth_stats *growth)
{
	unsigned int last = growth->last, before = last - 1;

	if (growth->events < 2)
		return false;
	while (growth->gains[before] <= 0)
		before--;
	return growth->gains[last] >= DOUBLING * growth->gains[before] &&
	       growth->steps - last <= 3 * (last - before);
}

struct growth_stats growth_of_floor(const int64_t *series, unsigned int steps)
{
	struct growth_stats growth = { .steps = steps };
	int64_t floor = series[steps], swing = 0;

	for (unsigned int i = steps; i > 0; i--) {
		swing = MAX(swing, series[i - 1] - floor);
		if (series[i - 1] < floor) {
			growth.gains[i] = (double)(floor - series[i - 1]);
			floor = series[i - 1];
		}
	}
	if (growth_gain(&growth, steps / 3 + 1, steps) <
	    RISE_OVER_SWING * (double)swing)
		return (struct growth_stats){ .steps = steps };
	growth_read(&growth);
	if (growth.course == COURSE_STOPPED && may_double_again(&growth))
		growth.course = COURSE_UNSURE;
	return growth;
}

bool growth_in_step(const struct growth_stats *a, const struct growth_stats *b)
{
	double both = 0, of_a = 0, of_b = 0;

	/* Neighbouring steps are summed, for the events that fall between them. */
	for (unsigned int i = 2; i <= MIN(a->steps, b->steps); i++) {
		double x = growth_gain(a, i - 1, i),
		       y = growth_gain(b, i - 1, i);

		both += x * y;
		of_a += x * x;
		of_b += y * y;
	}
	return both > IN_STEP_COSINE * sqrt(of_a * of_b);
}
