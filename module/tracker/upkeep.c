// SPDX-License-Identifier: GPL-2.0
/* What the growth worker does for a ledger's tables, and when. */
#include <linux/jhash.h>
#include <linux/math64.h>
#include <linux/random.h>
#include <linux/ratelimit.h>

#include "base/budget.h"
#include "tables/compaction.h"
#include "tables/guard.h"
#include "tables/roles.h"
#include "tracker/sweep.h"
#include "tracker/upkeep.h"

/* Sweep this often even if the tables do not grow, since sites may have emptied. */
#define QUIET_SWEEP_JIFFIES (600 * HZ)

/* While room is short, sweeps that find nothing slow down to this. */
#define LONGEST_REST_JIFFIES (8 * HZ)

/* Above this share of the cap, stacks that hold nothing are not kept. */
#define STACKS_SHARE 4

/* This much of the records is never evicted: it would hardly help the host. */
#define KEPT_BYTES SZ_4M

/* Context: the growth worker. The tables that matter most are refilled first. */
bool memalloc_upkeep_refill(struct memalloc_growth *growth)
{
	struct memalloc_ledger *ledger =
		container_of(growth, struct memalloc_ledger, growth);
	bool full = memalloc_sites_refill(&ledger->sites);

	full &= memalloc_arena_refill(&ledger->stacks.arena);
	full &= memalloc_arena_refill(&ledger->labels.arena);
	full &= memalloc_pool_refill(&ledger->pages.map.pool);
	full &= memalloc_pool_refill(&ledger->objects.pool);
	full &= memalloc_arena_refill(&ledger->unwinder.cache.arena);
	full &= memalloc_tallies_refill(&ledger->kmem.slab_sites);
	full &= memalloc_tallies_refill(&ledger->kmem.addresses);
	return full;
}

static void rehash(struct memalloc_ledger *ledger)
{
	struct memalloc_stack_cache *cache = &ledger->unwinder.cache;

	memalloc_objects_rehash(&ledger->objects);
	memalloc_objects_rehash(&ledger->pages.map);
	memalloc_hash_fit(&ledger->sites.hash,
			  2 * memalloc_sites_count(&ledger->sites));
	memalloc_hash_fit(&ledger->stacks.hash,
			  READ_ONCE(ledger->stacks.count));
	memalloc_hash_fit(&ledger->labels.hash,
			  atomic_read(&ledger->labels.count));
	if (MEMALLOC_CAN_CACHE_STACKS)
		memalloc_hash_fit(&cache->hash, 2 * atomic_read(&cache->count));
	memalloc_tallies_rehash(&ledger->kmem.slab_sites);
	memalloc_tallies_rehash(&ledger->kmem.addresses);
}

/* Only this worker sweeps, so the list of stacks needs no lock here. */
static void classify_new_pages(struct memalloc_ledger *ledger)
{
	struct memalloc_stack *stack;

	if (!READ_ONCE(ledger->classify_pages) ||
	    !xchg(&ledger->has_unclassified, false))
		return;
	memalloc_for_each_stack(stack, &ledger->stacks) {
		if (READ_ONCE(stack->of_pages))
			memalloc_roles_get(&ledger->names, stack);
		cond_resched();
	}
}

static void compact_table(struct memalloc_ledger *ledger,
			  struct memalloc_objects *objects)
{
	if (!memalloc_compaction_is_due(objects))
		return;
	down_write(&ledger->walk_lock);
	memalloc_compact(objects);
	up_write(&ledger->walk_lock);
}

static void compact(struct memalloc_ledger *ledger)
{
	compact_table(ledger, &ledger->objects);
	compact_table(ledger, &ledger->pages.map);
}

static size_t sweepable_bytes(const struct memalloc_ledger *ledger)
{
	return memalloc_sites_count(&ledger->sites) *
		       sizeof(struct memalloc_site) +
	       memalloc_arena_used(&ledger->stacks.arena) +
	       memalloc_arena_used(&ledger->labels.arena);
}

static bool is_due(const struct memalloc_last_sweep *last, size_t bytes,
		   bool pressed)
{
	size_t step = memalloc_growth_reserve(SZ_8M, 32);
	unsigned long since = jiffies - last->when;

	return bytes > last->bytes + max(step, last->bytes / 8) ||
	       (pressed && since >= last->rest) ||
	       (bytes > step && since >= QUIET_SWEEP_JIFFIES);
}

static void sweep_if_due(struct memalloc_ledger *ledger)
{
	size_t stacks_share =
		memalloc_budget_cap(&memalloc_budget) / STACKS_SHARE;
	struct memalloc_last_sweep *last = &ledger->last_sweep;
	struct memalloc_losses losses;
	u64 lost_stacks, lost_others;
	bool short_of_room;

	memalloc_losses_sum(ledger->losses, &losses);
	lost_stacks = losses.lost_count[MEMALLOC_LOST_STACKS];
	lost_others = losses.lost_count[MEMALLOC_LOST_OBJECTS] +
		      losses.lost_count[MEMALLOC_LOST_OWNERS];
	/* A shortage that has ended without a loss is not to blame for later losses. */
	if (!lost_stacks && !lost_others &&
	    READ_ONCE(memalloc_budget.host_bytes) >=
		    READ_ONCE(memalloc_budget.cap_bytes))
		WRITE_ONCE(memalloc_budget.was_short, false);
	short_of_room = lost_stacks != last->lost_stacks ||
			memalloc_budget_is_tight(&memalloc_budget) ||
			memalloc_arena_used(&ledger->stacks.arena) >
				stacks_share;
	if (!is_due(last, sweepable_bytes(ledger),
		    short_of_room || lost_others != last->lost_others))
		return;

	if (memalloc_sweep(ledger, short_of_room))
		last->rest = HZ;
	else
		last->rest = clamp(2 * last->rest, 1UL * HZ,
				   1UL * LONGEST_REST_JIFFIES);
	last->when = jiffies;
	last->bytes = sweepable_bytes(ledger);
	last->lost_stacks = lost_stacks;
	last->lost_others = lost_others;
}

/* Context: the growth worker. */
void memalloc_upkeep_tidy(struct memalloc_growth *growth)
{
	struct memalloc_ledger *ledger =
		container_of(growth, struct memalloc_ledger, growth);

	rehash(ledger);
	classify_new_pages(ledger);
	if (!READ_ONCE(ledger->live))
		return;
	compact(ledger);
	sweep_if_due(ledger);
}

/* Picks @share out of U32_MAX of the records; @salt makes the choice random. */
struct eviction {
	struct memalloc_ledger *ledger;
	u32 share;
	u32 salt;
};

/* An evicted record counts as an allocation that never fitted. */
static void evict(void *data, unsigned long key, struct memalloc_record record)
{
	const struct eviction *eviction = data;
	struct memalloc_ledger *ledger = eviction->ledger;
	const struct memalloc_site *site;
	unsigned long flags;

	if (jhash(&key, sizeof(key), eviction->salt) >= eviction->share)
		return;
	flags = memalloc_guard_take();
	if (MEMALLOC_KEY_IS_PAGE(key))
		record = memalloc_pages_evict(&ledger->pages,
					      MEMALLOC_KEY_PFN(key));
	else
		record = memalloc_objects_take(&ledger->objects, key, 0);
	if (record.what) {
		site = memalloc_sites_get(&ledger->sites,
					  memalloc_record_site(record));
		memalloc_lose(ledger->losses, MEMALLOC_LOST_OBJECTS,
			      memalloc_record_size(record) * site->key.weight);
		memalloc_counters_release(&ledger->counters, record);
	}
	memalloc_guard_drop(flags);
}

/* Every stack loses about the same share, so the largest stay the largest. */
static void evict_excess(struct memalloc_ledger *ledger)
{
	size_t records = memalloc_pool_used(&ledger->objects.pool);
	size_t bytes = records * sizeof(struct memalloc_object), excess;
	size_t limit = READ_ONCE(memalloc_budget.host_bytes);
	size_t used = memalloc_budget_used(&memalloc_budget);
	struct eviction eviction = { ledger, .salt = get_random_u32() };

	if (used <= limit || bytes <= KEPT_BYTES)
		return;
	excess = min_t(size_t, used - limit, bytes - KEPT_BYTES);
	pr_info_ratelimited(
		"the host is short of memory: evicting about %zu of %zu records\n",
		excess / sizeof(struct memalloc_object), records);
	eviction.share = mul_u64_u64_div_u64(excess, U32_MAX, bytes);
	WRITE_ONCE(memalloc_budget.was_short, true);
	down_read(&ledger->walk_lock);
	memalloc_pool_walk(&ledger->objects.pool, evict, &eviction);
	up_read(&ledger->walk_lock);
	compact(ledger);
}

/**
 * memalloc_upkeep_shrink() - come down to the budget's limit now
 * @ledger: a live one, which stays in use
 *
 * Unused records go first. Records of live allocations go only if that is not
 * enough. The sites and stacks that they leave idle go at the next sweep.
 *
 * Context: Process. Sleeps.
 */
void memalloc_upkeep_shrink(struct memalloc_ledger *ledger)
{
	compact(ledger);
	evict_excess(ledger);
	memalloc_objects_rehash(&ledger->objects);
}
