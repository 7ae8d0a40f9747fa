// SPDX-License-Identifier: GPL-2.0
/* Does a bulk slab allocation return a bool, rather than a count? */
#include <linux/slab.h>

bool (*probe)(struct kmem_cache *, gfp_t, size_t,
	      void **) = kmem_cache_alloc_bulk_noprof;
