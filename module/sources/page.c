// SPDX-License-Identifier: GPL-2.0
/*
 * The page allocator. Every hook here runs in its caller's context: under any
 * lock, in any interrupt, and on some kernels in an NMI.
 */
#include <linux/bitmap.h>
#include <linux/mm.h>
#include <trace/events/kmem.h>

#include "compat/mm.h"
#include "sources/source.h"

#define TEST_ORDER 1

/* The last page that fired the tracepoint on each CPU, while sampling. */
static DEFINE_PER_CPU(const struct page *, last_traced);

static noinline void report_failure(unsigned int order)
{
	if (memalloc_tracker_wants(MEMALLOC_PAGE))
		memalloc_tracker_pages_failed(order);
}

static notrace __flatten void probe_alloc(void *data, struct page *page,
					  unsigned int order, gfp_t gfp,
					  int migrate_type)
{
	unsigned int gate = READ_ONCE(memalloc_tracker.gate);
	u32 weight;

	if (unlikely(!page)) {
		report_failure(order);
		return;
	}
	if (gate & MEMALLOC_GATE_ALL(BIT(MEMALLOC_PAGE))) {
		memalloc_tracker_pages_plain(page_to_pfn(page), order, gfp);
		return;
	}
	this_cpu_write(last_traced, page);
	weight = memalloc_tracker_may_want(gate, MEMALLOC_PAGE,
					   PAGE_SIZE << order);
	if (weight)
		memalloc_tracker_pages_allocated(page_to_pfn(page), order, gfp,
						 migrate_type, weight);
}

static notrace __flatten void probe_free(void *data, struct page *page,
					 unsigned int order)
{
	memalloc_tracker_pages_freed(page_to_pfn(page), order);
}

static struct memalloc_tracepoint tracepoints[] = {
	MEMALLOC_TRACEPOINT(mm_page_alloc, probe_alloc),
	MEMALLOC_TRACEPOINT(mm_page_free, probe_free),
};

static void __maybe_unused
report_returned(const struct memalloc_saved_stack *saved, unsigned long pfn,
		unsigned long count, gfp_t gfp)
{
	struct memalloc_event event = { .saved = saved, .gfp = gfp };
	unsigned long part;

	if (gfp & __GFP_MOVABLE)
		event.node = MIGRATE_MOVABLE;
	else if (gfp & __GFP_RECLAIMABLE)
		event.node = MIGRATE_RECLAIMABLE;
	for (; count; pfn += part, count -= part) {
		part = memalloc_pages_in_region(pfn, count);
		event.key = pfn;
		event.size = part << PAGE_SHIFT;
		memalloc_tracker_allocated(MEMALLOC_PAGE, &event);
	}
}

#ifdef COMPAT_PAGE_BULK_NAMES

/* How far past its first empty slot an array may have filled ones. */
#define BULK_WINDOW 512

/**
 * struct bulk_call - a bulk allocation, which fills only the empty slots
 * @saved: its stack
 * @gfp: its flags
 * @list: where pages go if there is no array
 * @slots: the array, from its first empty slot on
 * @count: the length of @slots
 * @filled: which of @slots held a page already
 */
struct bulk_call {
	struct memalloc_saved_stack saved;
	gfp_t gfp;
	struct list_head *list;
	struct page **slots;
	int count;
	DECLARE_BITMAP(filled, BULK_WINDOW);
};

/*
 * A call for a single page falls back to the plain allocator, whose tracepoint
 * reports it. Its return is not probed: older unwinders cannot see past the probe,
 * and would lose the caller.
 */
static bool enter_bulk(const struct memalloc_call *call, void *data)
{
	struct bulk_call *made = data;
	int i;

	if (!memalloc_call_begin(MEMALLOC_PAGE, call, &made->saved))
		return false;
	made->gfp = (__force gfp_t)call->arguments[0];
	made->count = (int)call->arguments[3];
	compat_page_bulk_targets(call->arguments, &made->list, &made->slots);
	if (!made->slots)
		return made->list && made->count > 1;

	for (; made->count > 0 && *made->slots; made->count--)
		made->slots++;
	bitmap_zero(made->filled, BULK_WINDOW);
	for (i = 0; i < made->count; i++) {
		if (!made->slots[i])
			continue;
		if (i >= BULK_WINDOW) {
			memalloc_tracker_lost(MEMALLOC_LOST_MISSED_CALLS, 0);
			return false;
		}
		__set_bit(i, made->filled);
	}
	return made->count > 1;
}

static void report_bulk_page(const struct bulk_call *made, struct page *page,
			     bool alone)
{
	unsigned long pfn = page_to_pfn(page);

	/*
	 * If only one page came back, it may be from the fallback to the plain
	 * allocator, which has fired the tracepoint already. Do not report it
	 * twice, or give it a second chance to be sampled.
	 */
	if (alone && ((memalloc_tracker_is_sampling() &&
		       this_cpu_read(last_traced) == page) ||
		      memalloc_tracker_recorded(MEMALLOC_KEY_PAGE(pfn))))
		return;
	report_returned(&made->saved, pfn, 1, made->gfp);
}

static bool is_new(const struct bulk_call *made, int slot)
{
	return made->slots[slot] &&
	       (slot >= BULK_WINDOW || !test_bit(slot, made->filled));
}

static void leave_bulk(unsigned long result, void *data)
{
	const struct bulk_call *made = data;
	int count = 0, i;
	struct page *page;

	if (!made->slots) {
		/* New pages go to the front of the list. */
		list_for_each_entry(page, made->list, lru) {
			if (count++ == result)
				break;
			report_bulk_page(made, page, result == 1);
		}
		return;
	}
	for (i = 0; i < made->count && count < 2; i++)
		count += is_new(made, i);
	for (i = 0; i < made->count; i++) {
		if (is_new(made, i))
			report_bulk_page(made, made->slots[i], count == 1);
	}
}

static struct memalloc_hook bulk_hook = {
	.names = COMPAT_PAGE_BULK_NAMES,
	.if_missing = "pages allocated in bulk are not seen",
	.data_size = MEMALLOC_RETURN_DATA(struct bulk_call),
	.enter = enter_bulk,
	.leave = leave_bulk,
};

#endif /* COMPAT_PAGE_BULK_NAMES */

#ifdef CONFIG_CONTIG_ALLOC

struct contig_call {
	struct memalloc_saved_stack saved;
	unsigned long start;
	unsigned long end;
};

static bool enter_contig(const struct memalloc_call *call, void *data)
{
	struct contig_call *made = data;

	made->start = call->arguments[0];
	made->end = call->arguments[1];
	return memalloc_call_begin(MEMALLOC_PAGE, call, &made->saved);
}

static void leave_contig(unsigned long result, void *data)
{
	const struct contig_call *made = data;

	/* Callers try one range after another, so a refusal is no failure. */
	if (!(int)result)
		report_returned(&made->saved, made->start,
				made->end - made->start, 0);
}

static struct memalloc_hook contig_hook = {
	.names = COMPAT_CONTIG_NAMES,
	.if_missing = "contiguous and CMA allocations are not seen",
	.data_size = MEMALLOC_RETURN_DATA(struct contig_call),
	.enter = enter_contig,
	.leave = leave_contig,
};

#endif /* CONFIG_CONTIG_ALLOC */

#ifdef CONFIG_MIGRATION

/* Both pages are locked, and the move can no longer fail. */
static void enter_migrate(const struct memalloc_call *call)
{
	struct page *to = (void *)call->arguments[0];
	struct page *from = (void *)call->arguments[1];

	/* Device memory is not tracked. The old page will be freed. */
	if (is_zone_device_page(to))
		return;
	memalloc_tracker_moved(page_to_pfn(from), page_to_pfn(to),
			       compound_nr(from));
}

static struct memalloc_hook migrate_hook = {
	.names = COMPAT_MIGRATE_NAMES,
	.if_missing = "pages lose their stack when they migrate",
	.handler = enter_migrate,
};

#endif /* CONFIG_MIGRATION */

/* Frees a block in two halves, to test that a partial free is followed. */
static int self_test(void)
{
	struct page *page = alloc_pages(GFP_KERNEL, TEST_ORDER);
	unsigned long first, second;
	bool right;

	if (!page)
		return -ENOMEM;
	first = MEMALLOC_KEY_PAGE(page_to_pfn(page));
	second = MEMALLOC_KEY_PAGE(page_to_pfn(page) + 1);
	right = memalloc_tracker_recorded(first) == 2 * PAGE_SIZE;
	split_page(page, TEST_ORDER);
	__free_page(page);
	right &= memalloc_tracker_recorded(second) == PAGE_SIZE;
	__free_page(page + 1);
	right &= !memalloc_tracker_is_own(first);
	right &= !memalloc_tracker_is_own(second);
	return right ? 0 : -EPROTO;
}

static struct memalloc_hook *const hooks[] = {
#ifdef COMPAT_PAGE_BULK_NAMES
	&bulk_hook,
#endif
#ifdef CONFIG_MIGRATION
	&migrate_hook,
#endif
#ifdef CONFIG_CONTIG_ALLOC
	&contig_hook,
#endif
	NULL,
};

const struct memalloc_source memalloc_page_source = {
	.tracepoints = tracepoints,
	.tracepoint_count = ARRAY_SIZE(tracepoints),
	.hooks = hooks,
	.self_test = self_test,
};
