/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The reader's end of the memory that it shares with the preloaded library.
 */
#ifndef HEAP_RING_H
#define HEAP_RING_H

#include "model/source.h"
#include "preload/shared.h"

struct ring {
	int fd;
	ino_t inode;
	struct shared *shared;
	/* The copy in the shared memory is not trusted. */
	uint64_t tail;
};

/* The calling thread must outlast the ring: the library gives up when that ends. */
int ring_open(struct ring *ring, const struct tracking *tracking);
void ring_close(struct ring *ring);

/* The value of PRELOAD_VARIABLE for a process that is to have a number. To be freed. */
char *ring_describe(const struct ring *ring, uint32_t number);

/* The next event, if there is one. Its writer waits on until ring_publish(). */
static inline bool ring_take(struct ring *ring,
			     struct memalloc_heap_event *event)
{
	union shared_slot *slot =
		&ring->shared->slots[ring->tail % SHARED_SLOTS];
	union shared_slot copy;

	copy.words[0] = __atomic_load_n(&slot->words[0], __ATOMIC_ACQUIRE);
	if (!copy.words[0])
		return false;
	copy.words[1] = __atomic_load_n(&slot->words[1], __ATOMIC_RELAXED);
	__atomic_store_n(&slot->words[1], ring->tail++ / SHARED_SLOTS + 1,
			 __ATOMIC_RELAXED);
	/* The lap comes first, or a writer that is a lap behind could fill the slot. */
	__atomic_store_n(&slot->words[0], 0, __ATOMIC_RELEASE);
	*event = copy.event;
	return true;
}

/* Say that all that was taken has been dealt with, and wake those who wait. */
void ring_publish(struct ring *ring);

void ring_answer(struct ring *ring, uint32_t number, enum shared_number answer);

/* Sleep until a writer asks for the reader, or for so long. */
void ring_wait(struct ring *ring, unsigned int ms);
void ring_wake(struct ring *ring);

/* Before the reader does something slow, and after it. */
void ring_ask_patience(struct ring *ring, bool is_slow);

/* The processes that have the memory mapped. The caller frees the array. */
struct pids ring_users(const struct ring *ring);

#endif /* HEAP_RING_H */
