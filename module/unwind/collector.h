/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_UNWIND_COLLECTOR_H
#define MEMALLOC_UNWIND_COLLECTOR_H

#include "hooks/function.h"
#include "tables/stacks.h"

/* The most frames that lie between an unwinder and the hooked function. */
#define MEMALLOC_TRACING_DEPTH 20

/**
 * struct memalloc_origin - where a stack is to begin
 * @hint: any value that is mostly the same for the same stack
 * @function: under a function hook, that function; zero under a tracepoint
 * @caller: under a function hook, its return address
 */
struct memalloc_origin {
	unsigned long hint;
	unsigned long function;
	unsigned long caller;
};

/* The origin of an event in a hooked call, or with NULL under a tracepoint. */
static inline struct memalloc_origin
memalloc_origin_of(const struct memalloc_call *call)
{
	if (!call)
		return (struct memalloc_origin){};
	return (struct memalloc_origin){ call->caller, call->function,
					 call->caller };
}

/**
 * struct memalloc_collector - makes a trace of the frames that an unwinder finds
 * @trace: the frames so far
 * @frames: where they go
 * @limit: how many there is room for
 * @origin: where the trace begins
 * @own: it passes through memalloc, so is of no interest
 * @complete: it wants no more frames
 */
struct memalloc_collector {
	struct memalloc_trace trace;
	unsigned long *frames;
	unsigned int limit;
	const struct memalloc_origin *origin;
	bool own;
	bool complete;
};

void memalloc_collector_hide(const void *function);
void memalloc_collector_find_entries(void);

void memalloc_collector_start(struct memalloc_collector *collector,
			      const struct memalloc_origin *origin,
			      unsigned long *frames, unsigned int limit);
bool memalloc_collector_offer(struct memalloc_collector *collector,
			      unsigned long address);
void memalloc_collector_finish(struct memalloc_collector *collector);

#endif /* MEMALLOC_UNWIND_COLLECTOR_H */
