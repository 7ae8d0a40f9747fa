// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The statistics of one series of gains.
 */
#include "model/signs.h"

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

double signs_gain(const struct signs *signs, unsigned int from, unsigned int to)
{
	double sum = 0;

	for (unsigned int i = from; i <= to; i++)
		sum += signs->gains[i];
	return sum;
}

unsigned int signs_span(const struct signs *signs)
{
	return signs->events ? signs->last - signs->first + 1 : 0;
}

/* Mann and Kendall's test, by which no single burst can make or hide a slope. */
static bool slopes_down(const struct signs *signs)
{
	double n = signs->steps - signs->first + 1, score = 0;

	for (unsigned int i = signs->first; i < signs->steps; i++) {
		for (unsigned int j = i + 1; j <= signs->steps; j++)
			score += (signs->gains[j] < signs->gains[i]) -
				 (signs->gains[j] > signs->gains[i]);
	}
	return score > SLOPE_DEVIATIONS * sqrt(n * (n - 1) * (2 * n + 5) / 18);
}

static enum course find_course(const struct signs *signs, unsigned int busy,
			       unsigned int longest_pause)
{
	unsigned int steps = signs->steps, third = steps / 3;
	unsigned int pause = steps - signs->last;
	double idle = 1 - (busy - 1.0) / signs_span(signs);
	double late = signs_gain(signs, steps - third + 1, steps);
	double middle = signs_gain(signs, steps - 2 * third + 1, steps - third);
	bool paused = pause > longest_pause + 1 &&
		      pow(idle, pause) < PAUSE_CHANCE;
	bool slowing = late < SLOWING_RATIO * middle && slopes_down(signs);

	if ((paused && 4 * pause >= steps) || 2 * pause >= steps)
		return COURSE_STOPPED;
	return slowing || (paused && 8 * pause >= steps) ? COURSE_UNSURE :
							   COURSE_STEADY;
}

void signs_read(struct signs *signs)
{
	unsigned int busy = 0, run = 0, longest_pause = 0;

	signs->events = 0;
	signs->course = COURSE_STOPPED;
	for (unsigned int i = 1; i <= signs->steps; i++) {
		run = signs->gains[i] > 0 ? run + 1 : 0;
		if (!run)
			continue;
		/* One event can fall on both sides of the edge between steps. */
		signs->events += run != 2 || signs->has_gaps;
		if (busy++)
			longest_pause = MAX(longest_pause, i - signs->last - 1);
		else
			signs->first = i;
		signs->last = i;
	}
	if (busy)
		signs->course = find_course(signs, busy, longest_pause);
}

/* A buffer that doubles as it fills at a steady rate pauses twice as long each time. */
static bool may_double_again(const struct signs *signs)
{
	unsigned int last = signs->last, before = last - 1;

	if (signs->events < 2)
		return false;
	while (signs->gains[before] <= 0)
		before--;
	return signs->gains[last] >= DOUBLING * signs->gains[before] &&
	       signs->steps - last <= 3 * (last - before);
}

struct signs signs_of_floor(const int64_t *series, unsigned int steps)
{
	struct signs signs = { .steps = steps };
	int64_t floor = series[steps], swing = 0;

	for (unsigned int i = steps; i > 0; i--) {
		swing = MAX(swing, series[i - 1] - floor);
		if (series[i - 1] < floor) {
			signs.gains[i] = (double)(floor - series[i - 1]);
			floor = series[i - 1];
		}
	}
	if (signs_gain(&signs, steps / 3 + 1, steps) <
	    RISE_OVER_SWING * (double)swing)
		return (struct signs){ .steps = steps };
	signs_read(&signs);
	if (signs.course == COURSE_STOPPED && may_double_again(&signs))
		signs.course = COURSE_UNSURE;
	return signs;
}

bool signs_in_step(const struct signs *a, const struct signs *b)
{
	double both = 0, of_a = 0, of_b = 0;

	/* Neighbouring steps are summed, for the events that fall between them. */
	for (unsigned int i = 2; i <= MIN(a->steps, b->steps); i++) {
		double x = signs_gain(a, i - 1, i), y = signs_gain(b, i - 1, i);

		both += x * y;
		of_a += x * x;
		of_b += y * y;
	}
	return both > IN_STEP_COSINE * sqrt(of_a * of_b);
}
