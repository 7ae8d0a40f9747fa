/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HOOKS_TRACEPOINT_H
#define MEMALLOC_HOOKS_TRACEPOINT_H

#include <linux/tracepoint.h>

#include "compat/events.h"

/**
 * struct memalloc_tracepoint - a probe on a tracepoint, exported or not
 * @name: the event
 * @probe: its handler; preemptible on some kernels, but it may never sleep
 * @data: the handler's first argument
 * @attached: the tracepoint, while the probe is on it
 */
struct memalloc_tracepoint {
	const char *name;
	void *probe;
	void *data;
	struct tracepoint *attached;
};

/*
 * Registration takes an untyped pointer. The sizeof() calls nothing, but makes
 * a wrong prototype a build error. The event's header must be included.
 */
#define MEMALLOC_TRACEPOINT(event, handler)                                 \
	{                                                                   \
		.name = #event,                                             \
		.probe = __builtin_choose_expr(                             \
			sizeof((check_trace_callback_type_##event(handler), \
				1)),                                        \
			handler, NULL),                                     \
	}

int memalloc_tracepoint_attach(struct memalloc_tracepoint *hook, void *data);
void memalloc_tracepoint_detach(struct memalloc_tracepoint *hook);
void memalloc_tracepoint_quiesce(void);

/* Returns the __traceiter_ function that calls an event's probes, or NULL. */
static inline const void *
memalloc_tracepoint_caller(const struct memalloc_tracepoint *hook)
{
	return compat_tracepoint_iterator(hook->attached);
}

#endif /* MEMALLOC_HOOKS_TRACEPOINT_H */
