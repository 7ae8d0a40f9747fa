// SPDX-License-Identifier: GPL-2.0
/*
 * Reclaims the sites, stacks, labels and names that hold nothing.
 *
 * Hooks find these without a lock, and count no references. So a sweep first
 * dooms them, by taking them out of their hashes. It waits for the hooks that may
 * have found one, and then frees those that still nothing uses. The rest go back.
 *
 * What a stack has ever allocated must not fall, or it would seem to free less
 * than it does. So a site leaves those figures to an heir: a site of the same
 * stack, size and cache, with no owners, that hooks never find.
 */
#include "tracker/sweep.h"

/**
 * struct sweep - one sweep
 * @ledger: the tables
 * @held_below: open reports hold the sites below this id
 * @short_of_room: stacks whose code is still there may go too
 * @freed: whether anything has gone
 */
struct sweep {
	struct memalloc_ledger *ledger;
	u64 held_below;
	bool short_of_room;
	bool freed;
};

static struct memalloc_site *site_of(struct memalloc_node *node)
{
	return container_of(node, struct memalloc_site, node);
}

static void need_stack(struct memalloc_stack *stack)
{
	stack->needed = true;
	stack->shown->needed = true;
}

/* An heir goes with its stack, so it keeps that only for an open report. */
static void need_parts(const struct sweep *sweep,
		       const struct memalloc_site *site)
{
	if (site->state != MEMALLOC_SITE_HEIR || site->id < sweep->held_below)
		need_stack(site->key.stack);
	if (site->key.flags & MEMALLOC_SITE_FREES)
		need_stack(site->key.freed_stack);
	memalloc_labels_need(site->facts.cache);
	memalloc_labels_need(site->facts.cgroup);
}

/* Statistics and the counts of frees are about the past, so their sites stay. */
static bool may_go(const struct sweep *sweep, struct memalloc_site *site)
{
	return site->state == MEMALLOC_SITE_FINDABLE &&
	       !(site->key.flags &
		 (MEMALLOC_SITE_COUNTED | MEMALLOC_SITE_FREER)) &&
	       memalloc_counters_is_idle(site) && site->id >= sweep->held_below;
}

static void doom_sites(const struct sweep *sweep)
{
	struct memalloc_sites *sites = &sweep->ledger->sites;
	struct memalloc_site *site;
	u32 slot;

	memalloc_for_each_site(site, sites, slot, MEMALLOC_NO_SITE) {
		if (may_go(sweep, site)) {
			memalloc_hash_remove(&sites->hash, &site->node);
			site->state = MEMALLOC_SITE_DOOMED;
		} else {
			need_parts(sweep, site);
		}
		cond_resched();
	}
}

static bool is_spent(const struct sweep *sweep,
		     const struct memalloc_stack *stack)
{
	return !stack->needed && stack->id < sweep->ledger->swept_stack_id &&
	       (sweep->short_of_room || READ_ONCE(stack->retired) ||
		(stack->flags & MEMALLOC_STACK_STUB));
}

/* A stack is newer than the one that it is shown as, so it comes first. */
static bool doom_stacks(const struct sweep *sweep)
{
	struct memalloc_stacks *stacks = &sweep->ledger->stacks;
	struct memalloc_stack *stack;
	bool any = false;

	memalloc_for_each_stack(stack, stacks) {
		stack->doomed = is_spent(sweep, stack);
		if (stack->doomed)
			memalloc_hash_remove(&stacks->hash, &stack->node);
		else
			need_stack(stack);
		any |= stack->doomed;
		cond_resched();
	}
	return any;
}

static struct memalloc_site *find_heir(const struct memalloc_site *site)
{
	struct memalloc_node *node = site->key.stack->heirs;

	while (node && (memalloc_site_shape(&site_of(node)->key) !=
				memalloc_site_shape(&site->key) ||
			site_of(node)->facts.cache != site->facts.cache))
		node = node->next;
	return node ? site_of(node) : NULL;
}

/* Returns false if the site has become an heir itself. */
static bool bequeath(struct memalloc_sites *sites, struct memalloc_site *site)
{
	struct memalloc_site *heir;

	if (!site->totals.allocs)
		return true;
	site->key.flags &= MEMALLOC_SITE_MOVABLE;
	heir = find_heir(site);
	if (heir) {
		memalloc_counters_bequeath(heir, site);
		return true;
	}
	site->key.cgroup_id = 0;
	memset(site->key.comm, 0, sizeof(site->key.comm));
	site->facts.cgroup = NULL;
	site->state = MEMALLOC_SITE_HEIR;
	site->node.next = site->key.stack->heirs;
	site->key.stack->heirs = &site->node;
	memalloc_sites_renumber(sites, site);
	return false;
}

/* Returns true if the site is gone. */
static bool reap_site(struct memalloc_sites *sites, struct memalloc_site *site)
{
	if (!memalloc_counters_is_idle(site)) {
		site->state = MEMALLOC_SITE_FINDABLE;
		memalloc_hash_restore(&sites->hash, &site->node);
		return false;
	}
	if (!bequeath(sites, site))
		return false;
	memalloc_sites_vacate(sites, site);
	return true;
}

static void reap_sites(struct sweep *sweep)
{
	struct memalloc_sites *sites = &sweep->ledger->sites;
	struct memalloc_site *site;
	u32 slot;

	memalloc_for_each_site(site, sites, slot, MEMALLOC_NO_SITE) {
		if (site->state == MEMALLOC_SITE_DOOMED &&
		    reap_site(sites, site))
			sweep->freed = true;
		else
			need_parts(sweep, site);
		cond_resched();
	}
}

static void drop_heirs(struct memalloc_sites *sites,
		       struct memalloc_stack *stack)
{
	struct memalloc_site *heir;

	while (stack->heirs) {
		heir = site_of(stack->heirs);
		stack->heirs = heir->node.next;
		memalloc_sites_vacate(sites, heir);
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
		if (stack->doomed && !stack->needed) {
			/* The newest is never doomed, so there is a newer one. */
			WRITE_ONCE(newer->older, stack->older);
			drop_heirs(&ledger->sites, stack);
			stack->node.next = gone;
			gone = &stack->node;
			continue;
		}
		if (stack->doomed)
			memalloc_hash_restore(&ledger->stacks.hash,
					      &stack->node);
		need_stack(stack);
		stack->needed = false;
		stack->doomed = false;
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
 * @short_of_room: also take stacks that may come again, and forget their past
 *
 * Context: Process. Sleeps.
 * Return: Whether any site or stack has gone.
 */
bool memalloc_sweep(struct memalloc_ledger *ledger, bool short_of_room)
{
	struct sweep sweep = {
		.ledger = ledger,
		.held_below = memalloc_views_begin_sweep(&ledger->views),
		.short_of_room = short_of_room,
	};

	memalloc_counters_flush(&ledger->counters);
	doom_sites(&sweep);
	memalloc_labels_doom(&ledger->labels);
	/* Memos and tickets are the other ways to a stack. */
	if (doom_stacks(&sweep)) {
		memalloc_unwind_forget(&ledger->unwinder);
		/* Pairs with the acquire in memalloc_tracker_begin(). */
		smp_store_release(&ledger->stack_sweeps,
				  ledger->stack_sweeps + 1);
	}

	memalloc_sites_wait_for_doomed(&ledger->sites);
	memalloc_counters_flush(&ledger->counters);
	reap_sites(&sweep);
	memalloc_labels_reap(&ledger->labels);
	reap_stacks(&sweep);
	memalloc_sites_trim(&ledger->sites);
	memalloc_views_end_sweep(&ledger->views);
	return sweep.freed;
}
