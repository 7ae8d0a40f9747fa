// SPDX-License-Identifier: GPL-2.0
/* Gets the current stack: from the stack cache if it can, or else by unwinding. */
#include <linux/stacktrace.h>

#include "base/budget.h"
#include "unwind/unwind.h"

/**
 * memalloc_unwind_init() - set up an unwinder, in the mode MEMALLOC_UNWIND_PLAIN
 * @unwinder: zeroed, but for @stacks and @losses; destroyed even after a failure
 * @growth: asked to refill the stack cache, or NULL
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_unwind_init(struct memalloc_unwinder *unwinder,
			 struct memalloc_growth *growth)
{
	mutex_init(&unwinder->mode_lock);
	unwinder->mode = MEMALLOC_UNWIND_PLAIN;
	unwinder->depth = max_t(unsigned int, unwinder->stacks->shown_depth,
				MEMALLOC_CLASS_DEPTH);
	unwinder->scratch = memalloc_budget_alloc_percpu(
		&memalloc_budget, sizeof(*unwinder->scratch));
	if (!unwinder->scratch)
		return -ENOMEM;
	if (!MEMALLOC_CAN_CACHE_STACKS)
		return 0;
	return memalloc_stack_cache_init(&unwinder->cache, growth);
}

void memalloc_unwind_destroy(struct memalloc_unwinder *unwinder)
{
	memalloc_stack_cache_destroy(&unwinder->cache);
	memalloc_budget_free_percpu(&memalloc_budget, unwinder->scratch,
				    sizeof(*unwinder->scratch));
}

/**
 * memalloc_unwind_set_mode() - choose how to unwind
 * @unwinder: the unwinder, which stays in use
 * @mode: ignored where stacks cannot be cached
 *
 * Context: Process. May sleep.
 */
void memalloc_unwind_set_mode(struct memalloc_unwinder *unwinder,
			      enum memalloc_unwind_mode mode)
{
	if (!MEMALLOC_CAN_CACHE_STACKS)
		return;
	mutex_lock(&unwinder->mode_lock);
	/* Pairs with the acquire in memalloc_unwind(). */
	smp_store_release(&unwinder->mode, mode);
	mutex_unlock(&unwinder->mode_lock);
}

/**
 * memalloc_unwind_forget() - clear the cache, as some code or stack is about to go
 * @unwinder: the unwinder, which stays in use
 *
 * Context: Process. Sleeps.
 */
void memalloc_unwind_forget(struct memalloc_unwinder *unwinder)
{
	unsigned int mode;

	if (!MEMALLOC_CAN_CACHE_STACKS)
		return;
	mutex_lock(&unwinder->mode_lock);
	mode = unwinder->mode;
	WRITE_ONCE(unwinder->mode, MEMALLOC_UNWIND_PLAIN);
	/* Expedited, since every event is slow until this is over. */
	synchronize_rcu_expedited();
	memalloc_stack_cache_clear(&unwinder->cache);
	/* Pairs with the acquire in memalloc_unwind(). */
	smp_store_release(&unwinder->mode, mode);
	mutex_unlock(&unwinder->mode_lock);
}

/* Returns how many raw frames the collector looked at. */
static unsigned int collect_plainly(struct memalloc_unwinder *unwinder,
				    const struct memalloc_origin *origin,
				    struct memalloc_collector *collector)
{
	struct memalloc_unwind_scratch *scratch =
		this_cpu_ptr(unwinder->scratch);
	unsigned int count, i;

	count = stack_trace_save(scratch->raw,
				 unwinder->depth + MEMALLOC_TRACING_DEPTH, 0);
	memalloc_collector_start(collector, origin, scratch->frames,
				 unwinder->depth);
	for (i = 0; i < count && !collector->complete; i++)
		memalloc_collector_offer(collector, scratch->raw[i]);
	return i;
}

static struct memalloc_stack *intern(struct memalloc_stacks *stacks,
				     const struct memalloc_collector *collector)
{
	if (collector->own)
		return stacks->own;
	if (!collector->trace.depth)
		return stacks->unknown;
	return memalloc_stacks_intern(stacks, &collector->trace) ?:
		       memalloc_stacks_stub(stacks, &collector->trace);
}

static noinline struct memalloc_stack *
unwind_plainly(struct memalloc_unwinder *unwinder,
	       const struct memalloc_origin *origin)
{
	struct memalloc_collector collector;

	this_cpu_inc(unwinder->losses->unwind_misses);
	collect_plainly(unwinder, origin, &collector);
	memalloc_collector_finish(&collector);
	return intern(unwinder->stacks, &collector);
}

static noinline struct memalloc_stack *
unwind_and_cache(struct memalloc_unwinder *unwinder,
		 const struct memalloc_origin *origin, const void *frame,
		 const struct memalloc_branch *branch)
{
	struct memalloc_unwind_scratch *scratch =
		this_cpu_ptr(unwinder->scratch);
	struct memalloc_checks *checks = &scratch->checks;
	struct memalloc_collector collector;
	struct memalloc_stack *stack;

	this_cpu_inc(unwinder->losses->unwind_misses);
	if (MEMALLOC_HAS_ORC) {
		memalloc_collector_start(&collector, origin, scratch->frames,
					 unwinder->depth);
		memalloc_orc_unwind(memalloc_unwind_base(frame), &collector,
				    checks);
	} else {
		unsigned int count =
			collect_plainly(unwinder, origin, &collector);

		memalloc_records_make_checks(frame, scratch->raw, count,
					     collector.complete, checks);
	}
	if (!collector.trace.depth)
		checks->whole = false;
	memalloc_collector_finish(&collector);

	stack = intern(unwinder->stacks, &collector);
	/* One that did not fit now may fit later. */
	if (stack->shown != unwinder->stacks->unknown)
		memalloc_stack_cache_add(&unwinder->cache, branch,
					 checks->items, checks->count,
					 checks->whole ? stack : NULL);
	return stack;
}

static noinline void verify(struct memalloc_unwinder *unwinder,
			    const struct memalloc_origin *origin,
			    const struct memalloc_stack *stack)
{
	struct memalloc_collector collector;
	bool own = stack == unwinder->stacks->own;

	if (stack->shown == unwinder->stacks->unknown)
		return;
	collect_plainly(unwinder, origin, &collector);
	memalloc_collector_finish(&collector);
	this_cpu_inc(unwinder->losses->unwind_compared);
	if (own != collector.own ||
	    (!own && !memalloc_stacks_equal(stack, &collector.trace)))
		this_cpu_inc(unwinder->losses->unwind_disagreements);
}

/**
 * memalloc_unwind_slowly() - the slow path of memalloc_unwind()
 * @unwinder: the unwinder
 * @origin: where the stack begins
 * @frame: that of a function which is still running
 *
 * It repeats the lookup that missed, so that the inlined caller keeps no state.
 *
 * Context: Any, under the guard.
 * Return: As memalloc_unwind().
 */
struct memalloc_stack *
memalloc_unwind_slowly(struct memalloc_unwinder *unwinder,
		       const struct memalloc_origin *origin, const void *frame)
{
	/* Pairs with the releases that follow a change to the cache. */
	unsigned int mode = smp_load_acquire(&unwinder->mode);
	struct memalloc_branch branch =
		memalloc_unwind_root(origin->hint, in_task());
	const struct memalloc_cached_stack *cached;
	struct memalloc_stack *stack;

	if (!MEMALLOC_CAN_CACHE_STACKS || mode == MEMALLOC_UNWIND_PLAIN)
		return unwind_plainly(unwinder, origin);

	cached = memalloc_unwind_lookup(unwinder, frame, &branch);
	if (cached && !cached->stack)
		return unwind_plainly(unwinder, origin);
	if (cached) {
		stack = cached->stack;
		memalloc_unwind_count_hit(unwinder);
	} else {
		stack = unwind_and_cache(unwinder, origin, frame, &branch);
	}
	if (mode == MEMALLOC_UNWIND_VERIFY)
		verify(unwinder, origin, stack);
	return stack;
}
