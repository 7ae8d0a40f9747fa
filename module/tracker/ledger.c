// SPDX-License-Identifier: GPL-2.0
/* Makes the tables as one set, and frees them. */
#include <linux/module.h>

#include "base/budget.h"
#include "tracker/upkeep.h"

#define OBJECTS_RESERVE_BYTES SZ_4M

/* Context: the task that loads or unloads a module. */
static int follow_module(struct notifier_block *block, unsigned long state,
			 void *module)
{
	struct memalloc_ledger *ledger =
		container_of(block, struct memalloc_ledger, module_notifier);
	bool retired;

	if (module == THIS_MODULE)
		return NOTIFY_DONE;
	retired = memalloc_names_follow_module(&ledger->names, &ledger->stacks,
					       module, state);
	/* New code at a cached address may have a different frame size. */
	if (retired || state == MODULE_STATE_COMING)
		memalloc_unwind_forget(&ledger->unwinder);
	return NOTIFY_OK;
}

static int init_cpus(struct memalloc_ledger *ledger)
{
	ledger->losses = memalloc_budget_alloc_percpu(&memalloc_budget,
						      sizeof(*ledger->losses));
	ledger->cpus = memalloc_budget_alloc_percpu(&memalloc_budget,
						    sizeof(*ledger->cpus));
	return ledger->losses && ledger->cpus ? 0 : -ENOMEM;
}

static int init_tables(struct memalloc_ledger *ledger, unsigned int depth)
{
	struct memalloc_growth *growth = &ledger->growth;

	ledger->unwinder.stacks = &ledger->stacks;
	ledger->unwinder.losses = ledger->losses;
	ledger->pages.objects = &ledger->objects;
	ledger->pages.counters = &ledger->counters;
	ledger->pages.losses = ledger->losses;
	growth->refill = memalloc_upkeep_refill;
	growth->tidy = memalloc_upkeep_tidy;

	if (memalloc_growth_start(growth) ||
	    memalloc_names_init(&ledger->names) ||
	    memalloc_labels_init(&ledger->labels, growth) ||
	    memalloc_stacks_init(&ledger->stacks, depth, growth) ||
	    memalloc_unwind_init(&ledger->unwinder, growth) ||
	    memalloc_sites_init(&ledger->sites, growth) ||
	    memalloc_counters_init(&ledger->counters, &ledger->sites) ||
	    memalloc_objects_init(&ledger->objects, OBJECTS_RESERVE_BYTES,
				  growth))
		return -ENOMEM;
	return memalloc_pages_init(&ledger->pages, growth);
}

/**
 * memalloc_ledger_create() - make a set of empty tables
 * @depth: the frames that reports show
 *
 * Context: Process. Sleeps. The caller serializes.
 * Return: A ledger to be retired, or NULL for want of memory.
 */
struct memalloc_ledger *memalloc_ledger_create(unsigned int depth)
{
	struct memalloc_ledger *ledger =
		memalloc_budget_alloc(&memalloc_budget, sizeof(*ledger));
	static u32 generation;

	if (!ledger)
		return NULL;
	kref_init(&ledger->users);
	init_rwsem(&ledger->walk_lock);
	memalloc_views_init(&ledger->views);
	if (init_cpus(ledger) || init_tables(ledger, depth)) {
		memalloc_ledger_retire(ledger);
		return NULL;
	}
	ledger->generation = ++generation;
	ledger->started = jiffies;
	ledger->last_sweep.when = ledger->started;
	return ledger;
}

/**
 * memalloc_ledger_go_live() - from now on, follow modules and give memory back
 * @ledger: one that is about to get real stacks
 *
 * Context: Process, but not a module notifier. May sleep.
 */
void memalloc_ledger_go_live(struct memalloc_ledger *ledger)
{
	ledger->module_notifier.notifier_call = follow_module;
	register_module_notifier(&ledger->module_notifier);
	memalloc_patches_read(&ledger->names.patches);
	WRITE_ONCE(ledger->live, true);
}

static void release(struct kref *users)
{
	struct memalloc_ledger *ledger =
		container_of(users, struct memalloc_ledger, users);

	if (ledger->live)
		unregister_module_notifier(&ledger->module_notifier);
	memalloc_kmem_destroy(&ledger->kmem);
	memalloc_counters_destroy(&ledger->counters);
	memalloc_sites_destroy(&ledger->sites);
	memalloc_unwind_destroy(&ledger->unwinder);
	memalloc_stacks_destroy(&ledger->stacks);
	memalloc_labels_destroy(&ledger->labels);
	memalloc_names_destroy(&ledger->names);
	memalloc_budget_free_percpu(&memalloc_budget, ledger->cpus,
				    sizeof(*ledger->cpus));
	memalloc_budget_free_percpu(&memalloc_budget, ledger->losses,
				    sizeof(*ledger->losses));
	memalloc_budget_free(&memalloc_budget, ledger, sizeof(*ledger));
}

/**
 * memalloc_ledger_put() - drop a reference
 * @ledger: the ledger, or NULL
 *
 * Context: Process. May sleep.
 */
void memalloc_ledger_put(struct memalloc_ledger *ledger)
{
	if (ledger)
		kref_put(&ledger->users, release);
}

/**
 * memalloc_ledger_retire() - free the live objects, and drop the first reference
 * @ledger: one that no hook can reach any more
 *
 * Open reports keep the stacks and names that they are still printing.
 *
 * Context: Process. Sleeps.
 */
void memalloc_ledger_retire(struct memalloc_ledger *ledger)
{
	memalloc_growth_stop(&ledger->growth);
	down_write(&ledger->walk_lock);
	ledger->retired = true;
	memalloc_objects_destroy(&ledger->pages.map);
	memalloc_objects_destroy(&ledger->objects);
	up_write(&ledger->walk_lock);
	memalloc_ledger_put(ledger);
}

/**
 * memalloc_ledger_walk() - visit every live allocation
 * @ledger: the ledger; a retired one has no allocations left
 * @visit: called with each record
 * @data: passed on
 *
 * Context: Process. May sleep.
 */
void memalloc_ledger_walk(struct memalloc_ledger *ledger,
			  memalloc_pool_visit_t *visit, void *data)
{
	down_read(&ledger->walk_lock);
	if (!ledger->retired)
		memalloc_pool_walk(&ledger->objects.pool, visit, data);
	up_read(&ledger->walk_lock);
}
