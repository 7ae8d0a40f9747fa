/* SPDX-License-Identifier: GPL-2.0 */
/* What one heap session could not record. */
#ifndef MEMALLOC_HEAP_LOSSES_H
#define MEMALLOC_HEAP_LOSSES_H

#include <linux/atomic.h>
#include <memalloc/heap.h>

struct heap_losses {
	atomic64_t events[MEMALLOC_HEAP_LOSSES];
	atomic64_t bytes[MEMALLOC_HEAP_LOSSES];
};

static inline void heap_lose(struct heap_losses *losses,
			     enum memalloc_heap_loss loss, u64 bytes)
{
	atomic64_inc(&losses->events[loss]);
	atomic64_add(bytes, &losses->bytes[loss]);
}

#endif /* MEMALLOC_HEAP_LOSSES_H */
