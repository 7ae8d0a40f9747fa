// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds steps of the wall clock by holding it against the time tracked, which
 * every recording has beside it.
 */
#include "model/clock.h"

#include <stdlib.h>

/* The two clocks are read a moment apart. */
#define TOLERANCE_MS 2000

uint64_t steady_clock_advance(struct steady_clock *clock, uint64_t wall_ms,
			      uint64_t elapsed_ms, bool same_tracking)
{
	int64_t by_tracking = (int64_t)(elapsed_ms - clock->elapsed_ms);
	int64_t passed = (int64_t)(wall_ms - clock->wall_ms);
	bool is_comparable = same_tracking && by_tracking >= 0;

	if (!clock->started)
		passed = (int64_t)wall_ms;
	else if (is_comparable && llabs(passed - by_tracking) > TOLERANCE_MS)
		passed = by_tracking;
	else if (passed < 0)
		passed = by_tracking >= 0 ? by_tracking : (int64_t)elapsed_ms;
	*clock = (struct steady_clock){ true, clock->now_ms + passed, wall_ms,
					elapsed_ms };
	return clock->now_ms;
}
