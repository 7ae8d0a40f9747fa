// SPDX-License-Identifier: GPL-2.0
/* Copies the counters, so that a report is printed with no table held. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "base/budget.h"
#include "base/text.h"
#include "reports/ages.h"

const struct memalloc_query memalloc_default_query = {
	.min_age_ms = MEMALLOC_AGE_AS_SET,
	.before_ms = U64_MAX,
};

const struct memalloc_role *
memalloc_snapshot_role(const struct memalloc_snapshot *snapshot,
		       struct memalloc_stack *stack)
{
	return memalloc_roles_get(&snapshot->status.ledger->names, stack);
}

/* Context: Process. Names one frame of a stack in the snapshot. */
void memalloc_snapshot_frame(const struct memalloc_snapshot *snapshot,
			     const struct memalloc_stack *stack,
			     unsigned int frame, struct memalloc_symbol *symbol)
{
	struct memalloc_names *names = &snapshot->status.ledger->names;

	mutex_lock(&names->lock);
	memalloc_names_get(names, stack, frame, symbol);
	mutex_unlock(&names->lock);
}

/**
 * memalloc_snapshot_module() - name the module that holds a stack's memory
 * @snapshot: the snapshot
 * @stack: one of its stacks
 * @symbol: the innermost frame in a module; or else any frame, or none
 *
 * Context: Process. May sleep.
 */
void memalloc_snapshot_module(const struct memalloc_snapshot *snapshot,
			      struct memalloc_stack *stack,
			      struct memalloc_symbol *symbol)
{
	const struct memalloc_role *role =
		memalloc_snapshot_role(snapshot, stack);

	if (role->module < role->depth)
		memalloc_snapshot_frame(snapshot, stack, role->module, symbol);
	else if (stack->shown->depth)
		memalloc_snapshot_frame(snapshot, stack, 0, symbol);
	else
		memset(symbol, 0, sizeof(*symbol));
	memalloc_patches_undo(&snapshot->status.ledger->names.patches, symbol);
	/* If no module owns the stack, a frame in a live patch is patched kernel code. */
	if (role->module == role->depth)
		symbol->module[0] = '\0';
}

static bool in_wanted_module(const struct memalloc_snapshot *snapshot,
			     struct memalloc_stack *stack)
{
	const char *wanted = snapshot->status.settings->module;
	struct memalloc_symbol symbol;

	if (!*wanted)
		return true;
	memalloc_snapshot_module(snapshot, stack, &symbol);
	return !strcmp(memalloc_symbol_module(&symbol), wanted);
}

static enum memalloc_row_kind classify_row(struct memalloc_snapshot *snapshot,
					   struct memalloc_row *row)
{
	const struct memalloc_site_key *key = &row->site->key;

	if (key->flags & MEMALLOC_SITE_COUNTS_FREES)
		return MEMALLOC_ROW_FREES;
	memalloc_snapshot_role(snapshot, key->stack);
	row->class = memalloc_roles_class(row->site);

	if (key->stack == snapshot->status.ledger->stacks.own ||
	    row->class == MEMALLOC_CLASS_BALLOON ||
	    !memalloc_filter_wants_class(&snapshot->status.settings->filter,
					 row->class) ||
	    !in_wanted_module(snapshot, key->stack))
		return MEMALLOC_ROW_HIDDEN;
	return row->class == MEMALLOC_CLASS_BACKING ? MEMALLOC_ROW_BACKING :
						      MEMALLOC_ROW_RANKED;
}

static void copy_counters(struct memalloc_snapshot *snapshot)
{
	struct memalloc_ledger *ledger = snapshot->status.ledger;
	struct memalloc_totals totals;
	struct memalloc_row *row = snapshot->rows;
	u32 slot = 0;

	memalloc_counters_flush(&ledger->counters);
	for (; row < snapshot->rows + snapshot->count; row++) {
		row->site = memalloc_sites_next(&ledger->sites, &slot,
						snapshot->view.end_id);
		totals = memalloc_counters_read(row->site);
		row->held.bytes = totals.bytes;
		row->held.objects = totals.objects;
		row->alloc_bytes = totals.alloc_bytes;
		row->allocs = totals.allocs;
		row->kind = classify_row(snapshot, row);
		cond_resched();
	}
}

/* A sample of s bytes, taken one time in w, has variance s * s * w * (w - 1). */
static void scale(struct memalloc_row *row)
{
	u64 weight = row->site->key.weight, mean = 0, each;

	if (row->held.objects)
		mean = row->held.bytes / row->held.objects;
	each = (mean * weight) * (mean * (weight - 1));
	if (check_mul_overflow(each, row->held.objects, &row->held.variance))
		row->held.variance = U64_MAX;
	row->held.bytes *= weight;
	row->held.objects *= weight;
	row->alloc_bytes *= weight;
	row->allocs *= weight;
}

static void add_up(struct memalloc_snapshot *snapshot)
{
	struct memalloc_row *row = snapshot->rows;

	for (; row < snapshot->rows + snapshot->count; row++) {
		if (row->site->key.weight > 1) {
			scale(row);
			snapshot->sampled |= !!row->held.bytes;
		}
		if (row->kind == MEMALLOC_ROW_BACKING)
			memalloc_amount_add(&snapshot->backing, &row->held);
		if (row->kind == MEMALLOC_ROW_RANKED) {
			memalloc_amount_add(&snapshot->outstanding, &row->held);
			memalloc_amount_add(
				&snapshot->allocators[row->site->key.allocator],
				&row->held);
		}
		cond_resched();
	}
}

static int read_ledger(struct memalloc_snapshot *snapshot)
{
	struct memalloc_ledger *ledger = snapshot->status.ledger;

	if (snapshot->query.cohort_ms)
		memalloc_pins_release();
	snapshot->unloads = READ_ONCE(ledger->names.unloads);
	memalloc_view_open(&snapshot->view, &ledger->views, &ledger->sites);
	snapshot->count = snapshot->view.count;
	snapshot->rows = memalloc_alloc_uncharged(snapshot->count,
						  sizeof(*snapshot->rows));
	if (!snapshot->rows)
		return -ENOMEM;
	snapshot->now = jiffies;
	snapshot->elapsed_ms =
		jiffies64_to_msecs(snapshot->now - ledger->started);
	copy_counters(snapshot);
	if (memalloc_ages_count(snapshot))
		return -ENOMEM;
	memalloc_gaps_take(&snapshot->status);
	add_up(snapshot);
	return 0;
}

/**
 * memalloc_snapshot_take() - copy the state and every site's figures
 * @query: which allocations to count
 *
 * Each row is coherent, but the rows are not of one instant.
 *
 * Context: Process. Sleeps.
 * Return: The snapshot, which has no rows while idle; or NULL for want of memory.
 */
struct memalloc_snapshot *
memalloc_snapshot_take(const struct memalloc_query *query)
{
	struct memalloc_snapshot *snapshot;

	snapshot = kzalloc(sizeof(*snapshot), GFP_KERNEL);
	if (!snapshot)
		return NULL;
	memalloc_control_status(&snapshot->status);
	snapshot->query = *query;
	if (snapshot->query.min_age_ms == MEMALLOC_AGE_AS_SET)
		snapshot->query.min_age_ms =
			snapshot->status.settings->min_age_ms;
	snapshot->sampled = snapshot->status.settings->filter.sample_bytes;
	snapshot->shows_addresses = memalloc_text_shows_addresses();
	snapshot->memory_bytes = memalloc_budget_used(&memalloc_budget);

	if (snapshot->status.ledger && read_ledger(snapshot)) {
		memalloc_snapshot_free(snapshot);
		return NULL;
	}
	return snapshot;
}

/* Context: Process. May sleep. Takes NULL too. */
void memalloc_snapshot_free(struct memalloc_snapshot *snapshot)
{
	if (!snapshot)
		return;
	kvfree(snapshot->cohorts);
	kvfree(snapshot->rows);
	memalloc_view_close(&snapshot->view);
	memalloc_control_status_put(&snapshot->status);
	kfree(snapshot);
}

const char *memalloc_snapshot_state(const struct memalloc_snapshot *snapshot)
{
	static const char *const names[] = {
		[MEMALLOC_IDLE] = "idle",
		[MEMALLOC_TRACKING] = "tracking",
		[MEMALLOC_STOPPED] = "stopped",
	};

	return names[snapshot->status.state];
}

const char *
memalloc_snapshot_allocator_state(const struct memalloc_snapshot *snapshot,
				  enum memalloc_allocator allocator)
{
	const struct memalloc_status *status = &snapshot->status;

	if (!(status->settings->allocators & status->coverage.tried &
	      BIT(allocator)))
		return "off";
	return status->coverage.working & BIT(allocator) ? "on" : "blind";
}
