// SPDX-License-Identifier: GPL-2.0
/* Keeps one copy of each site, and decides which may still have room. */
#include <linux/sizes.h>

#include "base/budget.h"
#include "tables/growth.h"
#include "tables/sites.h"

#define BLOCK_BYTES (MEMALLOC_SITE_BLOCK * sizeof(struct memalloc_site))
#define DIRECTORY_BYTES \
	(MEMALLOC_SITES_MAX / MEMALLOC_SITE_BLOCK * sizeof(void *))

/* Sites with task owners may take this share of the cap, and no more. */
#define OWNED_SHARE 4

/**
 * memalloc_sites_refill() - top up the reserve
 * @sites: the table, which stays in use; one refill at a time
 *
 * Context: Process. May sleep.
 * Return: false if memory or ids have run out.
 */
bool memalloc_sites_refill(struct memalloc_sites *sites)
{
	struct memalloc_site *block;

	while (sites->capacity - memalloc_sites_count(sites) < sites->reserve) {
		if (sites->capacity == MEMALLOC_SITES_MAX)
			return false;
		block = memalloc_budget_alloc(&memalloc_budget, BLOCK_BYTES);
		if (!block)
			return false;
		sites->blocks[sites->capacity / MEMALLOC_SITE_BLOCK] = block;
		/* Pairs with the acquire in has_room(). */
		smp_store_release(&sites->capacity,
				  sites->capacity + MEMALLOC_SITE_BLOCK);
	}
	return true;
}

/**
 * memalloc_sites_init() - make an empty table
 * @sites: zeroed; to be destroyed even after a failure
 * @growth: asked to call memalloc_sites_refill(), or NULL
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_sites_init(struct memalloc_sites *sites,
			struct memalloc_growth *growth)
{
	raw_spin_lock_init(&sites->lock);
	sites->growth = growth;
	sites->reserve = memalloc_growth_reserve(SZ_1M, 16) /
			 sizeof(struct memalloc_site);
	sites->blocks =
		memalloc_budget_alloc(&memalloc_budget, DIRECTORY_BYTES);
	if (!sites->blocks || !memalloc_sites_refill(sites))
		return -ENOMEM;
	return memalloc_hash_init(&sites->hash, 2 * sites->reserve);
}

void memalloc_sites_destroy(struct memalloc_sites *sites)
{
	u32 i;

	for (i = 0; i < sites->capacity / MEMALLOC_SITE_BLOCK; i++)
		memalloc_budget_free(&memalloc_budget, sites->blocks[i],
				     BLOCK_BYTES);
	memalloc_budget_free(&memalloc_budget, sites->blocks, DIRECTORY_BYTES);
	memalloc_hash_destroy(&sites->hash);
}

/*
 * Detail gives way as room runs out: task owners first, then stacks, then stubs.
 * The last sites are kept for the unknown stack, so bytes are the last to go.
 */
static bool has_room(struct memalloc_sites *sites,
		     const struct memalloc_site_key *key)
{
	u32 count = memalloc_sites_count(sites);
	/* Pairs with the release in memalloc_sites_refill(). */
	u32 spare = smp_load_acquire(&sites->capacity) - count;

	if (spare <= sites->reserve / 4 * 3)
		memalloc_growth_request(sites->growth);
	if (key->cgroup_id || key->comm[0])
		return spare > sites->reserve / 4 &&
		       count < memalloc_budget_cap(&memalloc_budget) /
				       OWNED_SHARE /
				       sizeof(struct memalloc_site);
	if (key->stack->shown->depth)
		return spare > sites->reserve / 8;
	return spare > (key->stack->depth ? sites->reserve / 16 : 0);
}

static struct memalloc_site *enrol(struct memalloc_sites *sites,
				   const struct memalloc_site_key *key,
				   const struct memalloc_site_facts *facts)
{
	struct memalloc_site *site = NULL;

	raw_spin_lock(&sites->lock);
	if (has_room(sites, key)) {
		site = memalloc_sites_get(sites, sites->count);
		site->id = sites->count;
		site->key = *key;
		site->facts = *facts;
		/* Pairs with the acquire in memalloc_sites_count(). */
		smp_store_release(&sites->count, site->id + 1);
	}
	raw_spin_unlock(&sites->lock);
	return site;
}

/**
 * memalloc_sites_intern() - find a site, or make it
 * @sites: the table
 * @key: its identity
 * @facts: what a new site is to say about itself
 *
 * Context: Any, under the guard.
 * Return: The site, or NULL if it is new and there is no room for its kind.
 */
struct memalloc_site *
memalloc_sites_intern(struct memalloc_sites *sites,
		      const struct memalloc_site_key *key,
		      const struct memalloc_site_facts *facts)
{
	unsigned long hash = memalloc_sites_hash(key);
	struct memalloc_chain chain = memalloc_hash_lock(&sites->hash, hash);
	struct memalloc_site *site = memalloc_sites_search(chain.first, key);

	/* Asked first without the lock, which a full table would fight over. */
	if (!site && has_room(sites, key)) {
		site = enrol(sites, key, facts);
		if (site)
			memalloc_hash_link(&chain, &site->node, hash);
	}
	memalloc_hash_unlock(&chain);
	return site;
}
