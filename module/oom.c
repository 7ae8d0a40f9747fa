// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the largest stacks when the host runs out of memory, which may be the
 * last chance to learn them. Nothing here allocates, and the locks that it takes
 * are never held by a task that waits for the OOM killer.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/oom.h>
#include <linux/ratelimit.h>

#include "oom.h"
#include "tables/roles.h"

#define STACKS_SHOWN 5
#define REPORT_INTERVAL (30 * HZ)

static struct memalloc_ledger *watched;

/* Returns all the bytes, and leaves each stack's share in it. */
static u64 add_up(struct memalloc_ledger *ledger)
{
	u32 count = memalloc_sites_count(&ledger->sites), id;
	struct memalloc_stack *stack = memalloc_stacks_newest(&ledger->stacks);
	struct memalloc_site *site;
	u64 total = 0, bytes;

	for (; stack; stack = stack->older)
		stack->oom_bytes = 0;
	ledger->stacks.unknown->oom_bytes = 0;

	memalloc_counters_flush_online(&ledger->counters);
	for (id = 0; id < count; id++) {
		site = memalloc_sites_get(&ledger->sites, id);
		bytes = memalloc_counters_read(site).bytes * site->key.weight;
		if (!bytes || (site->key.flags & MEMALLOC_SITE_FREES))
			continue;
		memalloc_roles_get(&ledger->names, site->key.stack, false);
		if (memalloc_roles_class(site) == MEMALLOC_CLASS_BACKING)
			continue;
		site->key.stack->shown->oom_bytes += bytes;
		total += bytes;
		cond_resched();
	}
	return total;
}

static struct memalloc_stack *largest(struct memalloc_ledger *ledger)
{
	struct memalloc_stack *stack = memalloc_stacks_newest(&ledger->stacks);
	struct memalloc_stack *best = ledger->stacks.unknown;

	for (; stack; stack = stack->older) {
		if (stack->oom_bytes > best->oom_bytes)
			best = stack;
	}
	return best;
}

static void print_stack(struct memalloc_ledger *ledger,
			struct memalloc_stack *stack, unsigned int rank)
{
	const struct memalloc_role *role =
		memalloc_roles_get(&ledger->names, stack, false);
	char text[MEMALLOC_FRAME_TEXT_MAX];
	struct memalloc_symbol symbol;
	unsigned int i;

	pr_info("Top %u stack: %lluB, stack_id %u%s\n", rank, stack->oom_bytes,
		stack->id, role->depth ? "" : ", unknown stack");
	mutex_lock(&ledger->names.lock);
	for (i = role->first; i < role->depth; i++) {
		memalloc_names_peek(&ledger->names, stack, i, &symbol);
		pr_info("    %s\n", memalloc_symbol_format(&symbol, text));
	}
	mutex_unlock(&ledger->names.lock);
}

/* Context: a task that has run out of memory; the OOM lock admits one. */
static int report(struct notifier_block *block, unsigned long unused,
		  void *freed)
{
	static DEFINE_RATELIMIT_STATE(limit, REPORT_INTERVAL, 1);
	struct memalloc_stack *stack;
	unsigned int rank;

	if (!__ratelimit(&limit))
		return NOTIFY_DONE;
	pr_info("out of memory with %lluB outstanding since tracking began\n",
		add_up(watched));
	for (rank = 1; rank <= STACKS_SHOWN; rank++) {
		stack = largest(watched);
		if (!stack->oom_bytes)
			break;
		print_stack(watched, stack, rank);
		stack->oom_bytes = 0;
	}
	return NOTIFY_OK;
}

static struct notifier_block oom_news = { .notifier_call = report };

/**
 * memalloc_oom_watch() - report on a ledger whenever memory runs out
 * @ledger: one that lives until memalloc_oom_unwatch()
 *
 * Context: Process. May sleep.
 */
void memalloc_oom_watch(struct memalloc_ledger *ledger)
{
	watched = ledger;
	register_oom_notifier(&oom_news);
}

/* Context: Process. Waits for a report in progress. */
void memalloc_oom_unwatch(void)
{
	unregister_oom_notifier(&oom_news);
	watched = NULL;
}
