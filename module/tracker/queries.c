// SPDX-License-Identifier: GPL-2.0
/* Tells the sources what has been recorded, for their self-tests and doubts. */
#include "tracker/tracker.h"

static size_t look_up(unsigned long key, bool only_own)
{
	struct memalloc_record found = {};
	struct memalloc_ledger *ledger;
	unsigned long flags;

	if (!memalloc_guard_try(&flags))
		return 0;
	ledger = rcu_dereference_sched(memalloc_tracker.ledger);
	if (ledger)
		found = memalloc_objects_find(&ledger->objects, key);
	if (found.what && only_own &&
	    memalloc_sites_get(&ledger->sites, memalloc_record_site(found))
			    ->key.stack != ledger->stacks.own)
		found.what = 0;
	memalloc_guard_drop(flags);
	return memalloc_record_size(found);
}

/**
 * memalloc_tracker_recorded() - look an allocation up
 * @key: its key in the object table
 *
 * Context: Any.
 * Return: Its recorded size, or zero.
 */
size_t memalloc_tracker_recorded(unsigned long key)
{
	return look_up(key, false);
}

/**
 * memalloc_tracker_is_own() - whether a self-test's allocation is still recorded
 * @key: its key, which someone else may have been given since
 *
 * Context: Any.
 * Return: true if so.
 */
bool memalloc_tracker_is_own(unsigned long key)
{
	return look_up(key, true);
}

/* Context: Any, with preemption off. */
bool memalloc_tracker_is_sampling(void)
{
	return rcu_dereference_sched(memalloc_tracker.filter)->sample_bytes &&
	       !memalloc_tracker_is_testing();
}
