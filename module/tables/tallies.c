// SPDX-License-Identifier: GPL-2.0
/* Keeps running sums under keys, in a table that grows off the event path. */
#include "base/budget.h"
#include "tables/guard.h"
#include "tables/tallies.h"

/* Tallies are never freed, so they must leave the live objects their room. */
#define SHARE_OF_CAP 2

/**
 * memalloc_tallies_init() - make an empty table, unless it is made already
 * @tallies: the table, at first zeroed
 * @reserve_bytes: how much to keep in hand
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
	if (memalloc_hash_init(&tallies->hash, expected) ||
	    memalloc_arena_init(&tallies->arena, reserve_bytes, growth)) {
		memalloc_tallies_destroy(tallies);
		memset(&tallies->arena, 0, sizeof(tallies->arena));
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
		memalloc_hash_grow(&tallies->hash,
				   atomic_long_read(&tallies->count));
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

static bool is_within_share(const struct memalloc_tallies *tallies)
{
	size_t count = atomic_long_read(&tallies->count);

	return count * sizeof(struct memalloc_tally) <
	       memalloc_budget_cap(&memalloc_budget) / SHARE_OF_CAP;
}

static void make(struct memalloc_tallies *tallies, struct memalloc_chain *chain,
		 const struct memalloc_tally *wanted)
{
	struct memalloc_tally *tally = NULL;

	if (is_within_share(tallies))
		tally = memalloc_arena_alloc(&tallies->arena, sizeof(*tally));
	if (!tally) {
		atomic_long_inc(&tallies->dropped);
		return;
	}
	*tally = *wanted;
	memalloc_hash_link(chain, &tally->node, wanted->node.key);
	do {
		tally->older = READ_ONCE(tallies->newest);
	} while (cmpxchg(&tallies->newest, tally->older, tally) !=
		 tally->older);
	atomic_long_inc(&tallies->count);
}

/**
 * memalloc_tallies_add() - count allocations or frees
 * @tallies: the table, made
 * @key: the site or address
 * @variant: which of its tallies
 * @latest: kept, if @sums has a hit
 * @sums: what to add; only a hit can start a tally
 *
 * Context: Any, under the guard.
 */
void memalloc_tallies_add(struct memalloc_tallies *tallies, unsigned long key,
			  unsigned long variant, unsigned long latest,
			  const struct memalloc_sums *sums)
{
	struct memalloc_chain chain = memalloc_hash_lock(&tallies->hash, key);
	struct memalloc_tally *tally = search(&chain, key, variant);

	if (tally) {
		memalloc_sums_add(&tally->sums, sums);
		if (sums->hits)
			WRITE_ONCE(tally->latest, latest);
	} else if (sums->hits) {
		const struct memalloc_tally wanted = {
			.node.key = key,
			.variant = variant,
			.latest = latest,
			.sums = *sums,
		};

		make(tallies, &chain, &wanted);
	}
	memalloc_hash_unlock(&chain);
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
