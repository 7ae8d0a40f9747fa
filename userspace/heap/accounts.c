// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the sites and the batches. */
#include "heap/accounts.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/map.h"

/* The unknown stack has every site from the start, so one can always be had. */
#define FIRST_SITES (1 + 2 * MEMALLOC_SIZE_CLASSES)

/* Makes room for one more element. It grows by little, since the room is counted. */
#define RESERVE(accounts, array, count, capacity)                          \
	({                                                                 \
		size_t more_ = (capacity) + (capacity) / 4 + FIRST_SITES;  \
		void *grown_ =                                             \
			(count) < (capacity) || more_ > UINT32_MAX ?       \
				NULL :                                     \
				room_resize(&(accounts)->room, array,      \
					    (capacity) * sizeof(*(array)), \
					    more_ * sizeof(*(array)));     \
		if (grown_) {                                              \
			(array) = grown_;                                  \
			(capacity) = more_;                                \
		}                                                          \
		(count) < (capacity);                                      \
	})

static __attribute__((noinline)) uint32_t add_site(struct accounts *accounts,
						   uint32_t stack,
						   enum allocator allocator,
						   unsigned int size_class)
{
	struct node *node = calltree_node(&accounts->tree, stack);

	if (!RESERVE(accounts, accounts->sites, accounts->site_count,
		     accounts->site_capacity))
		return 0;
	accounts->sites[accounts->site_count] =
		(struct heap_site){ stack, node->site, .allocator = allocator,
				    .size_class = size_class };
	node->site = accounts->site_count;
	return accounts->site_count++;
}

void accounts_init(struct accounts *accounts)
{
	calltree_init(&accounts->tree);
	accounts->room.limit_bytes = SIZE_MAX;
	accounts->site_count = 1;
	accounts->batch_count = 1;
	for (unsigned int i = 0; i < MEMALLOC_SIZE_CLASSES; i++) {
		add_site(accounts, MEMALLOC_UNKNOWN_STACK, ALLOCATOR_HEAP, i);
		add_site(accounts, MEMALLOC_UNKNOWN_STACK, ALLOCATOR_MMAP, i);
	}
	alloc_check(accounts->sites);
}

void accounts_free(struct accounts *accounts)
{
	calltree_free(&accounts->tree);
	free(accounts->sites);
	free(accounts->batches);
}

void accounts_lose(struct accounts *accounts, enum memalloc_heap_loss loss,
		   uint64_t bytes)
{
	accounts->lost[loss]++;
	accounts->lost_bytes[loss] += bytes;
}

static inline uint32_t find_site(struct accounts *accounts, uint32_t stack,
				 enum allocator allocator, uint64_t size)
{
	unsigned int size_class =
		MIN(63 - __builtin_clzll(size | 1), MEMALLOC_SIZE_CLASSES - 1);
	uint32_t id = calltree_node(&accounts->tree, stack)->site;

	while (id && (accounts->sites[id].size_class != size_class ||
		      accounts->sites[id].allocator != allocator))
		id = accounts->sites[id].next;
	return id ?: add_site(accounts, stack, allocator, size_class);
}

/* It may miss one that would do. That only costs memory. */
static inline uint32_t find_batch(struct accounts *accounts, uint32_t site,
				  uint64_t size, uint32_t born_tick)
{
	uint32_t *recent =
		&accounts->recent_batches[(size << 32 ^ site) * GOLDEN_RATIO >>
					  (64 - ACCOUNTS_RECENT_BITS)];
	uint32_t id = *recent;
	struct batch *batch;

	if (id) {
		batch = &accounts->batches[id];
		if (batch->count && batch->count < UINT32_MAX &&
		    batch->site == site && batch->size == size &&
		    batch->born_tick == born_tick)
			return id;
	}
	id = accounts->free_batch;
	if (id)
		accounts->free_batch = accounts->batches[id].site;
	else if (RESERVE(accounts, accounts->batches, accounts->batch_count,
			 accounts->batch_capacity))
		id = accounts->batch_count++;
	else
		return 0;
	accounts->batches[id] = (struct batch){
		size, site, .born_tick = born_tick,
		.weight = accounts->sites[site].allocator == ALLOCATOR_HEAP ?
				  memalloc_heap_weight(accounts->sample_bytes,
						       size) :
				  1
	};
	*recent = id;
	return id;
}

/* So a new peak need not visit the sites. */
static inline void change_running(struct accounts *accounts,
				  const struct batch *batch, int sign)
{
	struct heap_site *site = &accounts->sites[batch->site];
	uint64_t bytes = sign * batch->size * batch->weight;

	if (site->allocator != ALLOCATOR_HEAP)
		return;
	site->peak_bytes = accounts_at_peak(accounts, site);
	site->peak_number = accounts->peak_number;
	site->running_bytes += bytes;
	accounts->running_bytes += bytes;
	if (accounts->running_bytes <= accounts->peak_bytes)
		return;
	accounts->peak_bytes = accounts->running_bytes;
	accounts->peak_number++;
	accounts->peak_tick = accounts->tick;
}

static inline uint32_t add_block(struct accounts *accounts, uint32_t stack,
				 enum allocator allocator, uint64_t size,
				 uint32_t born_tick)
{
	uint32_t site = find_site(accounts, stack, allocator, size), id;

	if (!site || stack == MEMALLOC_UNKNOWN_STACK) {
		site = find_site(accounts, MEMALLOC_UNKNOWN_STACK, allocator,
				 size);
		accounts_lose(accounts, MEMALLOC_HEAP_LOST_STACKS, size);
	}
	id = find_batch(accounts, site, size, born_tick);
	if (!id) {
		accounts_lose(accounts, MEMALLOC_HEAP_LOST_OBJECTS, size);
		return 0;
	}
	accounts->batches[id].count++;
	change_running(accounts, &accounts->batches[id], 1);
	return id;
}

uint32_t accounts_allocate(struct accounts *accounts, uint32_t stack,
			   enum allocator allocator, uint64_t size)
{
	uint32_t id =
		add_block(accounts, stack, allocator, size, accounts->tick);
	const struct batch *batch;

	if (!id)
		return 0;
	batch = &accounts->batches[id];
	accounts->sites[batch->site].allocs += batch->weight;
	accounts->sites[batch->site].alloc_bytes += batch->weight * size;
	return id;
}

uint32_t accounts_add_like(struct accounts *accounts, const struct batch *model,
			   uint64_t size)
{
	const struct heap_site *site = &accounts->sites[model->site];

	return add_block(accounts, site->stack, site->allocator, size,
			 model->born_tick);
}

void accounts_release(struct accounts *accounts, uint32_t id, bool is_temporary)
{
	struct batch *batch = &accounts->batches[id];

	change_running(accounts, batch, -1);
	accounts->sites[batch->site].temporaries += is_temporary;
	if (--batch->count)
		return;
	batch->site = accounts->free_batch;
	accounts->free_batch = id;
}

void accounts_retire(struct accounts *accounts, uint32_t id)
{
	change_running(accounts, &accounts->batches[id], -1);
}
