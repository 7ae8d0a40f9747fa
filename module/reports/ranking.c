// SPDX-License-Identifier: GPL-2.0
/* Sums a snapshot by stack, and writes the lines that close every report. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/xarray.h>

#include "base/text.h"
#include "reports/ranking.h"

static bool is_ranked(const struct memalloc_row *row)
{
	return row->kind == MEMALLOC_ROW_RANKED && row->held.objects;
}

static struct memalloc_group *find_group(struct memalloc_ranking *ranking,
					 struct xarray *by_stack_id,
					 struct memalloc_stack *stack)
{
	struct memalloc_group *group = xa_load(by_stack_id, stack->id);

	if (group)
		return group;
	group = &ranking->groups[ranking->count++];
	group->stack = stack;
	group->first_row = MEMALLOC_NO_ROW;
	if (xa_insert(by_stack_id, stack->id, group, GFP_KERNEL | __GFP_NOWARN))
		return NULL;
	return group;
}

static int group_rows(struct memalloc_ranking *ranking)
{
	const struct memalloc_snapshot *snapshot = ranking->snapshot;
	const struct memalloc_row *row;
	struct memalloc_group *group;
	struct xarray by_stack_id;
	u32 i;

	xa_init(&by_stack_id);
	for (i = 0; i < snapshot->count; i++) {
		row = &snapshot->rows[i];
		if (!is_ranked(row))
			continue;
		group = find_group(ranking, &by_stack_id,
				   row->site->key.stack->shown);
		if (!group)
			break;
		ranking->next_row[i] = group->first_row;
		group->first_row = i;
		memalloc_amount_add(&group->held, &row->held);
		cond_resched();
	}
	xa_destroy(&by_stack_id);
	return i < snapshot->count ? -ENOMEM : 0;
}

/**
 * memalloc_ranking_take() - take a snapshot, and sum it by stack
 * @ranking: zeroed; to be freed even after a failure
 *
 * Context: Process. Sleeps.
 * Return: 0 or -ENOMEM.
 */
int memalloc_ranking_take(struct memalloc_ranking *ranking)
{
	struct memalloc_snapshot *snapshot = memalloc_snapshot_take(NULL);
	u32 stacks;

	ranking->snapshot = snapshot;
	if (!snapshot)
		return -ENOMEM;
	if (!snapshot->status.ledger)
		return 0;

	/* Those of the snapshot are all still there, beside the unknown stack. */
	stacks = READ_ONCE(snapshot->status.ledger->stacks.count) + 1;
	ranking->next_row =
		memalloc_snapshot_array(snapshot->count, sizeof(u32));
	ranking->groups =
		memalloc_snapshot_array(stacks, sizeof(*ranking->groups));
	if (!ranking->next_row || !ranking->groups)
		return -ENOMEM;
	return group_rows(ranking);
}

static int compare_groups(const void *left, const void *right)
{
	const struct memalloc_group *a = left, *b = right;

	cond_resched();
	if (a->held.bytes != b->held.bytes)
		return a->held.bytes < b->held.bytes ? 1 : -1;
	return a->stack->id < b->stack->id ? -1 : 1;
}

/* Context: Process. May sleep. */
void memalloc_ranking_sort(struct memalloc_ranking *ranking)
{
	sort(ranking->groups, ranking->count, sizeof(*ranking->groups),
	     compare_groups, NULL);
}

void memalloc_ranking_free(struct memalloc_ranking *ranking)
{
	kvfree(ranking->groups);
	kvfree(ranking->next_row);
	memalloc_snapshot_free(ranking->snapshot);
}

static void show_caveats(struct seq_file *out,
			 const struct memalloc_snapshot *snapshot)
{
	if (snapshot->status.state == MEMALLOC_IDLE)
		seq_puts(out,
			 "Nothing is being tracked: write start to control.\n");
	memalloc_gaps_show_text(out, &snapshot->status);
	if (snapshot->sampled)
		seq_printf(
			out,
			"Sampled: these figures are estimates. The total's standard error is %lluB.\n",
			memalloc_amount_error(&snapshot->outstanding));
	if (snapshot->backing.bytes) {
		seq_puts(out, "Backing pages, not counted again: ");
		memalloc_text_size(out, snapshot->backing.bytes);
		seq_puts(out, ".\n");
	}
}

/**
 * memalloc_ranking_show_closing() - write the caveats, and then the totals
 * @out: a report for people
 * @ranking: what it shows
 *
 * Context: Process.
 */
void memalloc_ranking_show_closing(struct seq_file *out,
				   const struct memalloc_ranking *ranking)
{
	const struct memalloc_snapshot *snapshot = ranking->snapshot;
	const u64 *lost = snapshot->status.losses.lost_count;

	show_caveats(out, snapshot);
	seq_puts(out, "Outstanding: ");
	if (lost[MEMALLOC_LOST_OBJECTS] || lost[MEMALLOC_LOST_MISSED_CALLS])
		seq_puts(out, "at least ");
	memalloc_text_size(out, snapshot->outstanding.bytes);
	seq_printf(out,
		   " in %llu allocations from %u stacks. Lost events: %llu.\n",
		   snapshot->outstanding.objects, ranking->count,
		   memalloc_gaps_lost(&snapshot->status));
}
