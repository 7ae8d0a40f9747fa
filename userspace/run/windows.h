/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The service's verdicts. A leak must last for half of a window to be proved, so a
 * short window finds a steady leak soon, and a long one finds a slow or bursty one.
 */
#ifndef RUN_WINDOWS_H
#define RUN_WINDOWS_H

#include "output/export.h"
#include "run/observer.h"

#define WINDOWS_MAX 2

struct window {
	struct observer observer;
	/* Private. */
	uint64_t step_end_ms;
	struct leak *leaks;
	size_t leak_count;
};

/* All zeroes until it begins. The longest window is the first. */
struct windows {
	struct window items[WINDOWS_MAX];
	size_t count;
};

/* Forget all that was watched, and begin anew. */
void windows_begin(struct windows *windows, uint64_t longest_ms,
		   uint64_t interval_ms);
void windows_free(struct windows *windows);

/*
 * Each window needs its own reading: the shortest at every interval, and the longer once
 * a step.
 */
bool windows_is_due(const struct windows *windows, const struct window *window);

/* Add the reading that observer_prepare() has asked for, and judge it. */
int window_add(struct window *window, const struct run *run);

/*
 * Call it after the last window's reading. Only leaks and the stacks that have grown
 * most keep a trend, because a recording stores all trends whenever one changes.
 */
struct service_verdicts windows_conclude(const struct windows *windows,
					 struct profile *profile);

#endif /* RUN_WINDOWS_H */
