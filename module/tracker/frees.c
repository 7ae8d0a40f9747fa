// SPDX-License-Identifier: GPL-2.0
/* Follows recorded allocations as they are freed, shrunk and moved. */
#include "tracker/old_frees.h"
#include "tracker/tracker.h"

static __always_inline struct memalloc_ledger *enter(unsigned long *flags)
{
	return memalloc_tracker_enter(flags, MEMALLOC_LOST_MISSED_FREES, 0);
}

/* Counts a free at a site of its own, keyed by both stacks. */
static noinline void count_freeing_stack(struct memalloc_ledger *ledger,
					 const struct memalloc_filter *filter,
					 u64 what,
					 const struct memalloc_call *call)
{
	const struct memalloc_origin origin = memalloc_origin_of(call);
	static const struct memalloc_site_facts no_facts;
	const struct memalloc_record record = { .what = what };
	const struct memalloc_site *site = memalloc_sites_get(
		&ledger->sites, memalloc_record_site(record));
	struct memalloc_site_key key = {
		.freed_stack = site->key.stack->shown,
		.flags = MEMALLOC_SITE_FREES,
		.weight = site->key.weight,
	};

	if (!key.freed_stack->id ||
	    !memalloc_filter_wants_frees(filter, key.freed_stack->id))
		return;
	key.stack = memalloc_unwind(&ledger->unwinder, &origin);
	site = memalloc_sites_intern(&ledger->sites, &key, &no_facts);
	if (site)
		memalloc_counters_allocate(&ledger->counters, site->slot,
					   memalloc_record_size(record));
	else
		memalloc_lose(ledger->losses, MEMALLOC_LOST_OWNERS, 0);
}

static __always_inline void after_free(struct memalloc_ledger *ledger,
				       struct memalloc_record record,
				       const struct memalloc_call *call)
{
	const struct memalloc_filter *filter =
		rcu_dereference_sched(memalloc_tracker.filter);

	if (unlikely(filter->frees_of[0]))
		count_freeing_stack(ledger, filter, record.what, call);
}

static __always_inline void release(struct memalloc_ledger *ledger,
				    unsigned long key,
				    const struct memalloc_call *call)
{
	struct memalloc_record record =
		memalloc_objects_take(&ledger->objects, key, 0);

	if (unlikely(!record.what)) {
		if (memalloc_tracker_wants_old_frees())
			memalloc_old_object_freed(ledger, key, call);
		return;
	}
	memalloc_counters_release(&ledger->counters, record);
	after_free(ledger, record, call);
	if (memalloc_kmem_has_run(&ledger->kmem))
		memalloc_kmem_freed(&ledger->kmem, &ledger->sites, key, record);
}

/**
 * memalloc_tracker_release() - the slow path of memalloc_tracker_freed()
 * @key: the allocation, which need not be recorded
 * @call: the hooked call that frees it, or NULL under a tracepoint
 *
 * Context: Any.
 */
notrace __flatten void
memalloc_tracker_release(unsigned long key, const struct memalloc_call *call)
{
	struct memalloc_ledger *ledger;
	unsigned long flags;

	ledger = enter(&flags);
	if (unlikely(!ledger))
		return;
	release(ledger, key, call);
	memalloc_guard_drop(flags);
}

/**
 * memalloc_tracker_release_pages() - the slow path of memalloc_tracker_pages_freed()
 * @pfn: the first page
 * @count: how many
 *
 * Context: Any.
 */
notrace __flatten void memalloc_tracker_release_pages(unsigned long pfn,
						      unsigned long count)
{
	struct memalloc_ledger *ledger;
	struct memalloc_record record;
	unsigned long flags, part;
	size_t untracked;

	for (; count; pfn += part, count -= part) {
		part = memalloc_pages_in_region(pfn, count);
		ledger = enter(&flags);
		if (unlikely(!ledger))
			return;
		record = memalloc_pages_remove(&ledger->pages, pfn, part);
		untracked = (part << PAGE_SHIFT) - memalloc_record_size(record);
		if (untracked)
			this_cpu_add(ledger->losses->untracked_page_free_bytes,
				     untracked);
		if (record.what)
			after_free(ledger, record, NULL);
		else if (memalloc_tracker_wants_old_frees())
			memalloc_old_pages_freed(ledger, pfn, untracked);
		if (memalloc_kmem_has_run(&ledger->kmem))
			memalloc_kmem_pages_freed(&ledger->kmem, &ledger->sites,
						  part << PAGE_SHIFT, record);
		memalloc_guard_drop(flags);
	}
}

/**
 * memalloc_tracker_moved() - report that pages have migrated
 * @from: the first old page
 * @to: the first new page
 * @count: how many; both ranges are aligned to it
 *
 * Context: Any.
 */
void memalloc_tracker_moved(unsigned long from, unsigned long to,
			    unsigned long count)
{
	struct memalloc_ledger *ledger;
	unsigned long flags, part;

	for (; count; from += part, to += part, count -= part) {
		part = memalloc_pages_in_region(
			to, memalloc_pages_in_region(from, count));
		ledger = enter(&flags);
		if (!ledger)
			return;
		memalloc_pages_move(&ledger->pages, from, to, part);
		memalloc_guard_drop(flags);
	}
}

/**
 * memalloc_tracker_shrunk() - report that an allocation has shrunk in place
 * @key: the allocation, which need not be recorded
 * @size: the bytes that it has left
 *
 * Context: Any.
 */
void memalloc_tracker_shrunk(unsigned long key, size_t size)
{
	struct memalloc_ledger *ledger;
	struct memalloc_record record;
	unsigned long flags;
	u64 stale;

	ledger = enter(&flags);
	if (!ledger)
		return;
	record = memalloc_objects_take(&ledger->objects, key, 0);
	if (record.what) {
		memalloc_counters_release(&ledger->counters, record);
		record = memalloc_counters_hold_part(&ledger->counters, record,
						     size);
		/* It cannot fail: this CPU has just put a record back. */
		memalloc_objects_add(&ledger->objects, key, record, &stale);
	}
	memalloc_guard_drop(flags);
}
