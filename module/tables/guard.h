/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The guard must be held for every use of the tables that this folder shares
 * with the event path.
 *
 * It disables interrupts, so that an interrupt's free waits instead of being
 * dropped, and so that the holder is an RCU reader. It also marks the CPU busy.
 * Only an NMI can find that mark; one that does not knows that this CPU holds
 * no table lock, and may spin for them like anyone else.
 */
#ifndef MEMALLOC_TABLES_GUARD_H
#define MEMALLOC_TABLES_GUARD_H

#include <linux/irqflags.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>

DECLARE_PER_CPU(bool, memalloc_guard_busy);

/* For hooks, in any context. Returns false if this CPU holds the guard already. */
static __always_inline bool memalloc_guard_try(unsigned long *flags)
{
	local_irq_save(*flags);
	if (unlikely(__this_cpu_read(memalloc_guard_busy))) {
		local_irq_restore(*flags);
		return false;
	}
	__this_cpu_write(memalloc_guard_busy, true);
	barrier();
	return true;
}

/* For tasks and IPIs, which cannot interrupt code that holds the guard. */
static __always_inline unsigned long memalloc_guard_take(void)
{
	unsigned long flags;

	local_irq_save(flags);
	__this_cpu_write(memalloc_guard_busy, true);
	barrier();
	return flags;
}

static __always_inline void memalloc_guard_drop(unsigned long flags)
{
	barrier();
	__this_cpu_write(memalloc_guard_busy, false);
	local_irq_restore(flags);
}

/* For tasks: the guard, and then a lock that hooks take. */
static inline unsigned long memalloc_guard_lock(raw_spinlock_t *lock)
	__acquires(lock)
{
	unsigned long flags = memalloc_guard_take();

	raw_spin_lock(lock);
	return flags;
}

static inline void memalloc_guard_unlock(raw_spinlock_t *lock,
					 unsigned long flags) __releases(lock)
{
	raw_spin_unlock(lock);
	memalloc_guard_drop(flags);
}

#endif /* MEMALLOC_TABLES_GUARD_H */
