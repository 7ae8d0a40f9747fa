// SPDX-License-Identifier: GPL-2.0
/* The tracker's state; the events that leave no record; and the sources' queries. */
#include "tracker/tracker.h"

struct memalloc_tracker memalloc_tracker __read_mostly;

/**
 * memalloc_tracker_lost() - count an event that could not be handled
 * @loss: why
 * @bytes: its size, if known
 *
 * Context: Any.
 */
void memalloc_tracker_lost(enum memalloc_loss loss, u64 bytes)
{
	struct memalloc_ledger *ledger;

	preempt_disable_notrace();
	ledger = rcu_dereference_sched(memalloc_tracker.ledger);
	if (ledger)
		memalloc_lose(ledger->losses, loss, bytes);
	preempt_enable_notrace();
}

/**
 * memalloc_tracker_failed() - count an allocation that the kernel refused
 * @allocator: whose
 *
 * Context: Any.
 */
void memalloc_tracker_failed(enum memalloc_allocator allocator)
{
	struct memalloc_ledger *ledger;

	preempt_disable_notrace();
	ledger = rcu_dereference_sched(memalloc_tracker.ledger);
	if (ledger)
		this_cpu_inc(ledger->losses->failures[allocator]);
	preempt_enable_notrace();
}

/**
 * memalloc_tracker_pages_failed() - the same for pages, whose size is known
 * @order: of the block that was asked for
 *
 * Context: Any.
 */
void memalloc_tracker_pages_failed(unsigned int order)
{
	struct memalloc_ledger *ledger;

	memalloc_tracker_failed(MEMALLOC_PAGE);
	preempt_disable_notrace();
	ledger = rcu_dereference_sched(memalloc_tracker.ledger);
	if (ledger)
		memalloc_kmem_pages_failed(&ledger->kmem, PAGE_SIZE << order);
	preempt_enable_notrace();
}

struct large_failure {
	const struct task_struct *task;
	unsigned long call_site;
	unsigned long when;
	size_t requested;
};

/*
 * Guarded by having preemption off; at worst, an interrupt makes a failure count
 * twice.
 */
static DEFINE_PER_CPU(struct large_failure, last_large_failure);

/**
 * memalloc_tracker_slab_failed() - the same for a slab event, which may be a duplicate
 * @call_site: the allocator's caller
 * @requested: the bytes asked for
 *
 * Some kernels fire two events for one large kmalloc(). A failure leaves no
 * record, so the second event is recognised by coming right after the first.
 *
 * Context: Any.
 */
void memalloc_tracker_slab_failed(unsigned long call_site, size_t requested)
{
	struct large_failure *last;
	bool duplicate = false;

	if (requested > KMALLOC_MAX_CACHE_SIZE) {
		preempt_disable_notrace();
		last = this_cpu_ptr(&last_large_failure);
		duplicate = last->task == current &&
			    last->requested == requested &&
			    last->call_site != call_site &&
			    jiffies - last->when < HZ;
		*last = (struct large_failure){ duplicate ? NULL : current,
						call_site, jiffies, requested };
		preempt_enable_notrace();
	}
	if (!duplicate)
		memalloc_tracker_failed(MEMALLOC_SLAB);
}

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
