// SPDX-License-Identifier: GPL-2.0
/* Moves each CPU's counter changes to the sites, and reads them there. */
#include <linux/cpu.h>
#include <linux/log2.h>
#include <linux/smp.h>

#include "base/budget.h"
#include "tables/counters.h"
#include "tables/guard.h"

/**
 * memalloc_counters_init() - make empty caches
 * @counters: zeroed
 * @sites: whose totals they change
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_counters_init(struct memalloc_counters *counters,
			   struct memalloc_sites *sites)
{
	mutex_init(&counters->offline_lock);
	counters->sites = sites;
	counters->caches = memalloc_budget_alloc_percpu(
		&memalloc_budget, sizeof(*counters->caches));
	return counters->caches ? 0 : -ENOMEM;
}

void memalloc_counters_destroy(struct memalloc_counters *counters)
{
	memalloc_budget_free_percpu(&memalloc_budget, counters->caches,
				    sizeof(*counters->caches));
}

/* Not a raw_spinlock_t, whose debugging fields would double a site. */
static bool trylock_totals(struct memalloc_site *site)
{
	return !xchg_acquire(&site->totals_lock, 1);
}

static void lock_totals(struct memalloc_site *site)
{
	while (!trylock_totals(site))
		cpu_relax();
}

static void unlock_totals(struct memalloc_site *site)
{
	/* Pairs with the acquire in trylock_totals(). */
	smp_store_release(&site->totals_lock, 0);
}

/**
 * memalloc_counters_evict() - hand a slot's changes to its site
 * @counters: the caches
 * @slot: one of this CPU's, or of an offline CPU's
 *
 * Context: Any, under the guard.
 */
void memalloc_counters_evict(struct memalloc_counters *counters,
			     struct memalloc_counter_slot *slot)
{
	struct memalloc_totals *change = &slot->change;
	struct memalloc_site *site;

	if (!(change->bytes | change->objects | change->allocs))
		return;
	site = memalloc_sites_get(counters->sites, slot->site);
	lock_totals(site);
	site->totals.bytes += change->bytes;
	site->totals.objects += change->objects;
	site->totals.alloc_bytes += change->alloc_bytes;
	site->totals.allocs += change->allocs;
	site->touched = true;
	/* Under the lock, or memalloc_counters_peek() could count it twice. */
	*change = (struct memalloc_totals){};
	unlock_totals(site);
}

static void flush_cpu(struct memalloc_counters *counters, int cpu)
{
	struct memalloc_counter_cache *cache =
		per_cpu_ptr(counters->caches, cpu);
	unsigned long flags = memalloc_guard_take();
	unsigned int i;

	for (i = 0; i < MEMALLOC_COUNTER_SLOTS; i++)
		memalloc_counters_evict(counters, &cache->slots[i]);
	memalloc_guard_drop(flags);
}

/* Context: IPI. */
static void flush_this_cpu(void *counters)
{
	flush_cpu(counters, smp_processor_id());
}

/**
 * memalloc_counters_flush() - bring in every change made so far
 * @counters: the caches
 *
 * Context: Process. May sleep.
 */
void memalloc_counters_flush(struct memalloc_counters *counters)
{
	int cpu;

	cpus_read_lock();
	on_each_cpu(flush_this_cpu, counters, true);
	mutex_lock(&counters->offline_lock);
	for_each_possible_cpu(cpu) {
		if (!cpu_online(cpu))
			flush_cpu(counters, cpu);
	}
	mutex_unlock(&counters->offline_lock);
	cpus_read_unlock();
}

/**
 * memalloc_counters_read() - read a site's totals, as of the last flush or later
 * @site: the site
 *
 * Context: Process.
 * Return: The totals, never negative.
 */
struct memalloc_totals memalloc_counters_read(struct memalloc_site *site)
{
	unsigned long flags = memalloc_guard_take();
	struct memalloc_totals totals;

	lock_totals(site);
	totals = site->totals;
	unlock_totals(site);
	memalloc_guard_drop(flags);

	/* A free can arrive while its allocation is in another CPU's cache. */
	if (totals.bytes <= 0 || totals.objects <= 0) {
		totals.bytes = 0;
		totals.objects = 0;
	}
	return totals;
}

/**
 * memalloc_counters_is_idle() - whether a site holds nothing, and is not in use
 * @site: the site
 *
 * Context: A sweep, after a flush.
 * Return: true if it is empty, and no change has reached it since the last call.
 */
bool memalloc_counters_is_idle(struct memalloc_site *site)
{
	unsigned long flags = memalloc_guard_take();
	bool idle;

	lock_totals(site);
	idle = !site->touched && !site->totals.objects && !site->totals.bytes;
	site->touched = false;
	unlock_totals(site);
	memalloc_guard_drop(flags);
	return idle;
}

/**
 * memalloc_counters_merge() - add an idle site's lifetime totals to another's
 * @retired: the site that keeps them
 * @site: the idle one
 *
 * Context: A sweep.
 */
void memalloc_counters_merge(struct memalloc_site *retired,
			     const struct memalloc_site *site)
{
	unsigned long flags = memalloc_guard_take();

	lock_totals(retired);
	retired->totals.alloc_bytes += site->totals.alloc_bytes;
	retired->totals.allocs += site->totals.allocs;
	unlock_totals(retired);
	memalloc_guard_drop(flags);
}

/**
 * memalloc_counters_peek() - read the bytes that a site holds, without waiting
 * @counters: the caches
 * @site: the site
 *
 * A flush waits for every CPU, so this reads their caches from here. If the
 * site is locked, the one change that is on its way may count twice or not at
 * all. The result is only shown, so the hooks' stores are left plain and cheap.
 *
 * Context: Process.
 * Return: The bytes, before scaling by weight.
 */
u64 memalloc_counters_peek(struct memalloc_counters *counters,
			   struct memalloc_site *site)
{
	unsigned long flags = memalloc_guard_take();
	bool locked = trylock_totals(site);
	struct memalloc_counter_slot *slot;
	s64 bytes;
	int cpu;

	/* Without the lock, another CPU may be adding to it. */
	bytes = data_race(READ_ONCE(site->totals.bytes));
	for_each_possible_cpu(cpu) {
		slot = &per_cpu_ptr(counters->caches, cpu)
				->slots[site->slot % MEMALLOC_COUNTER_SLOTS];
		/* Its CPU may be giving the slot to another site. */
		if (data_race(READ_ONCE(slot->site)) != site->slot)
			continue;
		/* Its CPU may also be updating this count. */
		bytes += data_race(READ_ONCE(slot->change.bytes));
	}
	if (locked)
		unlock_totals(site);
	memalloc_guard_drop(flags);
	return max_t(s64, bytes, 0);
}

/**
 * memalloc_counters_hold_part() - count what is left of an allocation as held
 * @counters: the caches
 * @whole: the record of the whole allocation, already taken off the counters
 * @size: the bytes in this part of it
 *
 * Context: Any, under the guard.
 * Return: The part's record: as old as @whole, and of the same stack and owners.
 */
struct memalloc_record
memalloc_counters_hold_part(struct memalloc_counters *counters,
			    struct memalloc_record whole, size_t size)
{
	struct memalloc_site *site = memalloc_sites_get(
		counters->sites, memalloc_record_site(whole));
	struct memalloc_site_key key = site->key;
	struct memalloc_totals *change;

	/* If no new site fits, use the old one: only the size class is then wrong. */
	key.size_class = ilog2(size);
	if (key.size_class != site->key.size_class)
		site = memalloc_sites_intern(counters->sites, &key, &site->facts) ?:
			       site;

	change = memalloc_counters_change(counters, site->slot);
	change->bytes += size;
	change->objects++;
	whole.what = memalloc_record_what(size, site->slot);
	return whole;
}
