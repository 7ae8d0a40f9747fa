// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Judges a stack by the floor of its memory: for each moment, the least that it
 * held from then on. Memory that comes and goes leaves the floor flat, a cache
 * raises it and stops, and a leak is still raising it at the end.
 */
#include "model/outline.h"

/* Two rises can be two unrelated events. */
#define RISES_MIN 3
/* A steady leak makes 1/4 of its growth in the last quarter; allow 1/12. */
#define LATE_SHARE_DIVISOR 12
#define FALLS_OF_NOISE 3
#define CHURN_SHARE_FREED 0.9

struct shape {
	/* The floor at the start, the middle and the last quarter. */
	uint64_t first, middle, late;
	size_t rises, late_rises, late_steps;
	uint64_t peak;
	size_t falls;
	/* The most that a reading stood above the floor. */
	uint64_t swing;
};

static struct shape find_shape(const struct outline *outline)
{
	size_t late_start = (outline->count - 1) * 3 / 4;
	uint64_t floor = outline->counts.bytes;
	struct shape shape = { .late_steps = outline->count - 1 - late_start };

	for (size_t i = outline->count; i--;) {
		uint64_t bytes = outline->bytes[i];

		if (bytes > shape.peak)
			shape.peak = bytes;
		if (i && bytes < outline->bytes[i - 1])
			shape.falls++;
		if (bytes > floor + shape.swing)
			shape.swing = bytes - floor;
		if (bytes < floor) {
			floor = bytes;
			shape.rises++;
			shape.late_rises += i >= late_start;
		}
		if (i == late_start)
			shape.late = floor;
		if (i == outline->count / 2)
			shape.middle = floor;
	}
	shape.first = floor;
	return shape;
}

static bool floor_still_rises(const struct shape *shape, uint64_t left,
			      double share_freed)
{
	if (shape->rises < RISES_MIN)
		return false;
	/* What goes up and down all the time must rise well above that. */
	if (shape->falls >= FALLS_OF_NOISE &&
	    (left - shape->middle) / 2 <= shape->swing)
		return false;
	/* Batched frees make a sawtooth, whose last tooth is no leak. */
	if (shape->middle == shape->first && share_freed >= 0.5)
		return false;
	if (left - shape->late > (left - shape->first) / LATE_SHARE_DIVISOR)
		return true;
	/* A large start must not hide a small leak that never pauses. */
	return shape->late_rises >= RISES_MIN &&
	       4 * shape->late_rises >= 3 * shape->late_steps;
}

/* Whether all of the last quarter lies above all of the first half. */
static bool rose_clear_of_noise(const uint64_t *bytes, size_t count)
{
	for (size_t late = (count - 1) * 3 / 4; late < count; late++) {
		for (size_t early = 0; early < count / 2; early++) {
			if (bytes[late] <= bytes[early])
				return false;
		}
	}
	return true;
}

enum verdict outline_judge(const struct outline *outline)
{
	double share_freed = counts_share_freed(&outline->counts);
	struct shape shape = find_shape(outline);
	uint64_t left = outline->counts.bytes;

	if (!left)
		return VERDICT_CHURN;
	if (outline->class == CLASS_RECLAIMABLE ||
	    outline->class == CLASS_PAGE_CACHE)
		return VERDICT_RECLAIMABLE;
	if (left > outline->bytes[0] &&
	    floor_still_rises(&shape, left, share_freed))
		return rose_clear_of_noise(outline->bytes, outline->count) ?
			       VERDICT_GROWING :
			       VERDICT_NONE;
	if (share_freed >= CHURN_SHARE_FREED || left < shape.peak / 2)
		return VERDICT_CHURN;
	return VERDICT_LEVELLED_OFF;
}
