/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_COST_H
#define MEMALLOC_HEAP_COST_H

#include <linux/spinlock.h>
#include <memalloc/heap.h>

/**
 * struct heap_cost - a session's measurements
 * @lock: guards the rest
 * @one_trap_ns: the median time from a call's entry handler to its return's
 * @totals: for the reader
 */
struct heap_cost {
	spinlock_t lock; /* a leaf */
	u64 one_trap_ns;
	struct memalloc_heap_cost totals;
};

/**
 * struct heap_meter - a thread's own part of them
 * @untimed: how many hits to let pass before timing the next two
 * @entered_heap: the first of the two began a call such as malloc()
 * @first_end_ns: when it ended; 0 if it is still to come
 * @user_ns: the thread's user time at the last such pair
 * @system_ns: its system time then
 */
struct heap_meter {
	unsigned int untimed;
	bool entered_heap;
	u64 first_end_ns;
	u64 user_ns;
	u64 system_ns;
};

static inline bool heap_meter_is_due(struct heap_meter *meter)
{
	if (unlikely(!meter->untimed))
		return true;
	meter->untimed--;
	return false;
}

void memalloc_heap_cost_add(struct heap_cost *cost, struct heap_meter *meter,
			    enum memalloc_heap_role role, u64 start_ns);
int memalloc_heap_cost_read(struct heap_cost *cost, void __user *argument);

#endif /* MEMALLOC_HEAP_COST_H */
