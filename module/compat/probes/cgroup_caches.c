// SPDX-License-Identifier: GPL-2.0
/* Does each memory cgroup get a copy of the slab caches that it uses? */
#include <linux/slab.h>

void *probe = memcg_create_kmem_cache;
