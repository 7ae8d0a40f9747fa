// SPDX-License-Identifier: GPL-2.0
/* Records allocations: filters and samples them, and finds stack and site. */
#include <linux/log2.h>

#include "compat/mm.h"
#include "slab/caches.h"
#include "tables/roles.h"
#include "tracker/attribution.h"
#include "tracker/tracker.h"

/* Memory that memalloc itself allocates is recorded only to test the hooks. */
static __always_inline bool wants_stack(const struct memalloc_ledger *ledger,
					const struct memalloc_stack *stack)
{
	return (stack == ledger->stacks.own) == memalloc_tracker_is_testing();
}

/**
 * memalloc_tracker_save_stack() - take the stack of a call that will allocate
 * @call: the call, as it is entered
 * @saved: for its events
 *
 * At its return the function's own frame is gone, and some unwinders cannot see
 * past the return probe.
 *
 * Context: Any.
 * Return: false if the call's allocations are not to be reported.
 */
notrace __flatten bool
memalloc_tracker_save_stack(const struct memalloc_call *call,
			    struct memalloc_saved_stack *saved)
{
	const struct memalloc_origin origin = memalloc_origin_of(call);
	struct memalloc_ledger *ledger;
	unsigned long flags;
	bool wanted;

	ledger = memalloc_tracker_enter(&flags, MEMALLOC_LOST_MISSED_CALLS, 0);
	if (unlikely(!ledger))
		return false;
	saved->generation = ledger->generation;
	/* Pairs with the release in memalloc_sweep(). */
	saved->stack_sweeps = smp_load_acquire(&ledger->stack_sweeps);
	saved->stack = memalloc_unwind(&ledger->unwinder, &origin);
	saved->key = saved->stack->node.key;
	saved->id = saved->stack->id;
	wanted = wants_stack(ledger, saved->stack);
	memalloc_guard_drop(flags);
	return wanted;
}

static __always_inline void find_cache(enum memalloc_allocator allocator,
				       struct memalloc_event *event)
{
	if (allocator == MEMALLOC_SLAB && !event->cache)
		event->cache = memalloc_cache_of((void *)event->key);
}

/* Returns the event's weight, or zero if it is not to be recorded. */
static __always_inline u32 weigh(struct memalloc_filter *filter,
				 enum memalloc_allocator allocator,
				 struct memalloc_event *event)
{
	size_t size = event->size;
	u32 weight;

	if (likely(!filter->per_event) || memalloc_tracker_is_testing())
		return 1;
	if (!memalloc_filter_wants_size(filter, event->size))
		return 0;
	if (allocator == MEMALLOC_SLAB)
		size = memalloc_sampled_size(event->cache, size);
	if (filter->caches[0]) {
		find_cache(allocator, event);
		if (allocator != MEMALLOC_SLAB ||
		    !memalloc_filter_wants_cache(filter, event->cache))
			return 0;
	}
	/* The hook has sampled it already, perhaps at a rate that has changed since. */
	if (event->weight > 1 && filter->sample_bytes)
		return event->weight;
	weight = memalloc_filter_weight(filter->sample_bytes, size);
	return memalloc_filter_draw(weight) ? weight : 0;
}

static __always_inline struct memalloc_stack *
find_stack(struct memalloc_ledger *ledger, const struct memalloc_event *event,
	   const void *frame)
{
	const struct memalloc_saved_stack *saved = event->saved;

	if (!saved)
		return memalloc_unwind_slowly(&ledger->unwinder, &event->origin,
					      frame);
	/* A call that began before a reset is older than this ledger. */
	if (saved->generation != ledger->generation)
		return NULL;
	if (likely(saved->stack_sweeps == READ_ONCE(ledger->stack_sweeps)) ||
	    memalloc_stacks_still_has(&ledger->stacks, saved->stack, saved->key,
				      saved->id))
		return saved->stack;
	return ledger->stacks.unknown;
}

static noinline struct memalloc_site *make_site(struct memalloc_ledger *ledger,
						struct memalloc_site_key *key,
						struct memalloc_event *event)
{
	struct memalloc_site *site;

	find_cache(key->allocator, event);
	site = memalloc_attribution_make(ledger, key, event->cache);
	if (!site)
		memalloc_lose(ledger->losses, MEMALLOC_LOST_OBJECTS,
			      event->size * key->weight);
	else if (key->flags & MEMALLOC_SITE_OWNERS_LOST)
		memalloc_lose(ledger->losses, MEMALLOC_LOST_OWNERS,
			      event->size * key->weight);
	return site;
}

/*
 * For one stack, kmalloc()'s size and flags determine the cache. They serve as the
 * token, which saves looking the cache up in the object's page.
 */
static __always_inline unsigned long
cache_token(const struct memalloc_event *event)
{
	const gfp_t kinds = __GFP_DMA | __GFP_RECLAIMABLE | __GFP_ACCOUNT;

	if (event->cache)
		return memalloc_cache_token(event->cache);
	return event->size << 32 | (__force u32)(event->gfp & kinds);
}

static __always_inline void
fill_key(struct memalloc_site_key *key, const struct memalloc_filter *filter,
	 enum memalloc_allocator allocator, const struct memalloc_event *event,
	 struct memalloc_stack *stack, u32 weight, bool is_task)
{
	key->stack = stack;
	key->cache = allocator == MEMALLOC_SLAB ? cache_token(event) : 0;
	key->cgroup_id = 0;
	key->comm_words[0] = 0;
	key->comm_words[1] = 0;
	key->allocator = allocator;
	key->size_class = __fls(event->size);
	key->flags = 0;
	key->weight = weight;
	if (allocator == MEMALLOC_PAGE && (event->gfp & __GFP_MOVABLE))
		key->flags = MEMALLOC_SITE_MOVABLE;
	memalloc_attribution_owners(key, filter->owners, is_task);
}

static __always_inline struct memalloc_site *
find_site(struct memalloc_ledger *ledger, const struct memalloc_filter *filter,
	  enum memalloc_allocator allocator, struct memalloc_event *event,
	  struct memalloc_stack *stack, u32 weight)
{
	struct memalloc_site_key key;

	fill_key(&key, filter, allocator, event, stack, weight, in_task());
	if (unlikely(filter->statistics) && !filter->sample_bytes &&
	    !memalloc_tracker_is_testing())
		memalloc_kmem_mark(&key, filter->statistics, allocator,
				   event->gfp, event->node);
	return memalloc_sites_lookup(&ledger->sites, &key) ?:
		       make_site(ledger, &key, event);
}

static noinline void drop_stale(struct memalloc_ledger *ledger, u64 what)
{
	struct memalloc_record stale = { .what = what };

	memalloc_counters_release(&ledger->counters, stale);
	memalloc_lose(ledger->losses, MEMALLOC_LOST_MISSED_FREES,
		      memalloc_record_size(stale));
}

static __always_inline bool store(struct memalloc_ledger *ledger,
				  enum memalloc_allocator allocator,
				  const struct memalloc_event *event, u32 site)
{
	const struct memalloc_record record = {
		.what = memalloc_record_what(event->size, site),
		.when = memalloc_record_now(raw_smp_processor_id()),
	};
	u64 stale;

	if (allocator == MEMALLOC_PAGE)
		return memalloc_pages_add(&ledger->pages, event->key, record);
	if (allocator != MEMALLOC_SLAB && event->size > MEMALLOC_SIZE_MAX)
		return false;
	if (!memalloc_objects_add(&ledger->objects, event->key, record, &stale))
		return false;
	if (unlikely(stale))
		drop_stale(ledger, stale);
	return true;
}

static noinline void count_kmem(struct memalloc_ledger *ledger, u32 kinds,
				const struct memalloc_site *site,
				const struct memalloc_event *event)
{
	struct memalloc_kmem_event counted = {
		.key = event->key,
		.call_site = event->origin.hint,
		.bytes = event->size,
		.asked_bytes = event->requested,
		.node = event->node,
	};

	if (!counted.asked_bytes && event->cache)
		counted.asked_bytes = kmem_cache_size((void *)event->cache);
	memalloc_kmem_allocated(&ledger->kmem, kinds, site, &counted);
}

/* Whether this is the second event of one large kmalloc(). */
static noinline bool is_duplicate_event(struct memalloc_ledger *ledger,
					const struct memalloc_event *event)
{
	struct memalloc_record first =
		memalloc_objects_find(&ledger->objects, event->key);

	return memalloc_record_size(first) == event->size &&
	       memalloc_record_age(first, jiffies) < HZ;
}

static __always_inline bool may_be_duplicate(enum memalloc_allocator allocator,
					     const struct memalloc_event *event)
{
	return allocator == MEMALLOC_SLAB &&
	       unlikely(event->size > KMALLOC_MAX_CACHE_SIZE);
}

static __always_inline bool wants_site(const struct memalloc_filter *filter,
				       enum memalloc_allocator allocator,
				       const struct memalloc_site *site)
{
	return allocator != MEMALLOC_PAGE || likely(filter->user_pages) ||
	       memalloc_filter_wants_class(filter, memalloc_roles_class(site));
}

/* Returns the site to record an event at, or NULL if it is not to be. */
static __always_inline struct memalloc_site *
admit_event(struct memalloc_ledger *ledger, struct memalloc_filter *filter,
	    enum memalloc_allocator allocator, struct memalloc_event *event,
	    const void *frame)
{
	u32 weight = weigh(filter, allocator, event);
	struct memalloc_stack *stack;
	struct memalloc_site *site;

	if (!weight)
		return NULL;
	if (may_be_duplicate(allocator, event) &&
	    is_duplicate_event(ledger, event))
		return NULL;
	stack = find_stack(ledger, event, frame);
	if (unlikely(!stack || !wants_stack(ledger, stack)))
		return NULL;
	if (!COMPAT_EVENTS_NAME_CACHES)
		find_cache(allocator, event);
	site = find_site(ledger, filter, allocator, event, stack, weight);
	return site && wants_site(filter, allocator, site) ? site : NULL;
}

static __always_inline bool hold(struct memalloc_ledger *ledger,
				 enum memalloc_allocator allocator,
				 const struct memalloc_event *event,
				 const struct memalloc_site *site)
{
	u32 slot = site->slot;

	if (unlikely(!store(ledger, allocator, event, slot))) {
		memalloc_lose(ledger->losses, MEMALLOC_LOST_OBJECTS,
			      event->size * site->key.weight);
		return false;
	}
	memalloc_counters_allocate(&ledger->counters, slot, event->size);
	return true;
}

static __always_inline void record(struct memalloc_ledger *ledger,
				   const struct memalloc_filter *filter,
				   enum memalloc_allocator allocator,
				   const struct memalloc_event *event,
				   const struct memalloc_site *site)
{
	if (unlikely(!hold(ledger, allocator, event, site)))
		return;
	if (unlikely(memalloc_site_is_counted(site)))
		count_kmem(ledger, filter->statistics, site, event);
	if (unlikely(site->key.stack->shown == ledger->stacks.unknown))
		memalloc_lose(ledger->losses, MEMALLOC_LOST_STACKS,
			      event->size * site->key.weight);
}

/* Under the guard. The stack begins at @frame, whose function is still running. */
static noinline void admit_and_record(enum memalloc_allocator allocator,
				      struct memalloc_event *event,
				      struct memalloc_ledger *ledger,
				      const void *frame)
{
	struct memalloc_filter *filter =
		rcu_dereference_sched(memalloc_tracker.filter);
	struct memalloc_site *site =
		admit_event(ledger, filter, allocator, event, frame);

	if (site)
		record(ledger, filter, allocator, event, site);
}

/*
 * This builds its own copy of the event, so that the fast path never takes the
 * address of its one, and can keep it in registers.
 */
static noinline void
record_first(enum memalloc_allocator allocator, unsigned long key, size_t size,
	     const struct kmem_cache *cache, unsigned long hint, gfp_t gfp,
	     struct memalloc_ledger *ledger, const void *frame)
{
	struct memalloc_event event = { .key = key,
					.size = size,
					.cache = cache,
					.origin.hint = hint,
					.gfp = gfp };

	admit_and_record(allocator, &event, ledger, frame);
}

/*
 * The fast path: records an event whose stack is cached and whose site exists,
 * with no function call. Returns false for any other event. It need not count
 * statistics or lost stacks: those events, and memalloc's own, never find a site
 * here.
 */
static __always_inline bool record_again(struct memalloc_ledger *ledger,
					 enum memalloc_allocator allocator,
					 struct memalloc_event *event)
{
	const struct memalloc_filter *filter;
	struct memalloc_site_key key;
	struct memalloc_stack *stack;
	struct memalloc_site *site;
	bool is_task = in_task();

	stack = memalloc_unwind_cached(&ledger->unwinder, event->origin.hint,
				       is_task);
	if (unlikely(!stack || may_be_duplicate(allocator, event)))
		return false;
	if (!COMPAT_EVENTS_NAME_CACHES)
		find_cache(allocator, event);
	filter = rcu_dereference_sched(memalloc_tracker.filter);
	fill_key(&key, filter, allocator, event, stack, 1, is_task);
	site = memalloc_sites_lookup(&ledger->sites, &key);
	if (unlikely(!site))
		return false;
	memalloc_unwind_count_hit(&ledger->unwinder);
	if (wants_site(filter, allocator, site))
		hold(ledger, allocator, event, site);
	return true;
}

static __always_inline void plain(enum memalloc_allocator allocator,
				  unsigned long key, size_t size,
				  const struct kmem_cache *cache,
				  unsigned long hint, gfp_t gfp)
{
	struct memalloc_event event = { .key = key,
					.size = size,
					.cache = cache,
					.origin.hint = hint,
					.gfp = gfp };
	struct memalloc_ledger *ledger;
	unsigned long flags;

	ledger = memalloc_tracker_enter(&flags, MEMALLOC_LOST_OBJECTS, size);
	if (unlikely(!ledger))
		return;
	if (unlikely(!record_again(ledger, allocator, &event)))
		record_first(allocator, key, size, cache, hint, gfp, ledger,
			     __builtin_frame_address(0));
	memalloc_guard_drop(flags);
}

/**
 * memalloc_tracker_slab_plain() - report a wanted object under MEMALLOC_GATE_PLAIN
 * @call_site: the allocator's caller
 * @object: what it returned
 * @cache: the cache, if the event names it
 * @gfp: its flags
 * @size: the bytes given
 *
 * Context: Any.
 */
noinline notrace __flatten void
memalloc_tracker_slab_plain(unsigned long call_site, const void *object,
			    const struct kmem_cache *cache, gfp_t gfp,
			    size_t size)
{
	plain(MEMALLOC_SLAB, memalloc_address_key(object), size, cache,
	      call_site, gfp);
}

/**
 * memalloc_tracker_pages_plain() - the same for a block of pages
 * @pfn: its first page
 * @order: its order
 * @gfp: its flags
 *
 * Context: Any.
 */
noinline notrace __flatten void
memalloc_tracker_pages_plain(unsigned long pfn, unsigned int order, gfp_t gfp)
{
	plain(MEMALLOC_PAGE, pfn, PAGE_SIZE << order, NULL,
	      (__force unsigned long)gfp, gfp);
}

/**
 * memalloc_tracker_bulk_allocated() - report slab objects from one call
 * @event: what they have in common, with a saved stack; it is changed
 * @objects: the objects
 * @count: how many; at most MEMALLOC_BULK_MAX
 *
 * Context: Any.
 */
notrace __flatten void
memalloc_tracker_bulk_allocated(struct memalloc_event *event,
				void *const *objects, size_t count)
{
	struct memalloc_site *site = NULL;
	struct memalloc_filter *filter;
	struct memalloc_ledger *ledger;
	unsigned long flags;

	if (unlikely(!memalloc_guard_try(&flags))) {
		while (count--)
			memalloc_tracker_lost(MEMALLOC_LOST_OBJECTS,
					      event->size);
		return;
	}
	ledger = rcu_dereference_sched(memalloc_tracker.ledger);
	filter = rcu_dereference_sched(memalloc_tracker.filter);
	for (; ledger && count; count--) {
		event->key = memalloc_address_key(*objects++);
		/* Reuse the site, unless each object is sampled or counts a loss. */
		if (!site || filter->sample_bytes ||
		    (site->key.flags & MEMALLOC_SITE_OWNERS_LOST))
			site = admit_event(ledger, filter, MEMALLOC_SLAB, event,
					   NULL);
		if (site)
			record(ledger, filter, MEMALLOC_SLAB, event, site);
	}
	memalloc_guard_drop(flags);
}

/**
 * memalloc_tracker_allocated() - report an allocation that the tracker wants
 * @allocator: whose it is
 * @event: the allocation, of at least one byte; pages lie within one region
 *
 * Context: Any.
 */
void memalloc_tracker_allocated(enum memalloc_allocator allocator,
				struct memalloc_event *event)
{
	struct memalloc_ledger *ledger;
	unsigned long flags;

	ledger = memalloc_tracker_enter(&flags, MEMALLOC_LOST_OBJECTS,
					event->size);
	if (unlikely(!ledger))
		return;
	admit_and_record(allocator, event, ledger, __builtin_frame_address(0));
	memalloc_guard_drop(flags);
}

/* Whether a wanted event can take the plain path after all. */
static bool is_plain(void)
{
	return (READ_ONCE(memalloc_tracker.gate) & MEMALLOC_GATE_PLAIN) &&
	       !memalloc_tracker_is_testing();
}

/**
 * memalloc_tracker_slab_allocated() - report a slab event that may be wanted
 * @call_site: the allocator's caller
 * @object: what it returned
 * @cache: the cache, if the event names it
 * @requested: the bytes asked for
 * @weight_and_size: the weight from memalloc_tracker_may_want() in the high 32
 *	bits, and the bytes given in the low ones
 * @node_and_gfp: the node asked for in the high 32 bits, and the flags in the low
 *	ones
 *
 * Context: Any.
 */
void memalloc_tracker_slab_allocated(unsigned long call_site,
				     const void *object,
				     const struct kmem_cache *cache,
				     size_t requested, u64 weight_and_size,
				     u64 node_and_gfp)
{
	struct memalloc_event event = {
		.key = memalloc_address_key(object),
		.size = lower_32_bits(weight_and_size),
		.requested = requested,
		.cache = cache,
		.saved = NULL,
		.origin = { .hint = call_site, .function = 0, .caller = 0 },
		.weight = upper_32_bits(weight_and_size),
		.gfp = (__force gfp_t)lower_32_bits(node_and_gfp),
		.node = upper_32_bits(node_and_gfp),
	};

	if (!memalloc_tracker_wants(MEMALLOC_SLAB))
		return;
	if (is_plain())
		memalloc_tracker_slab_plain(call_site, object, cache, event.gfp,
					    event.size);
	else
		memalloc_tracker_allocated(MEMALLOC_SLAB, &event);
}

/**
 * memalloc_tracker_pages_allocated() - report a block that may be wanted
 * @pfn: its first page
 * @order: its order
 * @gfp: its flags
 * @migrate_type: its type
 * @weight: from memalloc_tracker_may_want()
 *
 * Context: Any.
 */
void memalloc_tracker_pages_allocated(unsigned long pfn, unsigned int order,
				      gfp_t gfp, int migrate_type, u32 weight)
{
	struct memalloc_event event = {
		.key = pfn,
		.size = PAGE_SIZE << order,
		.requested = 0,
		.cache = NULL,
		.saved = NULL,
		.origin = { (__force unsigned long)gfp, 0, 0 },
		.weight = weight,
		.gfp = gfp,
		.node = migrate_type,
	};

	if (!memalloc_tracker_wants(MEMALLOC_PAGE))
		return;
	if (is_plain())
		memalloc_tracker_pages_plain(pfn, order, gfp);
	else
		memalloc_tracker_allocated(MEMALLOC_PAGE, &event);
}
