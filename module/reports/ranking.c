// SPDX-License-Identifier: GPL-2.0
/* Sums a snapshot by stack, and writes the lines that close every report. */
#include <linux/jhash.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "base/text.h"
#include "reports/ranking.h"

static bool is_ranked(const struct memalloc_row *row)
{
	return row->kind == MEMALLOC_ROW_RANKED && row->held.objects;
}

/*
 * Returns the key by which stacks are grouped. A module that is reloaded has new
 * addresses, and so new stacks; hashing the frames' names puts them in one group.
 */
static u64 identity(const struct memalloc_snapshot *snapshot,
		    struct memalloc_stack *stack)
{
	const struct memalloc_role *role =
		memalloc_snapshot_role(snapshot, stack);
	struct memalloc_symbol symbol;
	u64 hash = 0;
	unsigned int i;

	if (!snapshot->unloads || role->module == role->depth)
		return stack->id;
	for (i = role->first; i < role->depth; i++) {
		memalloc_snapshot_frame(snapshot, stack, i, &symbol);
		hash = memalloc_hash_mix(
			hash, (u64)jhash(symbol.module, strlen(symbol.module),
					 0) << 32 |
				      jhash(symbol.name, strlen(symbol.name),
					    symbol.offset));
	}
	/* The top bit keeps a hash apart from every stack id. */
	return hash | BIT_ULL(63);
}

/* An open hash table of 2^@bits slots, which is never more than half full. */
struct group_index {
	struct memalloc_group **slots;
	unsigned int bits;
};

static struct memalloc_group *find_group(struct memalloc_ranking *ranking,
					 const struct group_index *index,
					 struct memalloc_stack *stack)
{
	u64 key = identity(ranking->snapshot, stack);
	u32 slot = hash_64(key, index->bits);
	struct memalloc_group *group;

	while ((group = index->slots[slot]) && group->identity != key)
		slot = (slot + 1) % BIT(index->bits);
	if (!group) {
		group = &ranking->groups[ranking->count++];
		group->identity = key;
		group->first_row = MEMALLOC_NO_ROW;
		index->slots[slot] = group;
	}
	if (!group->stack || stack->id > group->stack->id)
		group->stack = stack;
	return group;
}

static int group_rows(struct memalloc_ranking *ranking, u32 stacks)
{
	const struct memalloc_snapshot *snapshot = ranking->snapshot;
	struct group_index index = { .bits = order_base_2(stacks) + 1 };
	const struct memalloc_row *row;
	struct memalloc_group *group;
	u32 i;

	index.slots = memalloc_alloc_uncharged(BIT(index.bits), sizeof(group));
	if (!index.slots)
		return -ENOMEM;
	for (i = 0; i < snapshot->count; i++) {
		row = &snapshot->rows[i];
		if (!is_ranked(row))
			continue;
		group = find_group(ranking, &index,
				   row->site->key.stack->shown);
		ranking->next_row[i] = group->first_row;
		group->first_row = i;
		memalloc_amount_add(&group->held, &row->held);
		cond_resched();
	}
	kvfree(index.slots);
	return 0;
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
	struct memalloc_snapshot *snapshot =
		memalloc_snapshot_take(&memalloc_default_query);
	u32 stacks;

	ranking->snapshot = snapshot;
	if (!snapshot)
		return -ENOMEM;
	if (!snapshot->status.ledger)
		return 0;

	/*
	 * The snapshot's stacks cannot be swept, so this bounds them. Add the
	 * unknown one.
	 */
	stacks = READ_ONCE(snapshot->status.ledger->stacks.count) + 1;
	ranking->next_row =
		memalloc_alloc_uncharged(snapshot->count, sizeof(u32));
	ranking->groups =
		memalloc_alloc_uncharged(stacks, sizeof(*ranking->groups));
	if (!ranking->next_row || !ranking->groups)
		return -ENOMEM;
	return group_rows(ranking, stacks);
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

/* Context: Process. Takes a struct memalloc_ranking, as the release of a file. */
void memalloc_ranking_free(void *state)
{
	struct memalloc_ranking *ranking = state;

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
