// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out how much of a target's time its breakpoints take. */
#include "heap/cost.h"

#include <math.h>

#include "base/log.h"

#define LARGE_SHARE 0.2
/* The estimate is too rough to claim more. */
#define SHARE_MAX 0.95
/* A target that is mostly idle is not held up, whatever the share. */
#define BUSY_NS_PER_MS 50000

bool cost_warn(const struct memalloc_heap_cost *before,
	       const struct memalloc_heap_cost *after, uint64_t elapsed_ms)
{
	double handler_ns = (double)(after->handler_ns - before->handler_ns);
	double spent_ns =
		handler_ns + (double)(after->trap_ns - before->trap_ns);
	double system_ns = (double)(after->system_ns - before->system_ns);
	double cpu_ns = system_ns + (double)(after->user_ns - before->user_ns);
	double share;

	if (cpu_ns <= (double)elapsed_ms * BUSY_NS_PER_MS)
		return false;
	/* Traps and handlers are all system time. */
	share = fmin(fmin(spent_ns, system_ns) / cpu_ns, SHARE_MAX);
	if (share < LARGE_SHARE)
		return false;
	log_warning(
		"tracking takes about %.0f%% or more of the CPU time of the threads that allocate. --sample-bytes or --min-size can save up to %.0f%% of that; otherwise watch briefly (--duration), or only one worker (--pid)",
		100 * share, 100 * handler_ns / spent_ns);
	return true;
}
