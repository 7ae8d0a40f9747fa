/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The event path. Sources call it from any context; it never sleeps, allocates
 * or prints. docs/internals.md has the lock order.
 */
#ifndef MEMALLOC_TRACKER_TRACKER_H
#define MEMALLOC_TRACKER_TRACKER_H

#include <linux/slab.h>

#include "base/allocator.h"
#include "settings/filter.h"
#include "tables/guard.h"
#include "tracker/ledger.h"

/* The most objects that are handled with interrupts off. */
#define MEMALLOC_BULK_MAX 32UL

/*
 * The gate is one word that tells hooks what to do with an event. Its lowest bits
 * are the allocators being recorded. These next bits say that no task filter
 * applies to an allocator.
 */
#define MEMALLOC_GATE_OPEN(allocators) ((allocators) << MEMALLOC_ALLOCATORS)
/* Hooks sample the allocations. */
#define MEMALLOC_GATE_SAMPLED BIT(2 * MEMALLOC_ALLOCATORS)
/* A free that finds no record is of an older allocation, and is to be counted. */
#define MEMALLOC_GATE_OLD_FREES (MEMALLOC_GATE_SAMPLED << 1)
/* No setting looks at an event's size, cache or flags. */
#define MEMALLOC_GATE_PLAIN (MEMALLOC_GATE_SAMPLED << 2)
/* For each allocator: it is both open and plain, so every event is recorded. */
#define MEMALLOC_GATE_ALL(allocators) \
	((allocators) << (2 * MEMALLOC_ALLOCATORS + 3))

/**
 * struct memalloc_tracker - what hooks read; written under control_lock
 * @gate: the allocators being recorded, and MEMALLOC_GATE_*
 * @sample_bytes: the filter's, if hooks may sample before any filtering; or zero
 * @filter: never NULL while hooks are attached
 * @ledger: where records go, or NULL
 * @tester: a task whose self-test must be recorded, whatever the rest says
 */
struct memalloc_tracker {
	unsigned int gate;
	u32 sample_bytes;
	struct memalloc_filter __rcu *filter;
	struct memalloc_ledger __rcu *ledger;
	struct task_struct *tester;
};

extern struct memalloc_tracker memalloc_tracker;

/**
 * struct memalloc_saved_stack - a call's stack, taken at entry for use at its return
 * @stack: the stack, which can be swept meanwhile
 * @generation: the ledger's
 * @stack_sweeps: the ledger's; if it has changed, @key and @id tell whether @stack
 *	still exists
 * @key: the stack's
 * @id: the stack's
 */
struct memalloc_saved_stack {
	struct memalloc_stack *stack;
	u32 generation;
	u32 stack_sweeps;
	unsigned long key;
	u32 id;
};

/**
 * struct memalloc_event - one allocation
 * @key: its key in the object table; for pages, the first page frame
 * @size: the bytes given
 * @requested: the bytes asked for
 * @cache: its slab cache, if the hook knows it
 * @saved: its stack, or NULL to take the current one
 * @origin: where the current stack begins; for slab, @hint is the call site
 * @weight: if above one, its hook has sampled it, and it stands for this many
 *	allocations
 * @gfp: its flags
 * @node: the node asked for; for pages, the migrate type
 */
struct memalloc_event {
	unsigned long key;
	size_t size;
	size_t requested;
	const struct kmem_cache *cache;
	const struct memalloc_saved_stack *saved;
	struct memalloc_origin origin;
	u32 weight;
	gfp_t gfp;
	int node;
};

void memalloc_tracker_slab_plain(unsigned long call_site, const void *object,
				 const struct kmem_cache *cache, gfp_t gfp,
				 size_t size);
void memalloc_tracker_pages_plain(unsigned long pfn, unsigned int order,
				  gfp_t gfp);
void memalloc_tracker_slab_allocated(unsigned long call_site,
				     const void *object,
				     const struct kmem_cache *cache,
				     size_t requested, u64 weight_and_size,
				     u64 node_and_gfp);
void memalloc_tracker_pages_allocated(unsigned long pfn, unsigned int order,
				      gfp_t gfp, int migrate_type, u32 weight);
void memalloc_tracker_allocated(enum memalloc_allocator allocator,
				struct memalloc_event *event);
void memalloc_tracker_bulk_allocated(struct memalloc_event *event,
				     void *const *objects, size_t count);
bool memalloc_tracker_save_stack(const struct memalloc_call *call,
				 struct memalloc_saved_stack *saved);
void memalloc_tracker_failed(enum memalloc_allocator allocator);
void memalloc_tracker_pages_failed(unsigned int order);
void memalloc_tracker_slab_failed(unsigned long call_site, size_t requested);
void memalloc_tracker_lost(enum memalloc_loss loss, u64 bytes);

void memalloc_tracker_release(unsigned long key,
			      const struct memalloc_call *call);
void memalloc_tracker_release_pages(unsigned long pfn, unsigned long count);
void memalloc_tracker_shrunk(unsigned long key, size_t size);
void memalloc_tracker_moved(unsigned long from, unsigned long to,
			    unsigned long count);

size_t memalloc_tracker_recorded(unsigned long key);
bool memalloc_tracker_is_own(unsigned long key);
bool memalloc_tracker_is_sampling(void);

/*
 * Returns the ledger with the guard held, or NULL without it. If this CPU holds
 * the guard already, as it can in an NMI, the event is counted as @loss.
 */
static __always_inline struct memalloc_ledger *
memalloc_tracker_enter(unsigned long *flags, enum memalloc_loss loss, u64 bytes)
{
	struct memalloc_ledger *ledger;

	if (unlikely(!memalloc_guard_try(flags))) {
		memalloc_tracker_lost(loss, bytes);
		return NULL;
	}
	ledger = rcu_dereference_sched(memalloc_tracker.ledger);
	if (unlikely(!ledger))
		memalloc_guard_drop(*flags);
	return ledger;
}

static __always_inline bool memalloc_tracker_is_testing(void)
{
	return unlikely(READ_ONCE(memalloc_tracker.tester) == current) &&
	       in_task();
}

/*
 * Some kernels fire two events for one kmalloc() of whole pages. Such allocations
 * are sampled as if they were huge, which is always. The first event then leaves a
 * record by which the second is recognised.
 */
static __always_inline size_t memalloc_sampled_size(const void *cache,
						    size_t size)
{
	return !cache && size > KMALLOC_MAX_CACHE_SIZE ? SIZE_MAX : size;
}

/* Returns how many an allocation stands for, or zero if it is not a sample. */
static __always_inline u32 memalloc_tracker_draw(size_t size)
{
	u32 weight = memalloc_filter_weight(
		READ_ONCE(memalloc_tracker.sample_bytes), size);

	return memalloc_filter_draw(weight) ? weight : 0;
}

/*
 * A quick first filter. Returns zero for most unwanted allocations, and the weight
 * of the others. It makes no call, so the probe needs no stack frame for the
 * events that it rejects.
 */
static __always_inline u32 memalloc_tracker_may_want(
	unsigned int gate, enum memalloc_allocator allocator, size_t size)
{
	bool maybe = gate & MEMALLOC_GATE_OPEN(BIT(allocator));

	if (unlikely(!maybe) && (gate & BIT(allocator))) {
		/* Some kernels run probes preemptibly, outside RCU. */
		preempt_disable_notrace();
		maybe = memalloc_filter_wants_process(
			rcu_dereference_sched(memalloc_tracker.filter));
		preempt_enable_notrace();
	}
	if (!maybe)
		return memalloc_tracker_is_testing();
	return gate & MEMALLOC_GATE_SAMPLED ? memalloc_tracker_draw(size) : 1;
}

/* Whether to report the current task's allocations. */
static __always_inline bool
memalloc_tracker_wants(enum memalloc_allocator allocator)
{
	unsigned int gate = READ_ONCE(memalloc_tracker.gate);
	bool wanted = false;

	if (gate & MEMALLOC_GATE_OPEN(BIT(allocator)))
		return true;
	if (gate & BIT(allocator)) {
		preempt_disable_notrace();
		wanted = memalloc_filter_wants_task(
			rcu_dereference_sched(memalloc_tracker.filter));
		preempt_enable_notrace();
	}
	return wanted || memalloc_tracker_is_testing();
}

static __always_inline bool memalloc_tracker_wants_old_frees(void)
{
	return unlikely(READ_ONCE(memalloc_tracker.gate) &
			MEMALLOC_GATE_OLD_FREES);
}

/* Reports a free. @call is NULL under a tracepoint. */
static __always_inline void
memalloc_tracker_freed(unsigned long key, const struct memalloc_call *call)
{
	struct memalloc_ledger *ledger;
	/* With these flags most frees matter, so the lockless test would not pay. */
	bool maybe = READ_ONCE(memalloc_tracker.gate) &
		     (MEMALLOC_GATE_ALL(BIT(MEMALLOC_SLAB)) |
		      MEMALLOC_GATE_OLD_FREES);

	if (!maybe) {
		preempt_disable_notrace();
		ledger = rcu_dereference_sched(memalloc_tracker.ledger);
		maybe = ledger &&
			memalloc_objects_may_hold(&ledger->objects, key);
		preempt_enable_notrace();
	}
	if (maybe)
		memalloc_tracker_release(key, call);
}

/* Reports the free of a block of pages. */
static __always_inline void memalloc_tracker_pages_freed(unsigned long pfn,
							 unsigned int order)
{
	struct memalloc_ledger *ledger;
	bool maybe = false;

	preempt_disable_notrace();
	ledger = rcu_dereference_sched(memalloc_tracker.ledger);
	if (likely(ledger)) {
		maybe = (READ_ONCE(memalloc_tracker.gate) &
			 (MEMALLOC_GATE_ALL(BIT(MEMALLOC_PAGE)) |
			  MEMALLOC_GATE_OLD_FREES)) ||
			memalloc_page_map_may_hold(&ledger->pages.map, pfn,
						   order) ||
			memalloc_kmem_has_run(&ledger->kmem);
		if (!maybe)
			this_cpu_add(ledger->losses->untracked_page_free_bytes,
				     PAGE_SIZE << order);
	}
	preempt_enable_notrace();
	if (maybe)
		memalloc_tracker_release_pages(pfn, 1UL << order);
}

/* The key of a slab or vmalloc object. Tag-based KASAN uses the top byte. */
static __always_inline unsigned long memalloc_address_key(const void *object)
{
	if (IS_ENABLED(CONFIG_ARM64))
		return (unsigned long)object | 0xffUL << 56;
	return (unsigned long)object;
}

#endif /* MEMALLOC_TRACKER_TRACKER_H */
