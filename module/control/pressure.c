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
#include <linux/sizes.h>

#include "base/budget.h"
#include "control/oom.h"
#include "control/pressure.h"
#include "tracker/upkeep.h"

#define POLL_JIFFIES HZ

/*
 * Tables stop growing once they are as large as MemAvailable. They shrink only
 * when they are this many times as large, so that a brief dip costs no records.
 */
#define SHRINK_RATIO 3

/*
 * The OOM killer waits LEAST_WAIT_S for the tables to shrink, and a second more for
 * each BYTES_PER_SECOND that they take.
 */
#define LEAST_WAIT_S 3
#define BYTES_PER_SECOND SZ_16M
#define LONGEST_WAIT_S 30

static struct memalloc_ledger *watched;

/* It has a rescuer thread, since starting a worker takes memory. */
static struct workqueue_struct *queue;
static struct delayed_work check_work;

/* The OOM killer counts its requests, and waits until the worker has caught up. */
static unsigned int oom_asked, oom_answered;
static DECLARE_WAIT_QUEUE_HEAD(oom_wait);

static void shrink_for_oom(struct memalloc_budget *budget)
{
	/* MemAvailable is no guide now: it counts caches that could not be freed. */
	WRITE_ONCE(budget->is_held, true);
	WRITE_ONCE(budget->host_bytes, 0);
	memalloc_upkeep_shrink(watched);
	/*
	 * Keep the tables from growing until memory is next checked, so that the task
	 * that ran out gets what was freed.
	 */
	WRITE_ONCE(budget->host_bytes, memalloc_budget_used(budget));
}

static void shrink_if_low(struct memalloc_budget *budget)
{
	size_t available = (size_t)si_mem_available() << PAGE_SHIFT;

	WRITE_ONCE(budget->is_held, false);
	memalloc_budget_follow_host(budget);
	if (memalloc_budget_used(budget) > SHRINK_RATIO * available)
		memalloc_upkeep_shrink(watched);
}

/* Context: the worker; every second, and at once when the OOM killer asks. */
static void check_host(struct work_struct *work)
{
	unsigned int asked = READ_ONCE(oom_asked);

	if (asked == oom_answered) {
		shrink_if_low(&memalloc_budget);
	} else {
		shrink_for_oom(&memalloc_budget);
		WRITE_ONCE(oom_answered, asked);
		wake_up(&oom_wait);
	}
	queue_delayed_work(queue, &check_work, POLL_JIFFIES);
}

/*
 * Logs the largest stacks, and then has the tables shrink. If that adds to @freed,
 * the OOM killer picks no victim this time.
 *
 * The worker may need a lock that a task waiting for memory holds, so the wait has a
 * timeout. It uses an hrtimer, because a stuck CPU can stop jiffies.
 *
 * Context: a task that has run out of memory, and holds the OOM lock.
 */
static int on_oom(struct notifier_block *block, unsigned long unused,
		  void *freed)
{
	size_t before = memalloc_budget_used(&memalloc_budget), after;
	size_t seconds = LEAST_WAIT_S + before / BYTES_PER_SECOND;
	unsigned int asked = oom_asked + 1;

	memalloc_oom_report(watched);
	WRITE_ONCE(oom_asked, asked);
	mod_delayed_work(queue, &check_work, 0);
	wait_event_hrtimeout(oom_wait, READ_ONCE(oom_answered) == asked,
			     ktime_set(min_t(size_t, seconds, LONGEST_WAIT_S),
				       0));

	after = memalloc_budget_used(&memalloc_budget);
	if (after + PAGE_SIZE > before)
		return NOTIFY_DONE;
	*(unsigned long *)freed += (before - after) >> PAGE_SHIFT;
	return NOTIFY_OK;
}

static struct notifier_block oom_notifier = { .notifier_call = on_oom };

/**
 * memalloc_pressure_watch() - shrink a ledger whenever the host runs low
 * @ledger: one that lives until memalloc_pressure_unwatch()
 *
 * Context: Process, under control_lock. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_pressure_watch(struct memalloc_ledger *ledger)
{
	queue = alloc_workqueue(KBUILD_MODNAME "_shrink",
				WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 1);
	if (!queue)
		return -ENOMEM;
	watched = ledger;
	oom_answered = oom_asked;
	INIT_DELAYED_WORK(&check_work, check_host);
	register_oom_notifier(&oom_notifier);
	queue_delayed_work(queue, &check_work, POLL_JIFFIES);
	return 0;
}

/* Context: Process, under control_lock. Waits for the OOM notifier and the worker. */
void memalloc_pressure_unwatch(void)
{
	if (!queue)
		return;
	unregister_oom_notifier(&oom_notifier);
	cancel_delayed_work_sync(&check_work);
	destroy_workqueue(queue);
	queue = NULL;
	WRITE_ONCE(memalloc_budget.is_held, false);
}
