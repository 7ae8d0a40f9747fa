// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the largest stacks when the host runs out of memory, which may be the
 * last chance to learn them: a worker would not run before a panic.
 *
 * The OOM killer waits for this, and any task may be waiting for the killer. So
 * nothing here allocates, sleeps, or waits for a lock or for another CPU.
 */
#include <linux/jiffies.h>
#include <linux/moduleparam.h>
#include <linux/ratelimit.h>

#include "base/budget.h"
#include "control/oom.h"
#include "tables/roles.h"

#define STACKS_SHOWN 5
#define REPORT_INTERVAL (30 * HZ)
#define TIME_ALLOWED HZ

/* A plain parameter, not a setting, so that a reader's session cannot override it. */
static bool oom_dump = true;
module_param(oom_dump, bool, 0600);
MODULE_PARM_DESC(oom_dump, "Log the largest stacks when memory runs out");

/*
 * Sums the bytes held into @total and each stack's oom_bytes. Returns false if
 * time ran out.
 */
static bool add_up(struct memalloc_ledger *ledger, u64 *total)
{
	unsigned long deadline = jiffies + TIME_ALLOWED;
	struct memalloc_stack *stack;
	struct memalloc_site *site;
	enum memalloc_class class;
	u64 bytes;
	u32 slot;

	memalloc_for_each_stack(stack, &ledger->stacks)
		stack->oom_bytes = 0;
	ledger->stacks.unknown->oom_bytes = 0;

	memalloc_for_each_site(site, &ledger->sites, slot, MEMALLOC_NO_SITE) {
		if (time_after(jiffies, deadline))
			return false;
		if (site->key.flags & MEMALLOC_SITE_COUNTS_FREES)
			continue;
		bytes = memalloc_counters_peek(&ledger->counters, site) *
			site->key.weight;
		if (!bytes)
			continue;
		class = memalloc_roles_peek_class(&ledger->names, site);
		if (class == MEMALLOC_CLASS_BACKING ||
		    class == MEMALLOC_CLASS_BALLOON)
			continue;
		site->key.stack->shown->oom_bytes += bytes;
		*total += bytes;
	}
	return true;
}

static struct memalloc_stack *largest(struct memalloc_ledger *ledger)
{
	struct memalloc_stack *best = ledger->stacks.unknown, *stack;

	memalloc_for_each_stack(stack, &ledger->stacks) {
		if (stack->oom_bytes > best->oom_bytes)
			best = stack;
	}
	return best;
}

static void print_stack(struct memalloc_ledger *ledger,
			struct memalloc_stack *stack, unsigned int rank)
{
	struct memalloc_role role = memalloc_roles_peek(&ledger->names, stack);
	char text[MEMALLOC_FRAME_TEXT_MAX];
	struct memalloc_symbol symbol;
	unsigned int i;

	pr_info("Top %u stack: %lluB, stack_id %u%s\n", rank, stack->oom_bytes,
		stack->id, role.depth ? "" : ", unknown stack");
	for (i = role.first; i < role.depth; i++) {
		memalloc_names_peek(&ledger->names, stack, i, &symbol);
		pr_info("    %s\n", memalloc_symbol_format(&symbol, text));
	}
}

/* Context: a task that has run out of memory, and holds the OOM lock. */
void memalloc_oom_report(struct memalloc_ledger *ledger)
{
	static DEFINE_RATELIMIT_STATE(limit, REPORT_INTERVAL, 1);
	struct memalloc_losses losses;
	struct memalloc_stack *stack;
	unsigned int rank;
	u64 total = 0;
	bool whole;

	if (!READ_ONCE(oom_dump) || !__ratelimit(&limit))
		return;
	rcu_read_lock(); /* Keeps a sweep from freeing stacks and sites. */
	whole = add_up(ledger, &total);
	pr_info("out of memory with %lluB outstanding since tracking began\n",
		total);
	pr_info("memalloc's own tables take %zuB\n",
		memalloc_budget_used(&memalloc_budget));
	memalloc_losses_sum(ledger->losses, &losses);
	if (losses.lost_count[MEMALLOC_LOST_OBJECTS])
		pr_info("these are lower bounds: allocations of %lluB did not fit in the tables\n",
			losses.lost_bytes[MEMALLOC_LOST_OBJECTS]);
	if (!whole)
		pr_info("these are lower bounds: there was no time to count every stack\n");
	for (rank = 1; rank <= STACKS_SHOWN; rank++) {
		stack = largest(ledger);
		if (!stack->oom_bytes)
			break;
		print_stack(ledger, stack, rank);
		stack->oom_bytes = 0;
	}
	rcu_read_unlock();
}
