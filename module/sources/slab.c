// SPDX-License-Identifier: GPL-2.0
/*
 * The slab allocator. Every hook here runs in its caller's context: under any
 * lock, in any interrupt, and for the _nolock calls in an NMI.
 */
#include <linux/stringify.h>

#include "compat/mm.h"
#include "compat/slab.h"
#include "slab/caches.h"
#include "sources/source.h"

#define TEST_BYTES 100
#define TEST_BULK 4

static noinline void report_failure(unsigned long call_site, size_t requested)
{
	if (memalloc_tracker_wants(MEMALLOC_SLAB))
		memalloc_tracker_slab_failed(call_site, requested);
}

/*
 * The values are packed into six arguments, which fit in registers. The call to
 * the tracker is then a tail call, and the probe needs no stack frame.
 */
static __always_inline void slab_allocated(unsigned long call_site,
					   const void *object,
					   struct kmem_cache *cache,
					   size_t requested, size_t size,
					   gfp_t gfp, int node)
{
	unsigned int gate = READ_ONCE(memalloc_tracker.gate);
	u64 weight;

	if (unlikely(ZERO_OR_NULL_PTR(object))) {
		if (!object)
			report_failure(call_site, requested);
		return;
	}
	if (cache)
		size = memalloc_cache_slot_size(cache);
	if (gate & MEMALLOC_GATE_ALL(BIT(MEMALLOC_SLAB))) {
		memalloc_tracker_slab_plain(call_site, object, cache, gfp,
					    size);
		return;
	}
	weight = memalloc_tracker_may_want(gate, MEMALLOC_SLAB,
					   memalloc_sampled_size(cache, size));
	if (unlikely(weight))
		memalloc_tracker_slab_allocated(
			call_site, object, cache, requested,
			weight << 32 | (u32)size,
			(u64)node << 32 | (__force u32)gfp);
}

static __always_inline void slab_freed(const void *object)
{
	if (!ZERO_OR_NULL_PTR(object))
		memalloc_tracker_freed(memalloc_address_key(object), NULL);
}

static struct memalloc_tracepoint tracepoints[] =
	COMPAT_SLAB_EVENTS(MEMALLOC_TRACEPOINT);

struct slab_call {
	struct memalloc_saved_stack saved;
	unsigned long caller;
	struct kmem_cache *cache;
	gfp_t gfp;
	u32 weight;
	size_t count;
	void **objects;
};

static void report_returned(const struct slab_call *made,
			    const struct kmem_cache *cache,
			    void *const *objects, size_t count)
{
	struct memalloc_event event = {
		.size = memalloc_cache_slot_size(cache),
		.cache = cache,
		.saved = &made->saved,
		.origin.hint = made->caller,
		.weight = made->weight,
		.gfp = made->gfp,
		.node = NUMA_NO_NODE,
	};
	size_t step = made->weight > 1 ? made->weight : MEMALLOC_BULK_MAX, done;

	for (done = 0; done < count; done += step)
		memalloc_tracker_bulk_allocated(
			&event, objects + done,
			made->weight > 1 ? 1 : min(count - done, step));
}

/*
 * Samples a bulk call with one random number: from a random index on, every Nth
 * object is a sample, so each has the usual chance. Most calls then have no
 * sample, and need neither a stack nor a return probe.
 */
static void skip_to_first_sample(struct slab_call *made)
{
	u32 sample_bytes = READ_ONCE(memalloc_tracker.sample_bytes);
	size_t skipped;

	made->weight = 0;
	if (!sample_bytes || !made->count || memalloc_tracker_is_testing())
		return;
	made->weight = memalloc_filter_weight(
		sample_bytes, memalloc_cache_slot_size(made->cache));
	skipped =
		min_t(size_t, made->count, memalloc_filter_pick(made->weight));
	made->objects += skipped;
	made->count -= skipped;
}

static bool enter_alloc_bulk(const struct memalloc_call *call, void *data)
{
	struct slab_call *made = data;

	made->caller = call->caller;
	made->cache = (void *)call->arguments[0];
	made->gfp = (__force gfp_t)call->arguments[1];
	made->count = call->arguments[2];
	made->objects = (void *)call->arguments[3];
	skip_to_first_sample(made);
	return made->count &&
	       memalloc_call_begin(MEMALLOC_SLAB, call, &made->saved);
}

static void leave_alloc_bulk(unsigned long result, void *data)
{
	const struct slab_call *made = data;

	if (compat_slab_bulk_succeeded(result))
		report_returned(made, made->cache, made->objects, made->count);
	else
		memalloc_tracker_failed(MEMALLOC_SLAB);
}

static struct memalloc_hook alloc_bulk_hook = {
	.names = COMPAT_SLAB_BULK_NAMES,
	.if_missing = "objects allocated in bulk are not seen",
	.data_size = MEMALLOC_RETURN_DATA(struct slab_call),
	.enter = enter_alloc_bulk,
	.leave = leave_alloc_bulk,
};

/* At entry, since the call rewrites the array. */
static void enter_free_bulk(const struct memalloc_call *call)
{
	const unsigned long *objects = (void *)call->arguments[2];
	size_t count = call->arguments[1];

	while (count--)
		memalloc_call_frees(call, *objects++);
}

static struct memalloc_hook free_bulk_hook = {
	.names = { "kmem_cache_free_bulk" },
	.if_missing = "objects freed in bulk look leaked",
	.frees = true,
	.address = kmem_cache_free_bulk,
	.handler = enter_free_bulk,
};

/*
 * kfree_rcu() counts as the free. The real one can be many seconds later, and on
 * kernels with sheaves it fires no event.
 */
static void enter_free_rcu(const struct memalloc_call *call)
{
	memalloc_call_frees(call, compat_kvfree_rcu_object(call->arguments[0],
							   call->arguments[1]));
}

static struct memalloc_hook free_rcu_hook = {
	.names = { __stringify(kvfree_call_rcu) },
	.if_missing = "objects freed by kfree_rcu() can look leaked",
	.frees = true,
	.address = kvfree_call_rcu,
	.handler = enter_free_rcu,
};

static void enter_destroy(const struct memalloc_call *call)
{
	memalloc_cache_forget((void *)call->arguments[0]);
}

static struct memalloc_hook destroy_hook = {
	.names = { "kmem_cache_destroy" },
	.if_missing = "a new cache can take the name of a destroyed one",
	.address = kmem_cache_destroy,
	.handler = enter_destroy,
};

#if COMPAT_CACHES_HAVE_COPIES
static struct memalloc_hook release_hook = {
	.names = { "slab_kmem_cache_release" },
	.if_missing = "a new cache can take the name of a removed cgroup's",
	.handler = enter_destroy,
};
#endif

#ifdef COMPAT_CACHE_FREE_IS_LATE
static void enter_cache_free(const struct memalloc_call *call)
{
	memalloc_call_frees(call, call->arguments[1]);
}

static struct memalloc_hook cache_free_hook = {
	.names = { "kmem_cache_free" },
	.if_missing = "frees to a cache are not seen",
	.frees = true,
	.address = kmem_cache_free,
	.handler = enter_cache_free,
};
#endif

#ifdef COMPAT_KMALLOC_NOLOCK_NAMES
static bool enter_alloc_nolock(const struct memalloc_call *call, void *data)
{
	struct slab_call *made = data;

	made->caller = call->caller;
	made->gfp = 0;
	made->weight = 0;
	return memalloc_call_begin(MEMALLOC_SLAB, call, &made->saved);
}

static void leave_alloc_nolock(unsigned long result, void *data)
{
	void *object = (void *)result;
	const struct kmem_cache *cache;

	if (!object)
		memalloc_tracker_failed(MEMALLOC_SLAB);
	/* On some kernels the call fires the kmalloc event as well. */
	if (ZERO_OR_NULL_PTR(object) ||
	    memalloc_tracker_recorded(memalloc_address_key(object)))
		return;
	cache = memalloc_cache_of(object);
	if (cache)
		report_returned(data, cache, &object, 1);
}

static struct memalloc_hook alloc_nolock_hook = {
	.names = COMPAT_KMALLOC_NOLOCK_NAMES,
	.if_missing = "kmalloc_nolock() is not seen",
	.data_size = MEMALLOC_RETURN_DATA(struct slab_call),
	.enter = enter_alloc_nolock,
	.leave = leave_alloc_nolock,
};

static void enter_free_nolock(const struct memalloc_call *call)
{
	memalloc_call_frees(call, call->arguments[0]);
}

static struct memalloc_hook free_nolock_hook = {
	.names = { "kfree_nolock" },
	.if_missing = "objects freed by kfree_nolock() look leaked",
	.frees = true,
	.address = kfree_nolock,
	.handler = enter_free_nolock,
};
#endif

#ifdef COMPAT_HAS_KFREE_RCU_NOLOCK
static struct memalloc_hook free_rcu_nolock_hook = {
	.names = { "kfree_call_rcu_nolock" },
	.if_missing = "objects freed by kfree_rcu_nolock() look leaked",
	.frees = true,
	.address = kfree_call_rcu_nolock,
	.handler = enter_free_rcu,
};
#endif

static size_t recorded(const void *object)
{
	return memalloc_tracker_recorded(memalloc_address_key(object));
}

static int test_bulk(struct kmem_cache *cache, size_t size)
{
	void *objects[TEST_BULK], *last;
	bool right;

	if (!alloc_bulk_hook.attached || !free_bulk_hook.attached ||
	    memalloc_switches_kprobes_off())
		return 0;
	if (!kmem_cache_alloc_bulk(cache, GFP_KERNEL, TEST_BULK, objects))
		return -ENOMEM;
	last = objects[TEST_BULK - 1];
	right = recorded(last) == size;
	kmem_cache_free_bulk(cache, TEST_BULK, objects);
	return right && !memalloc_tracker_is_own(memalloc_address_key(last)) ?
		       0 :
		       -EPROTO;
}

static int test_cache(struct kmem_cache *cache, size_t size)
{
	void *object = kmem_cache_alloc(cache, GFP_KERNEL);
	unsigned long key = memalloc_address_key(object);
	bool right;

	if (!object)
		return -ENOMEM;
	right = recorded(object) == size;
	kmem_cache_free(cache, object);
	return right && !memalloc_tracker_is_own(key) ? 0 : -EPROTO;
}

static int self_test(void)
{
	void *object = kmalloc(TEST_BYTES, GFP_KERNEL);
	unsigned long key = memalloc_address_key(object);
	struct kmem_cache *cache;
	size_t size;

	if (!object)
		return -ENOMEM;
	size = recorded(object);
	cache = memalloc_cache_of(object);
	kfree(object);
	/* Equal sizes prove that we read the right field of the cache. */
	if (size < TEST_BYTES || memalloc_tracker_is_own(key) || !cache ||
	    memalloc_cache_slot_size(cache) != size)
		return -EPROTO;
	return test_cache(cache, size) ?: test_bulk(cache, size);
}

static struct memalloc_hook *const hooks[] = {
#ifdef COMPAT_CACHE_FREE_IS_LATE
	&cache_free_hook,
#endif
	&free_bulk_hook,
	&alloc_bulk_hook,
	&free_rcu_hook,
	&destroy_hook,
#if COMPAT_CACHES_HAVE_COPIES
	&release_hook,
#endif
#ifdef COMPAT_KMALLOC_NOLOCK_NAMES
	&free_nolock_hook,
	&alloc_nolock_hook,
#endif
#ifdef COMPAT_HAS_KFREE_RCU_NOLOCK
	&free_rcu_nolock_hook,
#endif
	NULL,
};

const struct memalloc_source memalloc_slab_source = {
	.prepare = memalloc_caches_learn,
	.tracepoints = tracepoints,
	.tracepoint_count = ARRAY_SIZE(tracepoints),
	.hooks = hooks,
	.self_test = self_test,
};
