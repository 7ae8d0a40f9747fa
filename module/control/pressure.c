// SPDX-License-Identifier: GPL-2.0
/*
 * Has tables give memory back when the host runs low, and before the OOM killer
 * picks a victim.
 *
 * A shrinker would not do. The kernel calls those in all reclaim, also while
 * page cache is plentiful, and a record that is evicted is gone for good.
 */
#include <linux/mm.h>
#include <linux/oom.h>
#include <linux/rculist.h>
#include <linux/sizes.h>

#include "control/pressure.h"

#define POLL_JIFFIES HZ

/*
 * Tables stop growing once they are as large as what is available. They shrink
 * only at this many times that, so that a passing dip costs no records.
 */
#define SHRINK_RATIO 3

/*
 * The OOM killer waits LEAST_WAIT_S for the tables to shrink, and a second more for
 * each BYTES_PER_SECOND that they take.
 */
#define LEAST_WAIT_S 3
#define BYTES_PER_SECOND SZ_16M
#define LONGEST_WAIT_S 30

static DEFINE_MUTEX(watched_lock); /* Guards changes to the list below. */
static LIST_HEAD(watched);

static void shrink_for_killer(struct memalloc_pressure *pressure)
{
	struct memalloc_budget *budget = pressure->budget;

	/* MemAvailable is no guide now: it counts caches that could not be freed. */
	WRITE_ONCE(budget->is_held, true);
	WRITE_ONCE(budget->host_bytes, 0);
	pressure->shrink(pressure);
	/*
	 * Keep the tables from growing until memory is next checked, so that the task
	 * that ran out gets what was freed.
	 */
	WRITE_ONCE(budget->host_bytes, memalloc_budget_used(budget));
}

static void shrink_if_low(struct memalloc_pressure *pressure)
{
	size_t available = (size_t)si_mem_available() << PAGE_SHIFT;
	struct memalloc_budget *budget = pressure->budget;

	WRITE_ONCE(budget->is_held, false);
	memalloc_budget_follow_host(budget);
	if (memalloc_budget_used(budget) > SHRINK_RATIO * available)
		pressure->shrink(pressure);
}

/* Context: the worker. */
static void look_at_host(struct work_struct *work)
{
	struct memalloc_pressure *pressure = container_of(
		to_delayed_work(work), struct memalloc_pressure, work);
	unsigned int asked = READ_ONCE(pressure->oom_asked);

	if (asked == pressure->oom_answered) {
		shrink_if_low(pressure);
	} else {
		shrink_for_killer(pressure);
		WRITE_ONCE(pressure->oom_answered, asked);
		wake_up(&pressure->oom_wait);
	}
	queue_delayed_work(pressure->queue, &pressure->work, POLL_JIFFIES);
}

/*
 * The worker may need a lock whose holder is waiting for the killer, so the wait
 * has an end. That is not counted in jiffies, which a stuck CPU can stop. If @freed
 * has grown, the killer spares everyone this time.
 *
 * Context: a task that has run out of memory; the OOM lock admits one.
 */
static int hold_off_killer(struct notifier_block *block, unsigned long unused,
			   void *freed)
{
	struct memalloc_pressure *pressure =
		container_of(block, struct memalloc_pressure, oom_notifier);
	size_t before = memalloc_budget_used(pressure->budget), after;
	size_t seconds = LEAST_WAIT_S + before / BYTES_PER_SECOND;
	unsigned int asked = pressure->oom_asked + 1;

	WRITE_ONCE(pressure->oom_asked, asked);
	mod_delayed_work(pressure->queue, &pressure->work, 0);
	wait_event_hrtimeout(
		pressure->oom_wait, READ_ONCE(pressure->oom_answered) == asked,
		ktime_set(min_t(size_t, seconds, LONGEST_WAIT_S), 0));
	after = memalloc_budget_used(pressure->budget);
	if (after + PAGE_SIZE > before)
		return NOTIFY_DONE;
	*(unsigned long *)freed += (before - after) >> PAGE_SHIFT;
	return NOTIFY_OK;
}

/**
 * memalloc_pressure_watch() - begin to follow the host's memory for a budget
 * @pressure: one that is not watching
 * @budget: the budget
 * @shrink: see struct memalloc_pressure
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_pressure_watch(struct memalloc_pressure *pressure,
			    struct memalloc_budget *budget,
			    void (*shrink)(struct memalloc_pressure *pressure))
{
	*pressure = (struct memalloc_pressure){
		.budget = budget,
		.shrink = shrink,
		.oom_notifier.notifier_call = hold_off_killer,
	};
	pressure->queue =
		alloc_workqueue(KBUILD_MODNAME "_shrink",
				WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 1);
	if (!pressure->queue)
		return -ENOMEM;
	INIT_DELAYED_WORK(&pressure->work, look_at_host);
	init_waitqueue_head(&pressure->oom_wait);
	mutex_lock(&watched_lock);
	list_add_rcu(&pressure->link, &watched);
	mutex_unlock(&watched_lock);
	register_oom_notifier(&pressure->oom_notifier);
	queue_delayed_work(pressure->queue, &pressure->work, POLL_JIFFIES);
	return 0;
}

/**
 * memalloc_pressure_unwatch() - end that, if it was begun
 * @pressure: a watching one, or a zeroed one
 *
 * Context: Process. Sleeps.
 */
void memalloc_pressure_unwatch(struct memalloc_pressure *pressure)
{
	if (!pressure->queue)
		return;
	mutex_lock(&watched_lock);
	list_del_rcu(&pressure->link);
	mutex_unlock(&watched_lock);
	/* This also waits for any notifier that is walking the list. */
	unregister_oom_notifier(&pressure->oom_notifier);
	cancel_delayed_work_sync(&pressure->work);
	destroy_workqueue(pressure->queue);
	pressure->queue = NULL;
	WRITE_ONCE(pressure->budget->is_held, false);
}

/* Context: An OOM notifier, under RCU. Returns the bytes of all watched budgets. */
size_t memalloc_pressure_used(void)
{
	const struct memalloc_pressure *pressure;
	size_t bytes = 0;

	list_for_each_entry_rcu(pressure, &watched, link)
		bytes += memalloc_budget_used(pressure->budget);
	return bytes;
}
