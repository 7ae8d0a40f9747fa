/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_CONTROL_PRESSURE_H
#define MEMALLOC_CONTROL_PRESSURE_H

#include <linux/notifier.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "base/budget.h"

/**
 * struct memalloc_pressure - makes a budget's tables give memory back in time
 * @budget: the budget
 * @shrink: brings the tables down to the budget's limit, as far as they can go;
 *	it runs in a worker, and may sleep
 * @queue: has a thread in reserve, since starting one takes memory
 * @work: looks at the host every second, and at once for the OOM killer
 * @oom_notifier: hears from the OOM killer before it picks a victim
 * @oom_wait: where the killer waits for @work
 * @oom_asked: how often the killer has asked
 * @oom_answered: how many of those requests @work has dealt with
 * @link: among all that are being watched
 */
struct memalloc_pressure {
	struct memalloc_budget *budget;
	void (*shrink)(struct memalloc_pressure *pressure);
	struct workqueue_struct *queue;
	struct delayed_work work;
	struct notifier_block oom_notifier;
	wait_queue_head_t oom_wait;
	unsigned int oom_asked;
	unsigned int oom_answered;
	struct list_head link;
};

int memalloc_pressure_watch(struct memalloc_pressure *pressure,
			    struct memalloc_budget *budget,
			    void (*shrink)(struct memalloc_pressure *pressure));
void memalloc_pressure_unwatch(struct memalloc_pressure *pressure);
size_t memalloc_pressure_used(void);

#endif /* MEMALLOC_CONTROL_PRESSURE_H */
