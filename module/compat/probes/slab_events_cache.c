// SPDX-License-Identifier: GPL-2.0
/* Does kmem_cache_alloc give the cache and node, but no size? (From 6.1.) */
#include <linux/slab.h>
#include <trace/events/kmem.h>

void handler(void *data, unsigned long call_site, const void *object,
	     struct kmem_cache *cache, gfp_t gfp, int node);

void probe(void)
{
	check_trace_callback_type_kmem_cache_alloc(handler);
}
