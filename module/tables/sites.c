// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps one copy of each site, and decides which kinds may be added when room is
 * short.
 */
#include <linux/sizes.h>

#include "base/budget.h"
#include "tables/growth.h"
#include "tables/guard.h"
#include "tables/sites.h"

#define BLOCK_BYTES sizeof(struct memalloc_site_block)
#define DIRECTORY_BYTES (MEMALLOC_SITE_BLOCKS * sizeof(void *))

/* Sites with task owners may take this share of the cap, and no more. */
#define OWNED_SHARE 4

static u32 empty_slots(const struct memalloc_sites *sites)
{
	u32 capacity = READ_ONCE(sites->capacity);

	return capacity - min(memalloc_sites_count(sites), capacity);
}

static void push_empty(struct memalloc_site_block *block,
		       struct memalloc_site *site)
{
	WRITE_ONCE(site->id, MEMALLOC_NO_SITE);
	site->node.next = block->empty;
	block->empty = &site->node;
}

static bool add_block(struct memalloc_sites *sites, u32 index)
{
	struct memalloc_site_block *block =
		memalloc_budget_alloc(&memalloc_budget, BLOCK_BYTES);
	u32 i = MEMALLOC_SITE_BLOCK;
	unsigned long flags;

	BUILD_BUG_ON(BLOCK_BYTES > SZ_64K);
	if (!block)
		return false;
	while (i--) {
		block->sites[i].slot = index << MEMALLOC_SITE_BLOCK_SHIFT | i;
		push_empty(block, &block->sites[i]);
	}
	flags = memalloc_guard_lock(&sites->lock);
	/* Lockless walks must see the slots' ids once they see the block. */
	smp_store_release(&sites->blocks[index], block);
	__set_bit(index, sites->have_room);
	WRITE_ONCE(sites->capacity, sites->capacity + MEMALLOC_SITE_BLOCK);
	memalloc_guard_unlock(&sites->lock, flags);
	return true;
}

/**
 * memalloc_sites_refill() - top up the reserve
 * @sites: the table, which stays in use; one refill at a time
 *
 * Context: Process. May sleep.
 * Return: false if memory or slots have run out.
 */
bool memalloc_sites_refill(struct memalloc_sites *sites)
{
	u32 i;

	for (i = 0; empty_slots(sites) < sites->reserve; i++) {
		if (i == MEMALLOC_SITE_BLOCKS)
			return false;
		if (!READ_ONCE(sites->blocks[i]) && !add_block(sites, i))
			return false;
	}
	return true;
}

static struct memalloc_site_block *remove_if_idle(struct memalloc_sites *sites,
						  u32 index)
{
	unsigned long flags = memalloc_guard_lock(&sites->lock);
	struct memalloc_site_block *block = sites->blocks[index];

	if (block && !block->used &&
	    empty_slots(sites) >= 2 * sites->reserve + MEMALLOC_SITE_BLOCK) {
		WRITE_ONCE(sites->blocks[index], NULL);
		__clear_bit(index, sites->have_room);
		WRITE_ONCE(sites->capacity,
			   sites->capacity - MEMALLOC_SITE_BLOCK);
	} else {
		block = NULL;
	}
	memalloc_guard_unlock(&sites->lock, flags);
	return block;
}

/**
 * memalloc_sites_trim() - free the blocks that are neither in use nor in reserve
 * @sites: the table, which stays in use
 *
 * Context: Process. Sleeps.
 */
void memalloc_sites_trim(struct memalloc_sites *sites)
{
	struct memalloc_site_block *block, *removed = NULL;
	u32 i = MEMALLOC_SITE_BLOCKS;

	while (i--) {
		block = READ_ONCE(sites->blocks[i]) ? remove_if_idle(sites, i) :
						      NULL;
		if (block) {
			block->next_removed = removed;
			removed = block;
		}
	}
	if (removed)
		synchronize_rcu();
	while (removed) {
		block = removed;
		removed = block->next_removed;
		memalloc_budget_free(&memalloc_budget, block, BLOCK_BYTES);
		cond_resched();
	}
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

	for (i = 0; sites->blocks && i < MEMALLOC_SITE_BLOCKS; i++)
		memalloc_budget_free(&memalloc_budget, sites->blocks[i],
				     BLOCK_BYTES);
	memalloc_budget_free(&memalloc_budget, sites->blocks, DIRECTORY_BYTES);
	memalloc_hash_destroy(&sites->hash);
}

/**
 * memalloc_sites_have_room() - whether a new site of some kind may be made
 * @sites: the table
 * @key: its identity
 *
 * As room runs out, sites with task owners are refused first, then those of whole
 * stacks, then those of stubs. The last slots are kept for the unknown stack, so
 * that bytes are still counted when all detail is lost.
 *
 * Context: Any. It is lockless, so that a full table causes no contention.
 * Return: true if so.
 */
bool memalloc_sites_have_room(struct memalloc_sites *sites,
			      const struct memalloc_site_key *key)
{
	u32 count = memalloc_sites_count(sites), spare = empty_slots(sites);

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

static void give_id(struct memalloc_sites *sites, struct memalloc_site *site)
{
	lockdep_assert_held(&sites->lock);
	/* Pairs with the acquire in memalloc_sites_find_slot(). */
	smp_store_release(&site->id, sites->next_id++);
}

/* Take it from the lowest block, so that the highest ones can become empty. */
static struct memalloc_site *take_slot(struct memalloc_sites *sites)
{
	u32 index = find_first_bit(sites->have_room, MEMALLOC_SITE_BLOCKS);
	struct memalloc_site_block *block = sites->blocks[index];
	struct memalloc_node *node = block->empty;

	block->empty = node->next;
	if (++block->used == MEMALLOC_SITE_BLOCK)
		__clear_bit(index, sites->have_room);
	WRITE_ONCE(sites->count, sites->count + 1);
	return container_of(node, struct memalloc_site, node);
}

static struct memalloc_site *insert(struct memalloc_sites *sites,
				    const struct memalloc_site_key *key,
				    const struct memalloc_site_facts *facts)
{
	struct memalloc_site *site = NULL;

	raw_spin_lock(&sites->lock);
	if (memalloc_sites_have_room(sites, key)) {
		site = take_slot(sites);
		/* The OOM report may still be reading the slot's last site. */
		WRITE_ONCE(site->key.stack, key->stack);
		site->key.cache = key->cache;
		site->key.cgroup_id = key->cgroup_id;
		memcpy(site->key.comm, key->comm, sizeof(key->comm));
		site->key.allocator = key->allocator;
		site->key.size_class = key->size_class;
		site->key.flags = key->flags;
		site->key.weight = key->weight;
		site->facts = *facts;
		site->totals = (struct memalloc_totals){};
		site->touched = true;
		site->state = MEMALLOC_SITE_HASHED;
		give_id(sites, site);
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
	struct memalloc_site *site = memalloc_sites_find(sites, key);
	struct memalloc_chain chain;

	if (site || !memalloc_sites_have_room(sites, key))
		return site;
	chain = memalloc_hash_lock(&sites->hash, hash);
	site = memalloc_sites_search(chain.first, key);
	if (!site) {
		site = insert(sites, key, facts);
		if (site)
			memalloc_hash_link(&chain, &site->node, hash);
	}
	memalloc_hash_unlock(&chain);
	return site;
}

/**
 * memalloc_sites_wait_for_unhashed() - wait until no hook can have an unhashed site
 * @sites: the table
 *
 * A hook that found the site before it was unhashed can still cache it in
 * stack->site, where the next hook would find it. So wait, clear those pointers,
 * and wait again.
 *
 * Context: A sweep. Sleeps.
 */
void memalloc_sites_wait_for_unhashed(struct memalloc_sites *sites)
{
	struct memalloc_site *site;
	u32 slot;

	synchronize_rcu();
	memalloc_for_each_site(site, sites, slot, MEMALLOC_NO_SITE) {
		if (site->state == MEMALLOC_SITE_UNHASHED &&
		    READ_ONCE(site->key.stack->site) == site)
			WRITE_ONCE(site->key.stack->site, NULL);
		cond_resched();
	}
	synchronize_rcu();
}

/**
 * memalloc_sites_renumber() - give a site whose meaning has changed a new id
 * @sites: the table
 * @site: one that no view holds
 *
 * Context: A sweep.
 */
void memalloc_sites_renumber(struct memalloc_sites *sites,
			     struct memalloc_site *site)
{
	unsigned long flags = memalloc_guard_lock(&sites->lock);

	give_id(sites, site);
	memalloc_guard_unlock(&sites->lock, flags);
}

/**
 * memalloc_sites_free() - let a site's slot be used again
 * @sites: the table
 * @site: one that no hook, record or view can reach
 *
 * Context: A sweep.
 */
void memalloc_sites_free(struct memalloc_sites *sites,
			 struct memalloc_site *site)
{
	u32 index = site->slot >> MEMALLOC_SITE_BLOCK_SHIFT;
	unsigned long flags = memalloc_guard_lock(&sites->lock);

	push_empty(sites->blocks[index], site);
	sites->blocks[index]->used--;
	__set_bit(index, sites->have_room);
	WRITE_ONCE(sites->count, sites->count - 1);
	memalloc_guard_unlock(&sites->lock, flags);
}
