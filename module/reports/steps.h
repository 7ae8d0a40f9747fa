/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Iterates a report that is a fixed number of steps. Its seq_file's private data
 * begins with a struct memalloc_steps, and ->show() gets the step's number.
 */
#ifndef MEMALLOC_REPORTS_STEPS_H
#define MEMALLOC_REPORTS_STEPS_H

#include <linux/seq_file.h>

struct memalloc_steps {
	loff_t count;
};

static inline void *memalloc_steps_start(struct seq_file *out, loff_t *step)
{
	const struct memalloc_steps *steps = out->private;

	return *step < steps->count ? step : NULL;
}

static inline void *memalloc_steps_next(struct seq_file *out, void *last,
					loff_t *step)
{
	++*step;
	return memalloc_steps_start(out, step);
}

static inline void memalloc_steps_stop(struct seq_file *out, void *last)
{
}

static inline loff_t memalloc_steps_number(const void *step)
{
	return *(const loff_t *)step;
}

#define MEMALLOC_STEPS(show_step)                                           \
	{                                                                   \
		.start = memalloc_steps_start, .next = memalloc_steps_next, \
		.stop = memalloc_steps_stop, .show = (show_step),           \
	}

#endif /* MEMALLOC_REPORTS_STEPS_H */
