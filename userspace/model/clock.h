/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The time of each reading, as if nobody had set the wall clock since the first.
 */
#ifndef MODEL_CLOCK_H
#define MODEL_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* All zeroes is a clock before its first reading. */
struct steady_clock {
	bool started;
	/* Of the last reading: its steady time, and the times that it came with. */
	uint64_t now_ms;
	uint64_t wall_ms;
	uint64_t elapsed_ms;
};

/*
 * Move to the next reading, and return its steady time, which never falls.
 * Unless @same_tracking, its elapsed time may count from a new start.
 */
uint64_t steady_clock_advance(struct steady_clock *clock, uint64_t wall_ms,
			      uint64_t elapsed_ms, bool same_tracking);

#endif /* MODEL_CLOCK_H */
