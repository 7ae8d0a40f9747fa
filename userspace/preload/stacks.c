// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stack is remembered by its hash. A new one is sent as its difference from the last
 * that its thread has sent, which is mostly a few inner frames.
 */
#include "preload/stacks.h"

#include <string.h>

#include "preload/channel.h"
#include "preload/objects.h"

#define SET_BITS 16

/* Sets of two, the newer first. */
static uint64_t known[1 << SET_BITS][2];

/* An @id of 0 is none. It is only good while @salt is that of the moment. */
static __thread struct {
	uint32_t id;
	uint64_t salt;
	struct trace trace;
} last;

/* When they run out, the ids are used again, so the remembered ones must go. */
static uint32_t new_id(void)
{
	uint32_t id;

	while (!(id = __atomic_add_fetch(&channel_self->stacks, 1,
					 __ATOMIC_RELAXED) %
		      MEMALLOC_HEAP_STACKS))
		__atomic_add_fetch(&channel_self->salt, 1, __ATOMIC_RELAXED);
	return id;
}

/* A signal handler that interrupts this finds no last stack, and leaves one. */
static __attribute__((noinline)) uint32_t send_stack(const struct trace *trace)
{
	uint64_t salt = LOAD(channel_self->salt) + LOAD(objects_unloads);
	const struct object *allocator = objects_find(trace->frames[0]);
	uint32_t base = __atomic_exchange_n(&last.id, 0, __ATOMIC_SEQ_CST);
	uint32_t fresh = trace->depth, stale = last.trace.depth, id = new_id();
	bool is_sent;

	if (allocator)
		objects_announce(allocator);
	while (fresh && stale &&
	       trace->frames[fresh - 1] == last.trace.frames[stale - 1]) {
		fresh--;
		stale--;
	}
	if (!base || last.salt != salt || LOAD(last.id)) {
		base = 0;
		fresh = trace->depth;
	}
	is_sent = channel_send(
		EVENT(STACK, .address = base, .size = stale, .stack = id));
	while (is_sent && fresh)
		is_sent = channel_send(EVENT(
			FRAME, .address = trace->frames[--fresh], .stack = id));
	if (!is_sent)
		return 0;
	memcpy(&last.trace, trace,
	       offsetof(struct trace, frames) +
		       trace->depth * sizeof(uint64_t));
	last.salt = salt;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	STORE(last.id, LOAD(last.id) ? 0 : id);
	return id;
}

uint32_t stacks_identify(const void *function, const struct heap_frame *caller)
{
	uint64_t hash, tag, *set;
	struct trace trace;
	uint32_t id;

	trace.frames[0] = (uintptr_t)function;
	hash = unwind(&trace, *caller);
	if (!hash)
		return STACKS_NESTED;
	set = known[hash >> (64 - SET_BITS)];
	tag = heap_stack_tag(hash);
	id = heap_stack_id(LOAD(set[0]), tag) ?:
						heap_stack_id(LOAD(set[1]), tag);
	if (id)
		return id;
	id = send_stack(&trace);
	if (id) {
		STORE(set[1], LOAD(set[0]));
		/* Whoever finds the id must send events after those that define it. */
		__atomic_store_n(&set[0], tag | id, __ATOMIC_RELEASE);
	}
	return id;
}
