/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_REPORTS_SNAPSHOT_H
#define MEMALLOC_REPORTS_SNAPSHOT_H

#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/slab.h>
#include <memalloc/abi.h>

#include "base/budget.h"
#include "reports/gaps.h"
#include "reports/pins.h"
#include "tables/roles.h"

/* As min_age_ms in a query: use the setting of that name. */
#define MEMALLOC_AGE_AS_SET U64_MAX

/**
 * struct memalloc_query - which allocations a snapshot counts
 * @min_age_ms: only those at least this old
 * @before_ms: only those made earlier than this after the start; or U64_MAX
 * @cohort_start_ms: when cohort 1 began, after the start
 * @cohort_ms: how long each cohort is; or 0 to count none
 * @user_pins: the cohorts of anonymous pages have only those that are pinned
 * @ages: also find each site's oldest and newest
 */
struct memalloc_query {
	u64 min_age_ms;
	u64 before_ms;
	u64 cohort_start_ms;
	u64 cohort_ms;
	bool user_pins;
	bool ages;
};

extern const struct memalloc_query memalloc_default_query;

/* Outstanding memory, scaled up if sampled. @variance is of @bytes. */
struct memalloc_amount {
	u64 bytes;
	u64 objects;
	u64 variance;
};

enum memalloc_row_kind {
	MEMALLOC_ROW_HIDDEN, /* memalloc's own, or left out by a setting. */
	MEMALLOC_ROW_RANKED,
	MEMALLOC_ROW_BACKING,
	MEMALLOC_ROW_FREES,
};

/**
 * struct memalloc_cohorts - a site's records by time of allocation, unscaled
 * @check: for reclaimable memory; only objects that it finds pinned are counted
 * @bytes: of all that is counted
 * @dirty_bytes: of the objects that are not counted, those that need writeback
 * @objects: in each cohort
 */
struct memalloc_cohorts {
	enum memalloc_pin (*check)(unsigned long key);
	u64 bytes;
	u64 dirty_bytes;
	u32 objects[MEMALLOC_COHORTS];
};

/* One site, as it stood. */
struct memalloc_row {
	struct memalloc_site *site;
	struct memalloc_amount held;
	u64 alloc_bytes;
	u64 allocs;
	u64 oldest_ms;
	u64 newest_ms;
	struct memalloc_cohorts *cohorts;
	enum memalloc_row_kind kind;
	enum memalloc_class class;
};

/**
 * struct memalloc_snapshot - a copy of every figure, for one open file
 * @status: the state, and the ledger if there is one
 * @view: keeps the sites, with their stacks and names
 * @query: what was counted
 * @now: when it was taken, in jiffies
 * @elapsed_ms: since the ledger began
 * @memory_bytes: memalloc's own
 * @unloads: how many module unloads have changed the names of frames
 * @sampled: some figures are estimates
 * @shows_addresses: the reader may see them
 * @allocators: the ranked rows of each allocator
 * @outstanding: all the ranked rows
 * @backing: all the backing rows
 * @count: how many @rows there are
 * @rows: one for each site of @view, by slot
 * @cohorts: what @rows point to, if the query has cohorts
 */
struct memalloc_snapshot {
	struct memalloc_status status;
	struct memalloc_view view;
	struct memalloc_query query;
	unsigned long now;
	u64 elapsed_ms;
	size_t memory_bytes;
	u32 unloads;
	bool sampled;
	bool shows_addresses;
	struct memalloc_amount allocators[MEMALLOC_ALLOCATORS];
	struct memalloc_amount outstanding;
	struct memalloc_amount backing;
	u32 count;
	struct memalloc_row *rows;
	struct memalloc_cohorts *cohorts;
};

struct memalloc_snapshot *
memalloc_snapshot_take(const struct memalloc_query *query);
void memalloc_snapshot_free(struct memalloc_snapshot *snapshot);

const struct memalloc_role *
memalloc_snapshot_role(const struct memalloc_snapshot *snapshot,
		       struct memalloc_stack *stack);
void memalloc_snapshot_frame(const struct memalloc_snapshot *snapshot,
			     const struct memalloc_stack *stack,
			     unsigned int frame,
			     struct memalloc_symbol *symbol);
void memalloc_snapshot_module(const struct memalloc_snapshot *snapshot,
			      struct memalloc_stack *stack,
			      struct memalloc_symbol *symbol);
const char *memalloc_snapshot_state(const struct memalloc_snapshot *snapshot);
const char *
memalloc_snapshot_allocator_state(const struct memalloc_snapshot *snapshot,
				  enum memalloc_allocator allocator);

static inline void memalloc_amount_add(struct memalloc_amount *sum,
				       const struct memalloc_amount *part)
{
	sum->bytes += part->bytes;
	sum->objects += part->objects;
	if (check_add_overflow(sum->variance, part->variance, &sum->variance))
		sum->variance = U64_MAX;
}

/* One standard deviation, in bytes. */
static inline u64 memalloc_amount_error(const struct memalloc_amount *amount)
{
	return int_sqrt(amount->variance);
}

#endif /* MEMALLOC_REPORTS_SNAPSHOT_H */
