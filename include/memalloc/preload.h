/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Between the preloaded library and the module.
 *
 * The library writes each call into a ring in its own memory. The module pins that,
 * so it can read to the last event however the process ends. What the library does
 * not know it asks by calling a function that has a breakpoint. It thus needs no
 * descriptor and no system call, and with no reader it simply gets no answer.
 */
#ifndef MEMALLOC_PRELOAD_H
#define MEMALLOC_PRELOAD_H

#include <memalloc/unwind.h>

#define MEMALLOC_ASK_FUNCTION "memalloc_heap_ask"
#define MEMALLOC_RING_EVENTS 2048

#define MEMALLOC_EVENT_STACK_BITS 24
/* In place of a stack's id: another allocator made the call, and counts the block. */
#define MEMALLOC_EVENT_NESTED ((1U << MEMALLOC_EVENT_STACK_BITS) - 1)
#define MEMALLOC_EVENT_FREE 1

/*
 * Both words are written at once.
 *
 * An empty slot:  0, and the lap in which it may be filled.
 * An allocation:  its address, and its size above its stack's id.
 * A free:         its address plus MEMALLOC_EVENT_FREE, and the ring's head when
 *                 the call began. A later block at that address is another.
 */
struct memalloc_event_slot {
	__u64 address;
	__u64 detail;
};

/**
 * struct memalloc_ring - it begins at a page, and is all zeroes in a forked child
 * @slots: the events
 * @head: how many have been written, but for the one being written now
 * @tail: how many the module has read
 * @generation: changes whenever an address may have come to hold other code
 * @is_open: the module reads this ring
 */
struct memalloc_ring {
	struct memalloc_event_slot slots[MEMALLOC_RING_EVENTS];
	__u64 head;
	__u64 tail;
	__u64 generation;
	__u64 is_open;
};

enum memalloc_topic {
	/* May the library make system calls? Not under a seccomp filter. */
	MEMALLOC_ASK_LEAVE,
	/* Read the ring at @address from now on, in place of the breakpoints. */
	MEMALLOC_ASK_OPEN,
	/* The ring is full. */
	MEMALLOC_ASK_ROOM,
	/* The rule for the code at @address. */
	MEMALLOC_ASK_RULE,
	/* The id of the stack in which @caller calls the function at @address. */
	MEMALLOC_ASK_STACK,
};

enum memalloc_answer {
	MEMALLOC_UNANSWERED,
	MEMALLOC_NO,
	MEMALLOC_YES,
};

/**
 * struct memalloc_question - the argument of MEMALLOC_ASK_FUNCTION
 * @topic: an enum memalloc_topic
 * @answer: out: an enum memalloc_answer
 * @address: as the topic says
 * @caller: the same
 * @rule: out, for a rule
 * @stack: out, for a stack: its id
 * @stack_start: and where the mapping begins that it lies in
 * @stack_end: and ends
 * @sample_bytes: out, for an opening
 * @seed: the same: a random number
 */
struct memalloc_question {
	__u32 topic;
	__u32 answer;
	__u64 address;
	struct heap_frame caller;
	struct memalloc_heap_rule rule;
	__u64 stack;
	__u64 stack_start;
	__u64 stack_end;
	__u32 sample_bytes;
	__u32 seed;
};

#endif /* MEMALLOC_PRELOAD_H */
