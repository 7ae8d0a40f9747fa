// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the reading of a process that has shown the most growth. */
#include "heap/footprint.h"

#include <sys/param.h>

#include "base/units.h"
#include "model/heap_facts.h"

/* A walk of its pages can hold the process up, so the reader rests this much longer. */
#define REST_PER_WALK 100
/* Below this a walk is too brief to matter. */
#define SMALL_BYTES (256 * (int64_t)MIB)

void footprint_begin(struct footprint *footprint, pid_t pid)
{
	footprint->first_pid = pid;
	footprint->first = process_read_status(pid).resident;
	footprint->first.stacks = process_stack_bytes(pid);
}

static struct resident gain_of(const struct footprint *footprint, pid_t pid,
			       struct resident now)
{
	if (pid == footprint->first_pid) {
		now.anonymous -= footprint->first.anonymous;
		now.files -= footprint->first.files;
		now.shared -= footprint->first.shared;
		now.stacks -= footprint->first.stacks;
	}
	return now;
}

/* A stack that was given back since @now was read would pass for slack. */
static bool walk(struct resident *now, pid_t pid)
{
	int64_t stacks = process_stack_bytes(pid);

	now->stacks = stacks ?: now->stacks;
	return stacks &&
	       process_read_status(pid).resident.anonymous >= now->anonymous;
}

void footprint_measure(struct footprint *footprint, pid_t pid,
		       int64_t block_bytes, int64_t own_bytes)
{
	struct process_status status = process_read_status(pid);
	struct resident now = status.resident, gain;
	uint64_t begun_ms = units_monotonic_ms();

	if (!status.has_memory)
		return;
	now.stacks = footprint->largest.stacks;
	now.shared = MAX(now.shared - own_bytes, 0);
	gain = gain_of(footprint, pid, now);
	if (gain.anonymous + gain.files + gain.shared < footprint->growth_bytes)
		return;
	if (pid != footprint->pid ||
	    now.anonymous + now.files + now.shared < SMALL_BYTES ||
	    begun_ms >= footprint->next_walk_ms) {
		bool is_whole = walk(&now, pid);

		footprint->next_walk_ms =
			begun_ms +
			REST_PER_WALK * (units_monotonic_ms() - begun_ms);
		if (!is_whole)
			return;
	}
	footprint->pid = pid;
	footprint->largest = now;
	footprint->growth_bytes = gain.anonymous + gain.files + gain.shared;
	footprint->block_bytes = block_bytes;
}

/* A block may be untouched, or lie in memory that was resident already. */
void footprint_note(const struct footprint *footprint, struct profile *profile)
{
	struct resident gain =
		gain_of(footprint, footprint->pid, footprint->largest);
	int64_t heap = gain.anonymous - gain.stacks;
	int64_t blocks = MAX(MIN(footprint->block_bytes, heap), 0);

	if (!footprint->pid)
		return;
	heap_facts_set(profile, HEAP_RESIDENT_PID, footprint->pid);
	heap_facts_set(profile, HEAP_RESIDENT_BLOCKS, blocks);
	heap_facts_set(profile, HEAP_RESIDENT_SLACK, heap - blocks);
	heap_facts_set(profile, HEAP_RESIDENT_FILES, gain.files);
	heap_facts_set(profile, HEAP_RESIDENT_SHARED, gain.shared);
	heap_facts_set(profile, HEAP_RESIDENT_STACKS, gain.stacks);
}
