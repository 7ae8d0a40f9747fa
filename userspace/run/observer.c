// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Feeds a watch from a run's readings, and from /proc.
 */
#include "run/observer.h"

#include <sys/prctl.h>

#include "base/units.h"

void observer_init(struct observer *observer, uint64_t duration_ms,
		   uint64_t step_ms)
{
	*observer = (struct observer){};
	watch_init(&observer->watch, duration_ms, step_ms);
	if (!prctl(PR_GET_NAME, observer->comm))
		observer->watch.own_comm = observer->comm;
}

void observer_free(struct observer *observer)
{
	watch_free(&observer->watch);
}

void observer_prepare(struct observer *observer, struct source *source)
{
	struct watch *watch = &observer->watch;
	uint64_t now_ms = units_monotonic_ms();

	watch_prepare(watch,
		      observer->read_elapsed_ms + now_ms - observer->read_ms);
	observer->read_ms = now_ms;
	/* All that the first reading finds is of cohort 0. */
	source->cohort_start_ms = watch->has_begun ? watch->start_ms :
						     UINT64_MAX;
	source->cohort_ms = watch->is.step_ms;
}

int observer_add(struct observer *observer, const struct run *run,
		 bool with_gauges)
{
	const struct profile *profile = run->profile;
	struct watch *watch = &observer->watch;

	observer->read_elapsed_ms = profile->elapsed_ms;
	watch->is.missed_frees = run->source->missed_frees;
	watch_add(watch, profile);
	if (!with_gauges)
		return 0;
	if (run->descendants.awaited)
		gauges_read_process(&observer->gauges, watch,
				    run->is_heap ? profile : NULL,
				    run->descendants.awaited);
	return run->is_heap ?
		       0 :
		       gauges_read_kernel(&observer->gauges, watch, profile);
}

uint64_t observer_step_end_ms(const struct observer *observer)
{
	const struct watch *watch = &observer->watch;

	return observer->read_ms + watch->is.step_ms -
	       watch->is.duration_ms % watch->is.step_ms;
}
