// SPDX-License-Identifier: GPL-2.0
/* Keeps running sums under keys, in a table that grows off the event path. */
#include "base/budget.h"
#include "tables/guard.h"
#include "tables/tallies.h"

/* Tallies are never freed, so they must leave the live objects their room. */
#define SHARE_OF_CAP 2

/* The tallies that a CPU takes at once. Three such fill a block of the arena. */
#define BATCH 15
#define BATCH_BYTES (BATCH * sizeof(struct memalloc_tally))

/**
 * memalloc_tallies_init() - make an empty table, unless it is made already
 * @tallies: the table, at first zeroed
 * @reserve_bytes: how much to keep spare
 * @growth: asked to refill and to rehash; it may be running
 *
 * Context: Process. May sleep. The caller serializes.
 * Return: 0, or -ENOMEM with nothing left behind.
 */
int memalloc_tallies_init(struct memalloc_tallies *tallies,
			  size_t reserve_bytes, struct memalloc_growth *growth)
{
	size_t expected = reserve_bytes / sizeof(struct memalloc_tally);

	if (tallies->ready)
		return 0;
	reserve_bytes += num_online_cpus() * BATCH_BYTES;
	tallies->cpus = memalloc_budget_alloc_percpu(&memalloc_budget,
						     sizeof(*tallies->cpus));
	if (!tallies->cpus || memalloc_hash_init(&tallies->hash, expected) ||
	    memalloc_arena_init(&tallies->arena, reserve_bytes, growth)) {
		memalloc_tallies_destroy(tallies);
		return -ENOMEM;
	}
	/* Pairs with the acquire in is_ready(). */
	smp_store_release(&tallies->ready, true);
	return 0;
}

/**
 * memalloc_tallies_destroy() - free a table
 * @tallies: one that nobody uses, or a zeroed one
 *
 * Context: Process. May sleep.
 */
void memalloc_tallies_destroy(struct memalloc_tallies *tallies)
{
	memalloc_hash_destroy(&tallies->hash);
	memalloc_arena_destroy(&tallies->arena);
	memalloc_budget_free_percpu(&memalloc_budget, tallies->cpus,
				    sizeof(*tallies->cpus));
	tallies->cpus = NULL;
}

static bool is_ready(const struct memalloc_tallies *tallies)
{
	/* Pairs with the release in memalloc_tallies_init(). */
	return smp_load_acquire(&tallies->ready);
}

/**
 * memalloc_tallies_refill() - top up the reserve
 * @tallies: the table, made or not
 *
 * Context: The growth worker.
 * Return: false if memory was refused.
 */
bool memalloc_tallies_refill(struct memalloc_tallies *tallies)
{
	return !is_ready(tallies) || memalloc_arena_refill(&tallies->arena);
}

/**
 * memalloc_tallies_rehash() - keep the chains short
 * @tallies: the table, made or not
 *
 * Context: The growth worker. Sleeps.
 */
void memalloc_tallies_rehash(struct memalloc_tallies *tallies)
{
	if (is_ready(tallies))
		memalloc_hash_fit(&tallies->hash,
				  memalloc_arena_used(&tallies->arena) /
					  sizeof(struct memalloc_tally));
}

/**
 * memalloc_sums_add() - add one set of sums to another
 * @to: the result, which others may be reading
 * @sums: what to add
 *
 * Context: Any.
 */
void memalloc_sums_add(struct memalloc_sums *to,
		       const struct memalloc_sums *sums)
{
	WRITE_ONCE(to->hits, to->hits + sums->hits);
	WRITE_ONCE(to->bytes, to->bytes + sums->bytes);
	WRITE_ONCE(to->asked_bytes, to->asked_bytes + sums->asked_bytes);
	WRITE_ONCE(to->freed_bytes, to->freed_bytes + sums->freed_bytes);
	WRITE_ONCE(to->cross_cpu_frees,
		   to->cross_cpu_frees + sums->cross_cpu_frees);
	WRITE_ONCE(to->cross_node_hits,
		   to->cross_node_hits + sums->cross_node_hits);
}

static struct memalloc_tally *search(const struct memalloc_chain *chain,
				     unsigned long key, unsigned long variant)
{
	struct memalloc_tally *tally;
	struct memalloc_node *node;

	for (node = chain->first; node; node = node->next) {
		tally = container_of(node, struct memalloc_tally, node);
		if (node->key == key && tally->variant == variant)
			return tally;
	}
	return NULL;
}

static struct memalloc_tally *take_unused(struct memalloc_tallies *tallies,
					  struct memalloc_tally_cpu *local)
{
	if (!local->left) {
		if (memalloc_arena_used(&tallies->arena) >=
		    memalloc_budget_cap(&memalloc_budget) / SHARE_OF_CAP)
			return NULL;
		local->unused =
			memalloc_arena_alloc(&tallies->arena, BATCH_BYTES);
		if (!local->unused)
			return NULL;
		local->left = BATCH;
	}
	return &local->unused[--local->left];
}

static void make(struct memalloc_tallies *tallies, struct memalloc_chain *chain,
		 const struct memalloc_tally *wanted)
{
	struct memalloc_tally_cpu *local = this_cpu_ptr(tallies->cpus);
	struct memalloc_tally *tally = take_unused(tallies, local);

	if (!tally) {
		WRITE_ONCE(local->dropped, local->dropped + 1);
		return;
	}
	*tally = *wanted;
	tally->older = local->newest;
	memalloc_hash_link(chain, &tally->node, wanted->node.key);
	/* Pairs with the acquire in memalloc_tallies_next(). */
	smp_store_release(&local->newest, tally);
}

/**
 * memalloc_tallies_add() - count allocations or frees
 * @tallies: the table, made
 * @change: the key, the variant and what to add; for an allocation, its @latest is
 *	stored too
 * @may_start: make the tally, if there is none
 *
 * Context: Any, under the guard.
 */
void memalloc_tallies_add(struct memalloc_tallies *tallies,
			  const struct memalloc_tally *change, bool may_start)
{
	unsigned long key = change->node.key;
	struct memalloc_chain chain = memalloc_hash_lock(&tallies->hash, key);
	struct memalloc_tally *tally = search(&chain, key, change->variant);

	if (tally) {
		memalloc_sums_add(&tally->sums, &change->sums);
		if (change->sums.hits)
			WRITE_ONCE(tally->latest, change->latest);
	} else if (may_start) {
		make(tallies, &chain, change);
	}
	memalloc_hash_unlock(&chain);
}

/**
 * memalloc_tallies_next() - move to the next tally
 * @tallies: the table, made
 * @cursor: the place
 *
 * Context: Any.
 * Return: false after the last.
 */
bool memalloc_tallies_next(const struct memalloc_tallies *tallies,
			   struct memalloc_tally_cursor *cursor)
{
	const struct memalloc_tally_cpu *local;

	if (cursor->tally)
		cursor->tally = cursor->tally->older;
	for (; !cursor->tally && cursor->cpus_done < nr_cpu_ids;
	     cursor->cpus_done++) {
		if (!cpu_possible(cursor->cpus_done))
			continue;
		local = per_cpu_ptr(tallies->cpus, cursor->cpus_done);
		/* Pairs with the release in make(). */
		cursor->tally = smp_load_acquire(&local->newest);
	}
	return cursor->tally;
}

/* Context: Any. Returns how many events found no room for their tally. */
u64 memalloc_tallies_dropped(const struct memalloc_tallies *tallies)
{
	u64 sum = 0;
	int cpu;

	if (!is_ready(tallies))
		return 0;
	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(tallies->cpus, cpu)->dropped);
	return sum;
}

/**
 * memalloc_tallies_find() - read the tally of a key that has no variants
 * @tallies: the table, made
 * @key: the key
 *
 * Context: Process.
 * Return: A copy, or zeroes.
 */
struct memalloc_tally memalloc_tallies_find(struct memalloc_tallies *tallies,
					    unsigned long key)
{
	unsigned long flags = memalloc_guard_take();
	struct memalloc_chain chain = memalloc_hash_lock(&tallies->hash, key);
	const struct memalloc_tally *tally = search(&chain, key, 0);
	struct memalloc_tally copy = {};

	if (tally)
		copy = *tally;
	memalloc_hash_unlock(&chain);
	memalloc_guard_drop(flags);
	return copy;
}
