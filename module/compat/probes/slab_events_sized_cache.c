// SPDX-License-Identifier: GPL-2.0
/* Do slab events give both the cache and sizes? (6.0.) */
#include <linux/slab.h>
#include <trace/events/kmem.h>

void handler(void *data, unsigned long call_site, const void *object,
	     struct kmem_cache *cache, size_t requested, size_t size, gfp_t gfp,
	     int node);

void probe(void)
{
	check_trace_callback_type_kmem_cache_alloc_node(handler);
}
