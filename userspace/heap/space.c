// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps an address space's blocks and mappings, each with its batch. */
#include "heap/space.h"

#include <search.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/map.h"
#include "heap/blocks.h"

/* How many releases can come between one that fails and the news of that. */
#define RELEASES_KEPT 64

/* With its node in the tree. */
#define MAPPING_BYTES 64

struct mapping {
	uint64_t start, end;
	uint32_t batch;
};

/* What a call that may fail has released. One call can release several mappings. */
struct release {
	uint64_t argument, call;
	uint64_t address;
	struct batch batch;
};

struct space {
	struct accounts *accounts;
	unsigned int users;
	struct blocks blocks;
	/* A tree of struct mapping, which do not overlap. */
	void *mappings;
	/* The block of the last event on the heap, if that allocated it. */
	uint64_t newest;
	/* For each thread, the flags of THREAD_DONE that it has so far. */
	struct map threads;
	uint64_t calls;
	size_t release_count;
	struct release releases[RELEASES_KEPT];
};

struct space *space_new(struct accounts *accounts)
{
	struct space *space = alloc_zeroed(1, sizeof(*space));

	space->accounts = accounts;
	space->users = 1;
	return space;
}

struct space *space_share(struct space *space)
{
	space->users++;
	return space;
}

static void note_release(struct space *space, uint64_t argument,
			 uint64_t address, uint32_t batch)
{
	space->releases[space->release_count++ % RELEASES_KEPT] =
		(struct release){ argument, space->calls, address,
				  batch ? space->accounts->batches[batch] :
					  (struct batch){} };
}

/* An older block at the same address was released unseen. */
static inline uint32_t *clear_place(struct space *space, uint64_t address,
				    uint64_t size)
{
	struct accounts *accounts = space->accounts;
	uint32_t *place =
		blocks_place(&space->blocks, &accounts->room, address);

	if (!place)
		accounts_lose(accounts, MEMALLOC_HEAP_LOST_OBJECTS, size);
	else if (*place)
		accounts_release(accounts, *place, false);
	return place;
}

static inline void add_block(struct space *space, uint64_t address,
			     uint64_t size, uint32_t stack,
			     enum allocator allocator)
{
	uint32_t *place;

	if (space->accounts->is_stopped)
		return;
	place = clear_place(space, address, size);
	if (!place)
		return;
	*place = accounts_allocate(space->accounts, stack, allocator, size);
	if (!*place)
		blocks_take(&space->blocks, address);
}

static inline void free_block(struct space *space, uint64_t address,
			      bool may_fail)
{
	uint32_t batch = blocks_take(&space->blocks, address);

	if (may_fail) {
		space->calls++;
		note_release(space, address, address, batch);
	}
	if (batch)
		accounts_release(space->accounts, batch,
				 address == space->newest);
	else
		space->accounts->old_frees++;
	space->newest = 0;
}

static int compare_mappings(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static void add_mapping(struct space *space, uint64_t start, uint32_t batch)
{
	struct accounts *accounts = space->accounts;
	struct mapping *mapping;

	if (!batch)
		return;
	mapping = room_resize(&accounts->room, NULL, 0, MAPPING_BYTES);
	if (mapping) {
		*mapping = (struct mapping){
			start, start + accounts->batches[batch].size, batch
		};
		alloc_check(
			tsearch(mapping, &space->mappings, compare_mappings));
	} else {
		accounts_lose(accounts, MEMALLOC_HEAP_LOST_OBJECTS,
			      accounts->batches[batch].size);
		accounts_release(accounts, batch, false);
	}
}

static void keep_part(struct space *space, const struct batch *whole,
		      uint64_t start, uint64_t end)
{
	if (start < end)
		add_mapping(space, start,
			    accounts_add_like(space->accounts, whole,
					      end - start));
}

/* The kernel takes whole pages. A @size of 0 is all of the mapping at @start. */
static void unmap(struct space *space, uint64_t start, uint64_t size,
		  bool may_fail)
{
	struct mapping range = { start, roundup(start + (size ?: 1),
						(uint64_t)getpagesize()) };
	struct accounts *accounts = space->accounts;
	struct mapping **found, old;

	if (may_fail) {
		space->calls++;
		note_release(space, start, start, 0);
	}
	while ((found = tfind(&range, &space->mappings, compare_mappings))) {
		struct mapping *mapping = *found;
		struct batch whole = accounts->batches[mapping->batch];

		old = *mapping;
		tdelete(mapping, &space->mappings, compare_mappings);
		room_free(&accounts->room, mapping, MAPPING_BYTES);
		if (may_fail)
			note_release(space, start, old.start, old.batch);
		accounts_release(accounts, old.batch, false);
		keep_part(space, &whole, old.start, range.start);
		if (size)
			keep_part(space, &whole, range.end, old.end);
	}
}

static void restore(struct space *space, const struct release *release)
{
	struct accounts *accounts = space->accounts;
	uint64_t size = release->batch.size;
	uint32_t *place;

	if (accounts->sites[release->batch.site].allocator == ALLOCATOR_MMAP) {
		unmap(space, release->address, size, false);
		keep_part(space, &release->batch, release->address,
			  release->address + size);
		return;
	}
	place = clear_place(space, release->address, size);
	if (!place)
		return;
	*place = accounts_add_like(accounts, &release->batch, size);
	if (!*place)
		blocks_take(&space->blocks, release->address);
}

static void undo(struct space *space, uint64_t argument)
{
	uint64_t call = 0;

	for (size_t back = 1; back <= MIN(space->release_count, RELEASES_KEPT);
	     back++) {
		const struct release *release =
			&space->releases[(space->release_count - back) %
					 RELEASES_KEPT];

		if (release->argument != argument ||
		    (call && release->call != call))
			continue;
		call = release->call;
		if (release->batch.count)
			restore(space, release);
	}
	if (!call)
		accounts_lose(space->accounts, MEMALLOC_HEAP_LOST_CALLS, 0);
}

static void end_thread(struct space *space, uint64_t thread, uint32_t flags)
{
	uint32_t before = map_get(&space->threads, thread), batch;

	flags |= before == MAP_NONE ? 0 : before;
	if (flags == (MEMALLOC_EVENT_EXITED | MEMALLOC_EVENT_JOINED)) {
		flags = 0;
		batch = blocks_take(&space->blocks, thread);
		if (batch)
			accounts_release(space->accounts, batch, false);
	}
	map_set(&space->threads, thread, flags);
}

static __attribute__((noinline)) void
apply_rare(struct space *space, struct memalloc_heap_event event,
	   uint32_t stack)
{
	uint64_t size = heap_unpack_size(event.size);
	struct accounts *accounts = space->accounts;

	switch (event.kind) {
	case MEMALLOC_EVENT_MAP:
		unmap(space, event.address, size, false);
		if (size && !accounts->is_stopped)
			add_mapping(space, event.address,
				    accounts_allocate(accounts, stack,
						      ALLOCATOR_MMAP, size));
		break;
	case MEMALLOC_EVENT_UNMAP:
		unmap(space, event.address, size, true);
		break;
	case MEMALLOC_EVENT_UNDO:
		undo(space, event.address);
		break;
	case MEMALLOC_EVENT_THREAD:
		add_block(space, event.address, size, stack, ALLOCATOR_MMAP);
		break;
	case MEMALLOC_EVENT_THREAD_DONE:
		end_thread(space, event.address, event.size);
		break;
	default:
		break;
	}
}

void space_apply(struct space *space, struct memalloc_heap_event event,
		 uint32_t stack)
{
	if (event.kind == MEMALLOC_EVENT_ALLOC) {
		add_block(space, event.address, heap_unpack_size(event.size),
			  stack, ALLOCATOR_HEAP);
		space->newest = event.address;
	} else if (event.kind <= MEMALLOC_EVENT_RESIZE) {
		free_block(space, event.address,
			   event.kind == MEMALLOC_EVENT_RESIZE);
	} else {
		apply_rare(space, event, stack);
	}
}

static void release_batch(uint32_t batch, void *accounts)
{
	accounts_release(accounts, batch, false);
}

static void retire_batch(uint32_t batch, void *accounts)
{
	accounts_retire(accounts, batch);
}

static void lose_batch(uint32_t batch, void *data)
{
	struct accounts *accounts = data;

	accounts_lose(accounts, MEMALLOC_HEAP_LOST_OBJECTS,
		      accounts->batches[batch].size);
	accounts_release(accounts, batch, false);
}

void space_shrink(struct space *space)
{
	struct room *room = &space->accounts->room;

	blocks_drop(&space->blocks, room, room->limit_bytes, lose_batch,
		    space->accounts);
}

void space_put(struct space *space, bool keeps)
{
	struct accounts *accounts = space->accounts;

	if (--space->users)
		return;
	blocks_drop(&space->blocks, &accounts->room, 0,
		    keeps ? retire_batch : release_batch, accounts);
	while (space->mappings) {
		struct mapping *mapping = *(struct mapping **)space->mappings;

		if (!keeps)
			accounts_release(accounts, mapping->batch, false);
		tdelete(mapping, &space->mappings, compare_mappings);
		room_free(&accounts->room, mapping, MAPPING_BYTES);
	}
	map_clear(&space->threads);
	free(space);
}
