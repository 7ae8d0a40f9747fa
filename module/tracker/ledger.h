/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TRACKER_LEDGER_H
#define MEMALLOC_TRACKER_LEDGER_H

#include <linux/kref.h>
#include <linux/notifier.h>

#include "tables/growth.h"
#include "tables/labels.h"
#include "tables/names.h"
#include "tables/pages.h"
#include "tables/views.h"
#include "tracker/kmem.h"
#include "unwind/unwind.h"

/* Each CPU's own, under the guard. */
struct memalloc_ledger_cpu {
	char path[MEMALLOC_LABEL_MAX];
};

/**
 * struct memalloc_last_sweep - what decides when the next is due
 * @when: it ended, in jiffies
 * @rest: the jiffies to wait before the next, if room is short
 * @bytes: of the sites, stacks and labels that it left
 * @lost_stacks: the stacks that had been lost by then
 * @lost_others: the objects and owners that had been lost by then
 */
struct memalloc_last_sweep {
	unsigned long when;
	unsigned long rest;
	size_t bytes;
	u64 lost_stacks;
	u64 lost_others;
};

/**
 * struct memalloc_ledger - everything recorded between two resets
 * @losses: losses and other counts
 * @cpus: a buffer for a cgroup's path
 * @generation: tells it from earlier ledgers
 * @stack_sweeps: how many sweeps have unhashed a stack
 * @classify_pages: hooks want the class of new page sites, to filter by it
 * @counters: changes to the sites' totals
 * @unwinder: finds stacks
 * @sites: the sites
 * @objects: live allocations
 * @pages: runs of live pages
 * @stacks: the stacks
 * @labels: cache and cgroup names
 * @names: frame names
 * @kmem: what the "statistics" setting counts
 * @started: when, in jiffies
 * @has_unclassified: some stack of pages may lack its role
 * @live: it follows modules, and gives memory back
 * @views: of open reports
 * @swept_stack_id: the newest stack at the last sweep; newer ones stay
 * @last_sweep: only the growth worker uses it
 * @growth: grows and shrinks all the above
 * @module_notifier: keeps names and the stack cache right as modules come and go
 * @walk_lock: held for reading to walk @objects, and for writing to move or free
 *	them
 * @retired: @objects and @pages are gone; reports may still use the rest
 * @users: the tracker, and every open report
 */
struct memalloc_ledger {
	struct memalloc_losses __percpu *losses;
	struct memalloc_ledger_cpu __percpu *cpus;
	u32 generation;
	u32 stack_sweeps;
	bool classify_pages;
	struct memalloc_counters counters;
	struct memalloc_unwinder unwinder;
	struct memalloc_sites sites;
	struct memalloc_objects objects;
	struct memalloc_pages pages;
	struct memalloc_stacks stacks;
	struct memalloc_labels labels;
	struct memalloc_names names;
	struct memalloc_kmem kmem;
	unsigned long started;
	bool has_unclassified;
	bool live;
	struct memalloc_views views;
	u32 swept_stack_id;
	struct memalloc_last_sweep last_sweep;
	struct memalloc_growth growth;
	struct notifier_block module_notifier;
	struct rw_semaphore walk_lock;
	bool retired;
	struct kref users;
};

struct memalloc_ledger *memalloc_ledger_create(unsigned int depth);
void memalloc_ledger_go_live(struct memalloc_ledger *ledger);
void memalloc_ledger_retire(struct memalloc_ledger *ledger);
void memalloc_ledger_put(struct memalloc_ledger *ledger);
void memalloc_ledger_walk(struct memalloc_ledger *ledger,
			  memalloc_pool_visit_t *visit, void *data);

static inline struct memalloc_ledger *
memalloc_ledger_get(struct memalloc_ledger *ledger)
{
	if (ledger)
		kref_get(&ledger->users);
	return ledger;
}

#endif /* MEMALLOC_TRACKER_LEDGER_H */
