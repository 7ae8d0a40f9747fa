/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_RING_H
#define MEMALLOC_HEAP_RING_H

#include <linux/mm.h>
#include <memalloc/preload.h>

#include "heap/blocks.h"
#include "heap/intake.h"

#define HEAP_RING_PAGES DIV_ROUND_UP(sizeof(struct memalloc_ring), PAGE_SIZE)

/**
 * struct heap_ring - the module's side of one address space's struct memalloc_ring
 * @lock: guards the rest; taken before a tree's lock
 * @pages: pinned, or all NULL
 * @tail: how many events have been read. The target's copy is not trusted.
 * @blocks: where they go
 * @intake: the session's
 */
struct heap_ring {
	struct mutex lock; /* guards reading and opening */
	struct page *pages[HEAP_RING_PAGES];
	u64 tail;
	struct heap_blocks *blocks;
	struct heap_intake *intake;
};

void memalloc_heap_ring_init(struct heap_ring *ring, struct heap_blocks *blocks,
			     struct heap_intake *intake);
bool memalloc_heap_ring_open(struct heap_ring *ring, u64 address,
			     unsigned int generation);
void memalloc_heap_ring_tell(struct heap_ring *ring, unsigned int generation);
void memalloc_heap_ring_drain(struct heap_ring *ring);
void memalloc_heap_ring_close(struct heap_ring *ring);

#endif /* MEMALLOC_HEAP_RING_H */
