/* SPDX-License-Identifier: GPL-2.0 */
/* A source turns one allocator's hooks into calls to the tracker. */
#ifndef MEMALLOC_SOURCES_SOURCE_H
#define MEMALLOC_SOURCES_SOURCE_H

#include "hooks/function.h"
#include "hooks/switches.h"
#include "hooks/tracepoint.h"
#include "tracker/tracker.h"

/**
 * struct memalloc_source - one allocator's hooks
 * @prepare: runs before any is attached, or is NULL
 * @tracepoints: its tracepoints
 * @tracepoint_count: how many
 * @hooks: on its functions, the busiest first and ended by NULL; or NULL
 * @self_test: makes known allocations and reads them back; returns 0, -ENOMEM,
 *	or -EPROTO if the tracker got one wrong
 */
struct memalloc_source {
	int (*prepare)(void);
	struct memalloc_tracepoint *tracepoints;
	size_t tracepoint_count;
	struct memalloc_hook *const *hooks;
	int (*self_test)(void);
};

extern const struct memalloc_source memalloc_slab_source;
extern const struct memalloc_source memalloc_page_source;
extern const struct memalloc_source memalloc_vmalloc_source;
extern const struct memalloc_source memalloc_percpu_source;

/* At the entry of an allocating call: whether to wait for its return. */
static inline bool memalloc_call_begin(enum memalloc_allocator allocator,
				       const struct memalloc_call *call,
				       struct memalloc_saved_stack *saved)
{
	return memalloc_tracker_wants(allocator) &&
	       memalloc_tracker_save_stack(call, saved);
}

/* At the entry of a call that frees the object at @address. */
static inline void memalloc_call_frees(const struct memalloc_call *call,
				       unsigned long address)
{
	memalloc_tracker_freed(memalloc_address_key((void *)address), call);
}

#endif /* MEMALLOC_SOURCES_SOURCE_H */
