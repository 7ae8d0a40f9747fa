/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Differences in tracepoints. Where their arguments differ, a macro defines a probe
 * called @name, which calls a @handler that needs none of them.
 */
#ifndef MEMALLOC_COMPAT_EVENTS_H
#define MEMALLOC_COMPAT_EVENTS_H

#include <linux/gfp.h>
#include <linux/sched.h>

#include "compat/generated/features.h"

/* NULL where the code that fires an event calls the probes itself. */
#ifdef HAVE_TRACEPOINT_ITERATOR
#define compat_tracepoint_iterator(tracepoint) ((tracepoint)->iterator)
#else
#define compat_tracepoint_iterator(tracepoint) NULL
#endif

#ifdef HAVE_EXIT_GROUP_DEAD
#define COMPAT_EXIT_ARGUMENTS struct task_struct *task, bool group_dead
#else
#define COMPAT_EXIT_ARGUMENTS struct task_struct *task
#endif

#define COMPAT_PROCESS_EXIT_PROBE(name, handler)            \
	static void name(void *data, COMPAT_EXIT_ARGUMENTS) \
	{                                                   \
		handler(data);                              \
	}

#ifdef HAVE_RECLAIM_MEMCG
#define COMPAT_RECLAIM_BEGIN_ARGUMENTS \
	gfp_t gfp, int order, struct mem_cgroup *memcg
#define COMPAT_RECLAIM_END_ARGUMENTS \
	unsigned long pages, struct mem_cgroup *memcg
#elif defined(HAVE_RECLAIM_ZONE)
#define COMPAT_RECLAIM_BEGIN_ARGUMENTS \
	int order, int may_write, gfp_t gfp, int zone
#define COMPAT_RECLAIM_END_ARGUMENTS unsigned long pages
#else
#define COMPAT_RECLAIM_BEGIN_ARGUMENTS int order, gfp_t gfp
#define COMPAT_RECLAIM_END_ARGUMENTS unsigned long pages
#endif

#define COMPAT_RECLAIM_BEGIN_PROBE(name, handler)                    \
	static void name(void *data, COMPAT_RECLAIM_BEGIN_ARGUMENTS) \
	{                                                            \
		handler(data);                                       \
	}

/* The handler also gets the number of pages reclaimed. */
#define COMPAT_RECLAIM_END_PROBE(name, handler)                    \
	static void name(void *data, COMPAT_RECLAIM_END_ARGUMENTS) \
	{                                                          \
		handler(data, pages);                              \
	}

#endif /* MEMALLOC_COMPAT_EVENTS_H */
