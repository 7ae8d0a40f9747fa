/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The preloaded library's way to the reader. Nothing in this library takes a lock of
 * its own, so any thread or signal handler may be in it at a fork or a longjmp.
 */
#ifndef PRELOAD_CHANNEL_H
#define PRELOAD_CHANNEL_H

#include "preload/libc.h"
#include "preload/shared.h"

#define EVENT(name, ...)                                              \
	((struct memalloc_heap_event){ .kind = MEMALLOC_EVENT_##name, \
				       __VA_ARGS__ })

/* All zeroes in a forked child. */
struct identity {
	uint32_t number;
	/* How many ids its stacks have been given. */
	uint32_t stacks;
	/* It could not be announced. */
	bool is_lost;
	/* No two processes have the same. */
	uint64_t salt;
};

extern struct identity *channel_self;
extern struct shared *channel_shared;
extern uint32_t channel_sample_bytes;

/* Takes the value of PRELOAD_VARIABLE. Unless it is called, the channel stays shut. */
bool channel_map(const char *value);

/* The value for a program that is to have this @number, if it could open the file. */
#define CHANNEL_VALUE_MAX 96
bool channel_describe(char value[CHANNEL_VALUE_MAX], uint32_t number);

/* Whether a reader is there. */
bool channel_is_wanted(void);
bool channel_join(void);

/* The same, but a new process is announced first. Send nothing before this. */
static inline bool channel_is_open(void)
{
	return LOAD(channel_self->number) || channel_join();
}

static inline bool channel_wants(uint64_t size)
{
	return size >= channel_shared->min_size &&
	       size <= channel_shared->max_size;
}

/* The calling process's id, or its thread's, even under a seccomp filter. */
uint32_t channel_id(bool of_thread);

/* Of the calling process, for an event's flags: 0 or MEMALLOC_EVENT_FOREIGN. */
uint32_t channel_namespace(void);

/* 0, and a counted loss, if none is free. */
uint32_t channel_claim(void);

/*
 * With no process, the event is this one's. Returns its place in the ring, from 1;
 * or 0 if it was dropped and counted.
 */
uint64_t channel_send(struct memalloc_heap_event event);

/* Until the reader has dealt with that place, and has answered for @number. */
enum shared_number channel_await(uint64_t place, uint32_t number);

#endif /* PRELOAD_CHANNEL_H */
