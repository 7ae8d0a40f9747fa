// SPDX-License-Identifier: GPL-2.0
/* Counts block traffic by device and kind. Knows nothing of requests. */
#include <linux/jhash.h>
#include <linux/string.h>

#include "meters/io/traffic.h"

/* Bounds the time that a completion spends in a crowded table. */
#define MOST_STEPS 64

static void claim_row(struct memalloc_io_traffic *traffic,
		      struct memalloc_io_row *row,
		      const struct memalloc_io_key *key, const char *name)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&traffic->meter.lock, flags);
	if (!row->used) {
		row->key = *key;
		strscpy(row->name, name, sizeof(row->name));
		/* Pairs with the acquires in find_row() and show_totals(). */
		smp_store_release(&row->used, true);
	}
	raw_spin_unlock_irqrestore(&traffic->meter.lock, flags);
}

static struct memalloc_io_row *find_row(struct memalloc_io_traffic *traffic,
					const struct memalloc_io_key *key,
					const char *name)
{
	u32 hash = jhash(key, sizeof(*key), 0);
	struct memalloc_io_row *row;
	unsigned int step;

	for (step = 0; step < MOST_STEPS; step++) {
		row = &traffic->rows[(hash + step) % MEMALLOC_IO_ROWS];
		/* Pairs with the release in claim_row(). */
		if (!smp_load_acquire(&row->used))
			claim_row(traffic, row, key, name);
		if (!memcmp(&row->key, key, sizeof(*key)))
			return row;
	}
	return NULL;
}

/**
 * memalloc_traffic_count() - add one completion to its row
 * @traffic: the tables
 * @key: the row
 * @name: the device's name
 * @counts: what to add
 *
 * Context: Any but NMI.
 */
void memalloc_traffic_count(struct memalloc_io_traffic *traffic,
			    const struct memalloc_io_key *key, const char *name,
			    const struct memalloc_io_counts *counts)
{
	struct memalloc_io_row *row = find_row(traffic, key, name);

	if (!row) {
		atomic64_inc(&traffic->lost_completions);
		return;
	}
	atomic64_add(counts->requests, &row->requests);
	atomic64_add(counts->bytes, &row->bytes);
	if (counts->errors)
		atomic64_add(counts->errors, &row->errors);
}

/**
 * memalloc_traffic_note() - store a note about a bio or a task
 * @traffic: the tables
 * @subject: the bio or task; an earlier note is replaced
 * @note: the facts
 *
 * Context: Any but NMI.
 */
void memalloc_traffic_note(struct memalloc_io_traffic *traffic,
			   const void *subject,
			   const struct memalloc_io_note *note)
{
	struct memalloc_meter *meter = &traffic->meter;
	unsigned long flags, key = (unsigned long)subject;
	struct memalloc_io_note *kept;

	raw_spin_lock_irqsave(&meter->lock, flags);
	kept = memalloc_slots_find(&meter->slots, key) ?:
		       memalloc_slots_add(&meter->slots, key);
	if (kept) {
		kept->since_ns = note->since_ns;
		kept->reclaim = note->reclaim;
		kept->failed = note->failed;
	} else {
		traffic->lost_notes++;
	}
	raw_spin_unlock_irqrestore(&meter->lock, flags);
}

/* Context: Any but NMI. */
bool memalloc_traffic_has_note(struct memalloc_io_traffic *traffic,
			       const void *subject)
{
	struct memalloc_meter *meter = &traffic->meter;
	unsigned long flags, key = (unsigned long)subject;
	bool found;

	if (!memalloc_slots_may_hold(&meter->slots, key))
		return false;
	raw_spin_lock_irqsave(&meter->lock, flags);
	found = memalloc_slots_find(&meter->slots, key);
	raw_spin_unlock_irqrestore(&meter->lock, flags);
	return found;
}

/**
 * memalloc_traffic_take_note() - find a note, and remove it
 * @traffic: the tables
 * @subject: what the note is about
 * @note: set to the note, if there is one
 *
 * Context: Any but NMI.
 * Return: Whether there was one.
 */
bool memalloc_traffic_take_note(struct memalloc_io_traffic *traffic,
				const void *subject,
				struct memalloc_io_note *note)
{
	struct memalloc_meter *meter = &traffic->meter;
	unsigned long flags, key = (unsigned long)subject;
	struct memalloc_io_note *kept;

	if (!memalloc_slots_may_hold(&meter->slots, key))
		return false;
	raw_spin_lock_irqsave(&meter->lock, flags);
	kept = memalloc_slots_find(&meter->slots, key);
	if (kept) {
		*note = *kept;
		memalloc_slots_remove(&meter->slots, &kept->slot);
	}
	raw_spin_unlock_irqrestore(&meter->lock, flags);
	return kept;
}

/**
 * memalloc_traffic_stalled() - count one stall in direct reclaim
 * @traffic: the tables
 * @scope: what was short of memory
 * @pages: how many were reclaimed
 * @time_ns: how long it took
 *
 * Context: Any but NMI.
 */
void memalloc_traffic_stalled(struct memalloc_io_traffic *traffic,
			      enum memalloc_io_scope scope, unsigned long pages,
			      u64 time_ns)
{
	struct memalloc_io_stalls *stalls = &traffic->stalls[scope];
	unsigned long flags;

	raw_spin_lock_irqsave(&traffic->meter.lock, flags);
	stalls->count++;
	stalls->pages += pages;
	stalls->time_ns += time_ns;
	raw_spin_unlock_irqrestore(&traffic->meter.lock, flags);
}
