/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns each shape of the slab events into calls of the two functions declared
 * below, which the one file that includes this defines.
 */
#ifndef MEMALLOC_COMPAT_SLAB_H
#define MEMALLOC_COMPAT_SLAB_H

#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <trace/events/kmem.h>

#include "compat/generated/features.h"

/* Either @cache is given, or the two sizes are. */
static __always_inline void slab_allocated(unsigned long call_site,
					   const void *object,
					   struct kmem_cache *cache,
					   size_t requested, size_t size,
					   gfp_t gfp, int node);
static __always_inline void slab_freed(const void *object);

static notrace void probe_kfree(void *data, unsigned long call_site,
				const void *object)
{
	slab_freed(object);
}

#if defined(HAVE_SLAB_EVENTS_CACHE) || defined(HAVE_SLAB_EVENTS_SIZED)
static notrace void probe_sized_node(void *data, unsigned long call_site,
				     const void *object, size_t requested,
				     size_t size, gfp_t gfp, int node)
{
	slab_allocated(call_site, object, NULL, requested, size, gfp, node);
}
#endif

#if defined(HAVE_SLAB_EVENTS_CACHE)

static notrace void probe_cache_alloc(void *data, unsigned long call_site,
				      const void *object,
				      struct kmem_cache *cache, gfp_t gfp,
				      int node)
{
	slab_allocated(call_site, object, cache, 0, 0, gfp, node);
}

static notrace void probe_cache_free(void *data, unsigned long call_site,
				     const void *object,
				     const struct kmem_cache *cache)
{
	slab_freed(object);
}

#define COMPAT_SLAB_EVENTS(event)                                   \
	{                                                           \
		event(kmalloc, probe_sized_node),                   \
			event(kmem_cache_alloc, probe_cache_alloc), \
			event(kfree, probe_kfree),                  \
			event(kmem_cache_free, probe_cache_free)    \
	}

#else /* !HAVE_SLAB_EVENTS_CACHE */

#if defined(HAVE_SLAB_EVENTS_SIZED)
static notrace void probe_sized(void *data, unsigned long call_site,
				const void *object, size_t requested,
				size_t size, gfp_t gfp)
{
	slab_allocated(call_site, object, NULL, requested, size, gfp,
		       NUMA_NO_NODE);
}
#elif defined(HAVE_SLAB_EVENTS_SIZED_CACHE)
static notrace void probe_sized_node(void *data, unsigned long call_site,
				     const void *object,
				     struct kmem_cache *cache, size_t requested,
				     size_t size, gfp_t gfp, int node)
{
	slab_allocated(call_site, object, NULL, requested, size, gfp, node);
}

static notrace void probe_sized(void *data, unsigned long call_site,
				const void *object, struct kmem_cache *cache,
				size_t requested, size_t size, gfp_t gfp)
{
	slab_allocated(call_site, object, NULL, requested, size, gfp,
		       NUMA_NO_NODE);
}
#else
#error "memalloc does not know the shape of this kernel's slab tracepoints"
#endif

#define COMPAT_SLAB_EVENTS(event)                                       \
	{                                                               \
		event(kmalloc, probe_sized),                            \
			event(kmalloc_node, probe_sized_node),          \
			event(kmem_cache_alloc, probe_sized),           \
			event(kmem_cache_alloc_node, probe_sized_node), \
			event(kfree, probe_kfree)                       \
	}

/*
 * On these kernels the kmem_cache_free event may fire after the free, when another
 * task has the object already, and would erase its new record. The headers do not
 * tell whether it does, so the function's entry is hooked instead.
 */
#define COMPAT_CACHE_FREE_IS_LATE

#endif /* HAVE_SLAB_EVENTS_CACHE */

#define COMPAT_SLAB_BULK_NAMES                                          \
	{                                                               \
		"kmem_cache_alloc_bulk_noprof", "kmem_cache_alloc_bulk" \
	}

/* The bits of a register above a returned bool or int are undefined. */
static inline bool compat_slab_bulk_succeeded(unsigned long result)
{
#ifdef HAVE_SLAB_BULK_BOOL
	return (u8)result;
#else
	return (int)result;
#endif
}

#ifdef HAVE_KFREE_CALL_RCU
#define kvfree_call_rcu kfree_call_rcu
#endif

/* Returns the address of the object, given the arguments of kvfree_call_rcu(). */
static inline unsigned long compat_kvfree_rcu_object(unsigned long head,
						     unsigned long second)
{
#if defined(HAVE_KVFREE_RCU_OFFSET) || defined(HAVE_KFREE_CALL_RCU)
	if (head)
		return head - second;
#endif
	return second;
}

#ifdef kmalloc_nolock
#define COMPAT_KMALLOC_NOLOCK_NAMES                               \
	{                                                         \
		"_kmalloc_nolock_noprof", "kmalloc_nolock_noprof" \
	}
#endif

#ifdef kfree_rcu_nolock
#define COMPAT_HAS_KFREE_RCU_NOLOCK
#endif

#endif /* MEMALLOC_COMPAT_SLAB_H */
