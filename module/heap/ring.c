// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the events that the preloaded library has written. The target can write
 * anything there at any time, which can only spoil its own session's figures.
 */
#include <linux/sched.h>

#include "heap/ring.h"

#define RING_BYTES (HEAP_RING_PAGES * PAGE_SIZE)
/* Above those of the blocks that breakpoints saw before the ring was opened. */
#define FIRST_SERIAL BIT_ULL(62)

static void *place_in(const struct heap_ring *ring, size_t offset)
{
	return page_address(ring->pages[offset / PAGE_SIZE]) +
	       offset % PAGE_SIZE;
}

#define WORD_OF(ring, name) \
	(*(u64 *)place_in(ring, offsetof(struct memalloc_ring, name)))

/* Context: Any. */
void memalloc_heap_ring_init(struct heap_ring *ring, struct heap_blocks *blocks,
			     struct heap_intake *intake)
{
	mutex_init(&ring->lock);
	ring->blocks = blocks;
	ring->intake = intake;
}

/* A file's page must not be written to behind its filesystem's back. */
static bool pin(struct page **pages, u64 address)
{
	int count = pin_user_pages_fast(address, HEAP_RING_PAGES,
					FOLL_WRITE | FOLL_LONGTERM, pages);
	int anonymous = 0;

	while (anonymous < count && PageAnon(pages[anonymous]))
		anonymous++;
	if (anonymous == HEAP_RING_PAGES)
		return true;
	if (count > 0)
		unpin_user_pages(pages, count);
	memset(pages, 0, HEAP_RING_PAGES * sizeof(*pages));
	return false;
}

/**
 * memalloc_heap_ring_open() - begin to read a ring of the current process
 * @ring: its record; if that is open already, it stays as it is
 * @address: where the process has the ring
 * @generation: that of its address space
 *
 * Context: A uprobe's handler. May sleep.
 * Return: false if there is no room under the cap, or no such memory.
 */
bool memalloc_heap_ring_open(struct heap_ring *ring, u64 address,
			     unsigned int generation)
{
	struct memalloc_budget *budget = ring->blocks->sites->budget;
	bool is_open;

	mutex_lock(&ring->lock);
	if (!ring->pages[0] && PAGE_ALIGNED(address) &&
	    memalloc_budget_charge(budget, RING_BYTES) &&
	    !pin(ring->pages, address))
		memalloc_budget_uncharge(budget, RING_BYTES);
	is_open = ring->pages[0];
	if (is_open) {
		WRITE_ONCE(WORD_OF(ring, generation), generation);
		/* Pairs with the acquire in the library's channel_is_open(). */
		smp_store_release(&WORD_OF(ring, is_open), 1);
		WRITE_ONCE(ring->intake->preloaded, true);
	}
	mutex_unlock(&ring->lock);
	return is_open;
}

/* Context: Process. May sleep. Has the library forget what it knows of code. */
void memalloc_heap_ring_tell(struct heap_ring *ring, unsigned int generation)
{
	mutex_lock(&ring->lock);
	if (ring->pages[0])
		WRITE_ONCE(WORD_OF(ring, generation), generation);
	mutex_unlock(&ring->lock);
}

static void take_allocation(struct heap_ring *ring, u64 address, u64 detail)
{
	u64 size = detail >> MEMALLOC_EVENT_STACK_BITS;
	struct heap_sites *sites = ring->blocks->sites;
	u32 id = detail & MEMALLOC_EVENT_NESTED;

	if (id != MEMALLOC_EVENT_NESTED &&
	    heap_intake_wants(ring->intake, size))
		memalloc_heap_blocks_add(ring->blocks,
					 xa_load(&sites->stacks, id) ?:
						 sites->unknown,
					 MEMALLOC_HEAP_BLOCKS, address, size,
					 FIRST_SERIAL + ring->tail + 1);
}

static bool take_event(struct heap_ring *ring)
{
	struct memalloc_event_slot *slot = place_in(
		ring, ring->tail % MEMALLOC_RING_EVENTS * sizeof(*slot));
	/* Pairs with the exchange in the library's channel_send(). */
	u64 address = smp_load_acquire(&slot->address);
	u64 detail = READ_ONCE(slot->detail);

	if (!address)
		return false;
	if (!(address & MEMALLOC_EVENT_FREE))
		take_allocation(ring, address, detail);
	else if (!memalloc_heap_blocks_remove(ring->blocks,
					      address - MEMALLOC_EVENT_FREE,
					      FIRST_SERIAL + detail))
		atomic64_inc(&ring->intake->old_frees);
	WRITE_ONCE(slot->detail, ring->tail++ / MEMALLOC_RING_EVENTS + 1);
	/* The lap comes first, or a writer that is a lap behind could fill it. */
	smp_store_release(&slot->address, 0);
	return true;
}

static void drain(struct heap_ring *ring)
{
	unsigned int taken = 0;

	lockdep_assert_held(&ring->lock);
	while (taken < MEMALLOC_RING_EVENTS && take_event(ring))
		taken++;
	/* Full, yet empty: the program has written over it, and the library gives up. */
	if (READ_ONCE(WORD_OF(ring, head)) >= ring->tail + MEMALLOC_RING_EVENTS)
		heap_lose(ring->blocks->losses, MEMALLOC_HEAP_LOST_CALLS, 0);
	/* Pairs with the acquire in the library's channel_send(). */
	smp_store_release(&WORD_OF(ring, tail), ring->tail);
	cond_resched();
}

/* Context: Process. May sleep. Counts all that had been written before the call. */
void memalloc_heap_ring_drain(struct heap_ring *ring)
{
	mutex_lock(&ring->lock);
	if (ring->pages[0])
		drain(ring);
	mutex_unlock(&ring->lock);
}

/* Context: Process. May sleep. The same, for the last time. */
void memalloc_heap_ring_close(struct heap_ring *ring)
{
	mutex_lock(&ring->lock);
	if (ring->pages[0]) {
		drain(ring);
		unpin_user_pages_dirty_lock(ring->pages, HEAP_RING_PAGES, true);
		memset(ring->pages, 0, sizeof(ring->pages));
		memalloc_budget_uncharge(ring->blocks->sites->budget,
					 RING_BYTES);
	}
	mutex_unlock(&ring->lock);
}
