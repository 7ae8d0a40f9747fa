// SPDX-License-Identifier: GPL-2.0
/* Answers queries about ages by walking the records, since counters have no ages. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "reports/ages.h"

/* @row_of_slot has NULL for a slot whose site is newer than the snapshot. */
struct age_count {
	const struct memalloc_snapshot *snapshot;
	struct memalloc_row **row_of_slot;
	u32 slots;
};

static void add_to_cohort(const struct memalloc_snapshot *snapshot,
			  struct memalloc_cohorts *cohorts, unsigned long key,
			  size_t size, u64 age)
{
	u64 elapsed = snapshot->now - snapshot->status.ledger->started;
	const struct memalloc_query *query = &snapshot->query;
	enum memalloc_pin pin = cohorts->check ? cohorts->check(key) :
						 MEMALLOC_PIN_HELD;

	if (pin == MEMALLOC_PIN_DIRTY)
		cohorts->dirty_bytes += size;
	if (pin != MEMALLOC_PIN_HELD)
		return;
	cohorts->bytes += size;
	/* Rounded once, or an object could change cohorts between readings. */
	cohorts->objects[memalloc_cohort(
		jiffies64_to_msecs(elapsed - min(age, elapsed)),
		query->cohort_start_ms, query->cohort_ms)]++;
}

/*
 * Whether a row's totals are to come from the walk. A walk can miss an object that
 * is replaced meanwhile, or see both it and its replacement. So a row that is only
 * being split into cohorts keeps the totals from its counters, which are exact.
 */
static bool is_recounted(const struct memalloc_query *query,
			 const struct memalloc_row *row)
{
	return !row->cohorts || row->cohorts->check || query->min_age_ms ||
	       query->before_ms != U64_MAX;
}

static void count_object(void *data, unsigned long key,
			 struct memalloc_record record)
{
	const struct age_count *count = data;
	const struct memalloc_snapshot *snapshot = count->snapshot;
	u64 age = memalloc_record_age(record, snapshot->now);
	u64 age_ms = jiffies64_to_msecs(age);
	u32 slot = memalloc_record_site(record);
	struct memalloc_row *row =
		slot < count->slots ? count->row_of_slot[slot] : NULL;

	if (!row || age_ms < snapshot->query.min_age_ms ||
	    snapshot->elapsed_ms - min(age_ms, snapshot->elapsed_ms) >=
		    snapshot->query.before_ms)
		return;
	row->newest_ms = min(row->newest_ms, age_ms);
	row->oldest_ms = max(row->oldest_ms, age_ms);
	if (is_recounted(&snapshot->query, row)) {
		row->held.bytes += memalloc_record_size(record);
		row->held.objects++;
	}
	if (row->cohorts)
		add_to_cohort(snapshot, row->cohorts, key,
			      memalloc_record_size(record), age);
}

static bool needs_cohorts(const struct memalloc_row *row)
{
	return row->kind == MEMALLOC_ROW_RANKED && row->held.objects;
}

/*
 * A site whose counters were zero gets no cohorts: all it holds is newer than the
 * snapshot.
 */
static int hand_out_cohorts(struct memalloc_snapshot *snapshot)
{
	struct memalloc_row *row, *end = snapshot->rows + snapshot->count;
	struct memalloc_cohorts *next;
	const char *cache;
	size_t count = 0;

	for (row = snapshot->rows; row < end; row++)
		count += needs_cohorts(row);
	snapshot->cohorts = memalloc_alloc_uncharged(count, sizeof(*next));
	next = snapshot->cohorts;
	for (row = snapshot->rows; next && row < end; row++) {
		if (!needs_cohorts(row))
			continue;
		row->cohorts = next++;
		cache = row->site->facts.cache;
		if (row->class == MEMALLOC_CLASS_PAGE_CACHE)
			row->cohorts->check = memalloc_pins_of_page;
		else if (row->class == MEMALLOC_CLASS_USER &&
			 snapshot->query.user_pins)
			row->cohorts->check = memalloc_pins_of_anonymous;
		else if (cache && !strcmp(cache, "dentry"))
			row->cohorts->check = memalloc_pins_of_dentry;
	}
	return next ? 0 : -ENOMEM;
}

/**
 * memalloc_ages_count() - count the rows anew, if the query is about ages
 * @snapshot: one whose rows have their counters and kinds
 *
 * Context: Process. Sleeps.
 * Return: 0 or -ENOMEM.
 */
int memalloc_ages_count(struct memalloc_snapshot *snapshot)
{
	const struct memalloc_query *query = &snapshot->query;
	struct memalloc_row *row, *end = snapshot->rows + snapshot->count;
	struct age_count count = { .snapshot = snapshot };

	if (!snapshot->count ||
	    (!query->ages && !query->min_age_ms &&
	     query->before_ms == U64_MAX && !query->cohort_ms))
		return 0;
	if (query->cohort_ms && hand_out_cohorts(snapshot))
		return -ENOMEM;
	count.slots = end[-1].site->slot + 1;
	count.row_of_slot = memalloc_alloc_uncharged(count.slots, sizeof(row));
	if (!count.row_of_slot)
		return -ENOMEM;
	for (row = snapshot->rows; row < end; row++) {
		if (is_recounted(query, row))
			row->held = (struct memalloc_amount){};
		row->newest_ms = U64_MAX;
		count.row_of_slot[row->site->slot] = row;
	}
	memalloc_ledger_walk(snapshot->status.ledger, count_object, &count);
	for (row = snapshot->rows; row < end; row++)
		row->newest_ms = min(row->newest_ms, row->oldest_ms);
	kvfree(count.row_of_slot);
	return 0;
}
