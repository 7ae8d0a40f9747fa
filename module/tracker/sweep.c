// SPDX-License-Identifier: GPL-2.0
/*
 * Reclaims the sites, stacks, labels and names that hold nothing.
 *
 * Hooks find these without a lock, and count no references. So a sweep first takes
 * them out of their hashes. It waits for the hooks that may have found one, and
 * then frees those that still nothing uses. The rest go back.
 *
 * A stack's lifetime totals must not fall, or it would seem to free less than it
 * does. So a swept site's totals are merged into the stack's retired totals: a
 * site with the same size and cache but no owners, which is in no hash.
 */
#include "tracker/sweep.h"

/**
 * struct sweep - one sweep
 * @ledger: the tables
 * @pinned_below: open reports hold the sites below this id
 * @short_of_room: also reclaim idle stacks whose code is still loaded
 * @freed: whether anything has gone
 */
struct sweep {
	struct memalloc_ledger *ledger;
	u64 pinned_below;
	bool short_of_room;
	bool freed;
};

static struct memalloc_site *site_of(struct memalloc_node *node)
{
	return container_of(node, struct memalloc_site, node);
}

static void mark_stack(struct memalloc_stack *stack)
{
	stack->needed = true;
	stack->shown->needed = true;
}

/*
 * Marks the stacks and labels that a site uses. Retired totals are freed with
 * their stack, so they keep it only while an open report shows them.
 */
static void mark_parts(const struct sweep *sweep,
		       const struct memalloc_site *site)
{
	if (site->state != MEMALLOC_SITE_RETIRED_TOTALS ||
	    site->id < sweep->pinned_below)
		mark_stack(site->key.stack);
	if (site->key.flags & MEMALLOC_SITE_FREES)
		mark_stack(site->key.freed_stack);
	memalloc_labels_mark(site->facts.cache);
	memalloc_labels_mark(site->facts.cgroup);
}

/* Statistics and the counts of frees are about the past, so their sites stay. */
static bool may_go(const struct sweep *sweep, struct memalloc_site *site)
{
	return site->state == MEMALLOC_SITE_HASHED &&
	       !(site->key.flags &
		 (MEMALLOC_SITE_COUNTED | MEMALLOC_SITE_COUNTS_FREES)) &&
	       memalloc_counters_is_idle(site) &&
	       site->id >= sweep->pinned_below;
}

static void unhash_sites(const struct sweep *sweep)
{
	struct memalloc_sites *sites = &sweep->ledger->sites;
	struct memalloc_site *site;
	u32 slot;

	memalloc_for_each_site(site, sites, slot, MEMALLOC_NO_SITE) {
		if (may_go(sweep, site)) {
			memalloc_hash_remove(&sites->hash, &site->node);
			site->state = MEMALLOC_SITE_UNHASHED;
		} else {
			mark_parts(sweep, site);
		}
		cond_resched();
	}
}

static bool is_reclaimable(const struct sweep *sweep,
			   const struct memalloc_stack *stack)
{
	return !stack->needed && stack->id < sweep->ledger->swept_stack_id &&
	       (sweep->short_of_room || READ_ONCE(stack->retired) ||
		(stack->flags & MEMALLOC_STACK_STUB));
}

/*
 * The list is newest first, and a stack is newer than the one that it is shown as.
 * So that one is marked before the loop reaches it.
 */
static bool unhash_stacks(const struct sweep *sweep)
{
	struct memalloc_stacks *stacks = &sweep->ledger->stacks;
	struct memalloc_stack *stack;
	bool any = false;

	memalloc_for_each_stack(stack, stacks) {
		stack->unhashed = is_reclaimable(sweep, stack);
		if (stack->unhashed)
			memalloc_hash_remove(&stacks->hash, &stack->node);
		else
			mark_stack(stack);
		any |= stack->unhashed;
		cond_resched();
	}
	return any;
}

static struct memalloc_site *
find_retired_totals(const struct memalloc_site *site)
{
	struct memalloc_node *node = site->key.stack->retired_totals;

	while (node && (memalloc_site_key_tail(&site_of(node)->key) !=
				memalloc_site_key_tail(&site->key) ||
			site_of(node)->facts.cache != site->facts.cache))
		node = node->next;
	return node ? site_of(node) : NULL;
}

/* Returns false if the site must stay, because it now holds the retired totals. */
static bool merge_totals(struct memalloc_sites *sites,
			 struct memalloc_site *site)
{
	struct memalloc_site *retired;

	if (!site->totals.allocs)
		return true;
	site->key.flags &= MEMALLOC_SITE_MOVABLE;
	retired = find_retired_totals(site);
	if (retired) {
		memalloc_counters_merge(retired, site);
		return true;
	}
	site->key.cgroup_id = 0;
	memset(site->key.comm, 0, sizeof(site->key.comm));
	site->facts.cgroup = NULL;
	site->state = MEMALLOC_SITE_RETIRED_TOTALS;
	site->node.next = site->key.stack->retired_totals;
	site->key.stack->retired_totals = &site->node;
	memalloc_sites_renumber(sites, site);
	return false;
}

/* Returns true if the site is gone. */
static bool reap_site(struct memalloc_sites *sites, struct memalloc_site *site)
{
	if (!memalloc_counters_is_idle(site)) {
		site->state = MEMALLOC_SITE_HASHED;
		memalloc_hash_restore(&sites->hash, &site->node);
		return false;
	}
	if (!merge_totals(sites, site))
		return false;
	memalloc_sites_free(sites, site);
	return true;
}

static void reap_sites(struct sweep *sweep)
{
	struct memalloc_sites *sites = &sweep->ledger->sites;
	struct memalloc_site *site;
	u32 slot;

	memalloc_for_each_site(site, sites, slot, MEMALLOC_NO_SITE) {
		if (site->state == MEMALLOC_SITE_UNHASHED &&
		    reap_site(sites, site))
			sweep->freed = true;
		else
			mark_parts(sweep, site);
		cond_resched();
	}
}

static void drop_retired_totals(struct memalloc_sites *sites,
				struct memalloc_stack *stack)
{
	struct memalloc_site *retired;

	while (stack->retired_totals) {
		retired = site_of(stack->retired_totals);
		stack->retired_totals = retired->node.next;
		memalloc_sites_free(sites, retired);
	}
}

/* Returns the stacks that have left the list, linked through their nodes. */
static struct memalloc_node *unlist_stacks(struct memalloc_ledger *ledger)
{
	struct memalloc_stack *stack, *newer = NULL;
	struct memalloc_node *gone = NULL;

	mutex_lock(&ledger->names.lock);
	memalloc_for_each_stack(stack, &ledger->stacks) {
		cond_resched();
		if (stack->unhashed && !stack->needed) {
			/* The newest is never unhashed, so @newer is set. */
			WRITE_ONCE(newer->older, stack->older);
			drop_retired_totals(&ledger->sites, stack);
			stack->node.next = gone;
			gone = &stack->node;
			continue;
		}
		if (stack->unhashed)
			memalloc_hash_restore(&ledger->stacks.hash,
					      &stack->node);
		mark_stack(stack);
		stack->needed = false;
		stack->unhashed = false;
		newer = stack;
	}
	mutex_unlock(&ledger->names.lock);
	return gone;
}

static void reap_stacks(struct sweep *sweep)
{
	struct memalloc_ledger *ledger = sweep->ledger;
	struct memalloc_node *gone = unlist_stacks(ledger);
	struct memalloc_stack *stack = memalloc_stacks_newest(&ledger->stacks);

	ledger->swept_stack_id = stack ? stack->id : 0;
	if (!gone)
		return;
	synchronize_rcu(); /* The OOM report may be reading them. */
	while (gone) {
		stack = container_of(gone, struct memalloc_stack, node);
		gone = gone->next;
		memalloc_stacks_free(&ledger->stacks, stack);
		cond_resched();
	}
	memalloc_arena_trim(&ledger->stacks.arena);
	memalloc_names_prune(&ledger->names, &ledger->stacks);
	sweep->freed = true;
}

/**
 * memalloc_sweep() - reclaim what has held nothing since the sweep before
 * @ledger: the tables, which stay in use
 * @short_of_room: also reclaim idle stacks whose code is loaded, with their totals
 *
 * Context: Process. Sleeps.
 * Return: Whether any site or stack has gone.
 */
bool memalloc_sweep(struct memalloc_ledger *ledger, bool short_of_room)
{
	struct sweep sweep = {
		.ledger = ledger,
		.pinned_below = memalloc_views_begin_sweep(&ledger->views),
		.short_of_room = short_of_room,
	};

	memalloc_counters_flush(&ledger->counters);
	unhash_sites(&sweep);
	memalloc_labels_unhash(&ledger->labels);
	/* The stack cache and calls in progress also point to stacks. */
	if (unhash_stacks(&sweep)) {
		memalloc_unwind_forget(&ledger->unwinder);
		/* Pairs with the acquire in memalloc_tracker_save_stack(). */
		smp_store_release(&ledger->stack_sweeps,
				  ledger->stack_sweeps + 1);
	}

	memalloc_sites_wait_for_unhashed(&ledger->sites);
	memalloc_counters_flush(&ledger->counters);
	reap_sites(&sweep);
	memalloc_labels_reap(&ledger->labels);
	reap_stacks(&sweep);
	memalloc_sites_trim(&ledger->sites);
	memalloc_views_end_sweep(&ledger->views);
	return sweep.freed;
}
