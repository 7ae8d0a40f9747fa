/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each CPU gathers changes to the sites' totals in a small cache, so that CPUs
 * allocating from one stack write to no common line. A change reaches its site
 * when another site needs the slot, or when a report asks.
 */
#ifndef MEMALLOC_TABLES_COUNTERS_H
#define MEMALLOC_TABLES_COUNTERS_H

#include <linux/percpu.h>

#include "tables/sites.h"

#define MEMALLOC_COUNTER_SLOTS 512

struct memalloc_counter_slot {
	struct memalloc_totals change;
	u32 site;
};

struct memalloc_counter_cache {
	struct memalloc_counter_slot slots[MEMALLOC_COUNTER_SLOTS];
};

struct memalloc_counters {
	struct memalloc_counter_cache __percpu *caches;
	struct memalloc_sites *sites;
	struct mutex offline_lock; /* Guards the caches of offline CPUs. */
};

int memalloc_counters_init(struct memalloc_counters *counters,
			   struct memalloc_sites *sites);
void memalloc_counters_destroy(struct memalloc_counters *counters);
void memalloc_counters_evict(struct memalloc_counters *counters,
			     struct memalloc_counter_slot *slot);
void memalloc_counters_flush(struct memalloc_counters *counters);
struct memalloc_totals memalloc_counters_read(struct memalloc_site *site);
bool memalloc_counters_is_idle(struct memalloc_site *site);
void memalloc_counters_merge(struct memalloc_site *retired,
			     const struct memalloc_site *site);
u64 memalloc_counters_peek(struct memalloc_counters *counters,
			   struct memalloc_site *site);
struct memalloc_record
memalloc_counters_hold_part(struct memalloc_counters *counters,
			    struct memalloc_record whole, size_t size);

/* Under the guard: where this CPU notes changes to a site's totals. */
static __always_inline struct memalloc_totals *
memalloc_counters_change(struct memalloc_counters *counters, u32 site)
{
	struct memalloc_counter_slot *slot =
		&this_cpu_ptr(counters->caches)
			 ->slots[site % MEMALLOC_COUNTER_SLOTS];

	/* Keep the compiler from computing the address again for each use. */
	OPTIMIZER_HIDE_VAR(slot);
	if (unlikely(slot->site != site)) {
		memalloc_counters_evict(counters, slot);
		slot->site = site;
	}
	return &slot->change;
}

/* Under the guard: a new allocation. */
static __always_inline void
memalloc_counters_allocate(struct memalloc_counters *counters, u32 site,
			   size_t size)
{
	struct memalloc_totals *change =
		memalloc_counters_change(counters, site);

	change->bytes += size;
	change->objects++;
	change->alloc_bytes += size;
	change->allocs++;
}

/* Under the guard: a record has left the table. */
static __always_inline void
memalloc_counters_release(struct memalloc_counters *counters,
			  struct memalloc_record record)
{
	struct memalloc_totals *change = memalloc_counters_change(
		counters, memalloc_record_site(record));

	change->bytes -= memalloc_record_size(record);
	change->objects--;
}

#endif /* MEMALLOC_TABLES_COUNTERS_H */
