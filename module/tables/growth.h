/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_GROWTH_H
#define MEMALLOC_TABLES_GROWTH_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

/**
 * struct memalloc_growth - grows tables on behalf of hooks, which cannot
 * @requested: set from the request until the refill is over
 * @wakeup: queues the work from an irq_work, since doing so in a hook may deadlock
 * @queue: runs the two work items
 * @refill_work: calls @refill; delayed only to retry a failure
 * @tidy_work: calls @tidy after a refill, and from then on every second
 * @refill: tops up every reserve; returns false if memory was refused
 * @tidy: resizes the tables; it is slow, and must not hold up a refill
 */
struct memalloc_growth {
	bool requested;
	struct irq_work wakeup;
	struct workqueue_struct *queue;
	struct delayed_work refill_work;
	struct delayed_work tidy_work;
	bool (*refill)(struct memalloc_growth *growth);
	void (*tidy)(struct memalloc_growth *growth);
};

int memalloc_growth_start(struct memalloc_growth *growth);
void memalloc_growth_stop(struct memalloc_growth *growth);
void memalloc_growth_request(struct memalloc_growth *growth);
size_t memalloc_growth_reserve(size_t wanted, unsigned int share);

#endif /* MEMALLOC_TABLES_GROWTH_H */
