// SPDX-License-Identifier: GPL-2.0
/* Times a few of a target's breakpoints, so that the reader can tell the cost. */
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/uaccess.h>

#include "heap/cost.h"

/* A prime, so that the timed hits do not fall in step with a loop. */
#define PERIOD 61
/* A handler that took longer than so many traps was asleep, or preempted. */
#define HANDLER_TRAPS_MAX 64
/* A longer gap between two handlers has the target's own work in it. */
#define GAP_TRAPS_MAX 8

/* Small steps towards each sample settle on the median. */
static u64 approach(u64 median, u64 sample)
{
	if (!median)
		return sample;
	return sample > median ? median + median / 8 + 1 : median - median / 8;
}

/* One hit and the gap before it stand for a whole period. */
static void add_period(struct heap_cost *cost, const struct heap_meter *meter,
		       u64 gap_ns, u64 handler_ns)
{
	struct memalloc_heap_cost *totals = &cost->totals;

	spin_lock(&cost->lock);
	if (meter->entered_heap)
		cost->one_trap_ns = approach(cost->one_trap_ns, gap_ns);
	totals->trap_ns +=
		PERIOD * min(gap_ns, GAP_TRAPS_MAX * cost->one_trap_ns);
	totals->handler_ns +=
		PERIOD * min(handler_ns, HANDLER_TRAPS_MAX * cost->one_trap_ns);
	totals->user_ns += current->utime - meter->user_ns;
	totals->system_ns += current->stime - meter->system_ns;
	spin_unlock(&cost->lock);
}

/**
 * memalloc_heap_cost_add() - count a hit that was due to be timed
 * @cost: the session's
 * @meter: the current thread's
 * @role: that of the probe
 * @start_ns: when its handler began, by local_clock()
 *
 * Context: A uprobe's handler, at its end.
 */
void memalloc_heap_cost_add(struct heap_cost *cost, struct heap_meter *meter,
			    enum memalloc_heap_role role, u64 start_ns)
{
	u64 now_ns = local_clock();

	if (!meter->first_end_ns) {
		meter->entered_heap = role >= MEMALLOC_HEAP_REALLOC &&
				      role != MEMALLOC_HEAP_MMAP;
		meter->first_end_ns = now_ns;
		return;
	}
	/* What a thread did before its first pair may not have been tracked. */
	if ((meter->user_ns || meter->system_ns) &&
	    start_ns > meter->first_end_ns)
		add_period(cost, meter, start_ns - meter->first_end_ns,
			   now_ns - start_ns);
	*meter = (struct heap_meter){
		.untimed = PERIOD - 2,
		.user_ns = current->utime,
		.system_ns = current->stime,
	};
}

/* Context: Process. Serves MEMALLOC_HEAP_COST, and returns 0 or -EFAULT. */
int memalloc_heap_cost_read(struct heap_cost *cost, void __user *argument)
{
	struct memalloc_heap_cost totals;

	spin_lock(&cost->lock);
	totals = cost->totals;
	spin_unlock(&cost->lock);
	return copy_to_user(argument, &totals, sizeof(totals)) ? -EFAULT : 0;
}
