/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_REPORTS_RANKING_H
#define MEMALLOC_REPORTS_RANKING_H

#include <linux/seq_file.h>

#include "reports/snapshot.h"

/* Ends a chain of rows. */
#define MEMALLOC_NO_ROW U32_MAX

/* What one stack holds. @first_row starts the chain of its rows. */
struct memalloc_group {
	struct memalloc_stack *stack;
	u64 identity;
	struct memalloc_amount held;
	u32 first_row;
};

/**
 * struct memalloc_ranking - a snapshot's outstanding memory by stack
 * @snapshot: the snapshot, which it owns
 * @next_row: for each row, the next of the same stack
 * @groups: the stacks that hold anything; largest first once sorted
 * @count: how many
 */
struct memalloc_ranking {
	struct memalloc_snapshot *snapshot;
	u32 *next_row;
	struct memalloc_group *groups;
	u32 count;
};

int memalloc_ranking_take(struct memalloc_ranking *ranking);
void memalloc_ranking_sort(struct memalloc_ranking *ranking);
void memalloc_ranking_free(void *state);
void memalloc_ranking_show_closing(struct seq_file *out,
				   const struct memalloc_ranking *ranking);

#endif /* MEMALLOC_REPORTS_RANKING_H */
