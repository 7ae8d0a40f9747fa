// SPDX-License-Identifier: GPL-2.0
/* Carries "a table is running low" from any context to a worker. */
#include <linux/kernel.h>
#include <memalloc/abi.h>

#include "base/budget.h"
#include "tables/growth.h"
#include "tables/guard.h"

#define RETRY_JIFFIES (HZ / 4)
#define TIDY_JIFFIES HZ

DEFINE_PER_CPU(bool, memalloc_guard_busy);

/* Context: hard interrupt, or the irq_work thread on PREEMPT_RT. */
static void wake_worker(struct irq_work *wakeup)
{
	struct memalloc_growth *growth =
		container_of(wakeup, struct memalloc_growth, wakeup);

	queue_delayed_work(growth->queue, &growth->refill_work, 0);
}

static void run_refill(struct work_struct *work)
{
	struct memalloc_growth *growth = container_of(
		to_delayed_work(work), struct memalloc_growth, refill_work);

	/* At the cap the request stays set, or every event would raise one. */
	if (growth->refill(growth))
		WRITE_ONCE(growth->requested, false);
	else
		queue_delayed_work(growth->queue, &growth->refill_work,
				   RETRY_JIFFIES);
	mod_delayed_work(growth->queue, &growth->tidy_work, 0);
}

static void run_tidy(struct work_struct *work)
{
	struct memalloc_growth *growth = container_of(
		to_delayed_work(work), struct memalloc_growth, tidy_work);

	growth->tidy(growth);
	queue_delayed_work(growth->queue, &growth->tidy_work, TIDY_JIFFIES);
}

/**
 * memalloc_growth_start() - get ready for requests
 * @growth: zeroed, but for its two callbacks
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_growth_start(struct memalloc_growth *growth)
{
	init_irq_work(&growth->wakeup, wake_worker);
	INIT_DELAYED_WORK(&growth->refill_work, run_refill);
	INIT_DELAYED_WORK(&growth->tidy_work, run_tidy);
	/* High priority: it must outrun the task whose burst woke it. */
	growth->queue =
		alloc_workqueue(MEMALLOC_NAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	return growth->queue ? 0 : -ENOMEM;
}

/**
 * memalloc_growth_stop() - wait for the worker and end it, if it was started
 * @growth: one that no hook can reach any more
 *
 * Context: Process. Sleeps.
 */
void memalloc_growth_stop(struct memalloc_growth *growth)
{
	if (!growth->queue)
		return;
	irq_work_sync(&growth->wakeup);
	cancel_delayed_work_sync(&growth->refill_work);
	cancel_delayed_work_sync(&growth->tidy_work);
	destroy_workqueue(growth->queue);
	growth->queue = NULL;
}

/**
 * memalloc_growth_request() - ask for the reserves to be topped up soon
 * @growth: the worker, or NULL for a table that its owner refills
 *
 * Context: Any, NMI included.
 */
void memalloc_growth_request(struct memalloc_growth *growth)
{
	if (!growth || READ_ONCE(growth->requested))
		return;
	WRITE_ONCE(growth->requested, true);
	irq_work_queue(&growth->wakeup);
}

/**
 * memalloc_growth_reserve() - how much a table should keep spare
 * @wanted: the bytes to keep if the cap is large
 * @share: the table gets at most the cap divided by this
 *
 * Context: Any.
 * Return: Bytes.
 */
size_t memalloc_growth_reserve(size_t wanted, unsigned int share)
{
	return min(wanted, memalloc_budget_cap(&memalloc_budget) / share);
}
