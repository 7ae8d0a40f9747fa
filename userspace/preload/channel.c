// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the ring, and asks the questions.
 */
#include "preload/channel.h"

#include <sys/mman.h>

#define LARGEST_PAGE 65536

/*
 * Nothing else may share its pages, which a fork wipes. Aligning the type, and not
 * just the variable, also pads it to the end of its last page.
 */
static union {
	struct memalloc_ring ring;
	__uint128_t slots[MEMALLOC_RING_EVENTS];
} __attribute__((aligned(LARGEST_PAGE))) shared;

_Static_assert(sizeof(shared) % LARGEST_PAGE == 0, "it fills whole pages");

static bool is_wanted;

uint32_t channel_sample_bytes, channel_seed;

/* The module's breakpoint stands here. */
__attribute__((noinline)) void
memalloc_heap_ask(struct memalloc_question *question)
{
	asm volatile("nop" : : "r"(question) : "memory");
}

bool channel_ask(struct memalloc_question *question)
{
	memalloc_heap_ask(question);
	if (question->answer == MEMALLOC_UNANSWERED)
		is_wanted = false;
	return question->answer == MEMALLOC_YES;
}

bool channel_has_leave(void)
{
	return channel_ask(&(struct memalloc_question){ MEMALLOC_ASK_LEAVE });
}

static __attribute__((noinline)) bool open_ring(void)
{
	struct memalloc_question question = { MEMALLOC_ASK_OPEN,
					      .address = (uintptr_t)&shared };

	if (!channel_ask(&question)) {
		is_wanted = false;
		return false;
	}
	channel_sample_bytes = question.sample_bytes;
	channel_seed = question.seed;
	return true;
}

void channel_open(void)
{
	is_wanted = channel_has_leave() &&
		    !madvise(&shared, sizeof(shared), MADV_WIPEONFORK) &&
		    open_ring();
}

bool channel_is_open(void)
{
	return is_wanted &&
	       (__atomic_load_n(&shared.ring.is_open, __ATOMIC_ACQUIRE) ||
		open_ring());
}

uint64_t channel_head(void)
{
	return __atomic_load_n(&shared.ring.head, __ATOMIC_ACQUIRE);
}

uint64_t channel_generation(void)
{
	return __atomic_load_n(&shared.ring.generation, __ATOMIC_RELAXED);
}

static uint64_t read_tail(void)
{
	return __atomic_load_n(&shared.ring.tail, __ATOMIC_ACQUIRE);
}

static __attribute__((noinline)) bool make_room(uint64_t tail)
{
	if (!channel_ask(&(struct memalloc_question){ MEMALLOC_ASK_ROOM }) ||
	    read_tail() == tail)
		is_wanted = false;
	return is_wanted;
}

/*
 * One exchange claims a slot and fills it, so a writer that stops holds nobody up.
 * Whoever finds the slot at the head taken moves the head on.
 */
void channel_send(uint64_t address, uint64_t detail)
{
	unsigned __int128 event = (unsigned __int128)detail << 64 | address;
	bool is_sent = false;

	while (!is_sent) {
		uint64_t head = channel_head(), tail = read_tail();

		if (head >= tail + MEMALLOC_RING_EVENTS) {
			if (!make_room(tail))
				return;
			continue;
		}
		is_sent = __sync_bool_compare_and_swap(
			&shared.slots[head % MEMALLOC_RING_EVENTS],
			(unsigned __int128)(head / MEMALLOC_RING_EVENTS) << 64,
			event);
		__sync_bool_compare_and_swap(&shared.ring.head, head, head + 1);
	}
}
