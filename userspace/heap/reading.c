// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Copies the counts under the collector's lock, and names their stacks after that, so
 * that no target waits for a debug file.
 */
#include "heap/reading.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "heap/gaps.h"
#include "host/context.h"
#include "model/heap_facts.h"

/* The site that sums up those whose stacks are not wanted. */
#define REST_ID UINT32_MAX

static const char *const loss_names[MEMALLOC_HEAP_LOSSES] = {
	[MEMALLOC_HEAP_LOST_OBJECTS] = "objects",
	[MEMALLOC_HEAP_LOST_STACKS] = "stacks",
	[MEMALLOC_HEAP_LOST_CALLS] = "missed_calls",
	[MEMALLOC_HEAP_LOST_PROCESSES] = "processes",
	[MEMALLOC_HEAP_LOST_IMAGES] = "files",
	[MEMALLOC_HEAP_LOST_LATE] = "late_files",
	[MEMALLOC_HEAP_LOST_EVENTS] = "unread",
};

struct row {
	uint32_t id, stack;
	uint8_t allocator, size_class;
	struct counts counts;
	struct cohorts *cohorts;
};

struct reading {
	const struct source *source;
	struct heap *heap;
	struct row *rows;
	size_t row_count;
};

static struct row *get_row(struct reading *reading, uint32_t id)
{
	struct heap_site *site = &reading->heap->accounts.sites[id];

	/* What an earlier reading has left in the site is told by the row's id. */
	if (site->row >= reading->row_count ||
	    reading->rows[site->row].id != id) {
		site->row = reading->row_count;
		*ARRAY_APPEND(reading->rows, reading->row_count) =
			(struct row){ id, site->stack, site->allocator,
				      site->size_class };
	}
	return &reading->rows[site->row];
}

static void add_batch(struct reading *reading, const struct batch *batch)
{
	uint64_t born_ms = (uint64_t)batch->born_tick * ACCOUNTS_TICK_MS;
	uint64_t age_ms =
		(uint64_t)reading->heap->accounts.tick * ACCOUNTS_TICK_MS -
		born_ms;
	uint64_t objects = (uint64_t)batch->count * batch->weight;
	const struct source *source = reading->source;
	struct counts *counts;
	struct row *row;

	if (!batch->count || age_ms < reading->heap->tracking.min_age_ms)
		return;
	row = get_row(reading, batch->site);
	counts = &row->counts;
	counts->oldest_ms = MAX(counts->oldest_ms, age_ms);
	counts->newest_ms = counts->objects ? MIN(counts->newest_ms, age_ms) :
					      age_ms;
	counts->objects += objects;
	counts->bytes += objects * batch->size;
	counts->variance += (double)objects * (batch->weight - 1) *
			    (double)batch->size * (double)batch->size;
	if (!source->cohort_ms)
		return;
	row->cohorts = row->cohorts ?: alloc_zeroed(1, sizeof(*row->cohorts));
	row->cohorts->objects[memalloc_cohort(born_ms, source->cohort_start_ms,
					      source->cohort_ms)] +=
		batch->count;
}

static void copy_counts(struct reading *reading)
{
	const struct accounts *accounts = &reading->heap->accounts;
	bool needs_all = reading->heap->tracking.needs_freed_stacks;

	*ARRAY_APPEND(reading->rows, reading->row_count) =
		(struct row){ REST_ID, .allocator = ALLOCATOR_HEAP };
	for (size_t id = 1; id < accounts->batch_count; id++)
		add_batch(reading, &accounts->batches[id]);
	for (uint32_t id = 1; id < accounts->site_count; id++) {
		const struct heap_site *site = &accounts->sites[id];
		bool has_row = site->row < reading->row_count &&
			       reading->rows[site->row].id == id;
		struct counts *counts;

		if (!has_row &&
		    (!site->allocs ||
		     (!needs_all && site->allocator != ALLOCATOR_HEAP)))
			continue;
		counts = has_row || needs_all ? &get_row(reading, id)->counts :
						&reading->rows->counts;
		counts->allocs += site->allocs;
		counts->alloc_bytes += site->alloc_bytes;
		counts->temporaries += site->temporaries;
		counts->peak_bytes += accounts_at_peak(accounts, site);
	}
}

static void take_row(struct heap_source *heap, struct profile *profile,
		     const struct row *row, bool ages)
{
	struct site *site = profile_find_site(profile, row->id);
	const struct counts *counts = &row->counts;

	if (!counts->allocs && !counts->objects)
		return;
	if (!site)
		site = profile_add_site(
			profile,
			&(struct site){
				.id = row->id,
				.stack =
					profile_find_stack(profile, row->stack) ?:
						stacks_add(heap->stacks,
							   profile, row->stack),
				.allocator = row->allocator,
				.size_class = row->size_class });
	site->counts = *counts;
	if (!ages) {
		site->counts.oldest_ms = 0;
		site->counts.newest_ms = 0;
	}
	if (!heap->source.cohort_ms)
		return;
	*site_cohorts(site) = row->cohorts ? *row->cohorts : (struct cohorts){};
	/* The sizes of one site are within a factor of two, so their mean serves. */
	site->cohorts->weight =
		row->allocator == ALLOCATOR_HEAP && counts->objects ?
			memalloc_heap_weight(
				heap->collector->heap.tracking.sample_bytes,
				counts->bytes / counts->objects) :
			1;
}

static void describe_run(const struct tracking *tracking,
			 struct profile *profile)
{
	context_name_host(profile);
	profile->page_size = sysconf(_SC_PAGESIZE);
	profile->cpus = sysconf(_SC_NPROCESSORS_CONF);
	profile->time_ms = units_wall_clock_ms();

	profile_add_note(profile, &profile->settings, "allocators",
			 "heap,mmap");
	tracking_note(tracking, SETTING_HEAP | SETTING_FILTER, profile);
	profile->sampled = tracking->sample_bytes;
	if (profile->sampled)
		profile_add_note(
			profile, &profile->settings, "sample_bytes",
			profile_adopt(profile,
				      alloc_printf("%" PRIu64,
						   tracking->sample_bytes)));
}

static void note_losses(struct heap_source *heap, struct profile *profile)
{
	const struct collector *collector = heap->collector;
	const struct accounts *accounts = &collector->heap.accounts;
	uint64_t lost[MEMALLOC_HEAP_LOSSES];

	memcpy(lost, accounts->lost, sizeof(lost));
	if (collector->preloaded) {
		lost[MEMALLOC_HEAP_LOST_EVENTS] +=
			collector->preloaded->ring.shared->dropped_events;
		lost[MEMALLOC_HEAP_LOST_PROCESSES] +=
			preloaded_count_lost(collector->preloaded);
	}
	for (size_t i = 0; i < MEMALLOC_HEAP_LOSSES; i++) {
		if (collector->probed)
			lost[i] += collector->probed->last_read.lost[i];
		profile_add_loss(profile, loss_names[i], lost[i],
				 accounts->lost_bytes[i]);
	}
	if (lost[MEMALLOC_HEAP_LOST_EVENTS])
		heap->source.missed_frees |= 1U << ALLOCATOR_HEAP |
					     1U << ALLOCATOR_MMAP;
	if (heap->was_short)
		profile_add_note(profile, &profile->blind_spots,
				 MEMALLOC_LOW_MEMORY,
				 "the host could not spare enough memory");
}

static const char *method_of(const struct heap *heap)
{
	if (!heap->was_preloaded)
		return "uprobes";
	return heap->was_trapped ? "both" : "preload";
}

static void note_facts(struct heap_source *heap, struct profile *profile)
{
	const struct heap *state = &heap->collector->heap;
	const struct accounts *accounts = &state->accounts;
	const struct tracking *tracking = &state->tracking;

	profile->elapsed_ms = units_monotonic_ms() - heap->collector->start_ms;
	profile->memory_bytes = accounts->room.used_bytes;
	profile_add_note(profile, &profile->heap, HEAP_METHOD,
			 method_of(state));
	heap_facts_set(profile, HEAP_PEAK_MS,
		       (int64_t)accounts->peak_tick * ACCOUNTS_TICK_MS);
	footprint_note(&heap->footprint, profile);
	if (!heap->source.cohort_ms)
		return;
	heap->source.wait_status = state->wait_status;
	/* A workload has no older blocks, and a filter's rejects would pass for some. */
	profile->has_old_frees = !tracking->workload && !tracking->min_size &&
				 !tracking->max_size && !tracking->sample_bytes;
	*ARRAY_APPEND(profile->old_freed, profile->old_freed_count) =
		(struct old_freed){ .allocator = ALLOCATOR_HEAP,
				    .objects = accounts->old_frees };
}

int reading_take(struct heap_source *heap, struct profile *profile, bool ages)
{
	struct collector *collector = heap->collector;
	struct reading reading = { &heap->source, &collector->heap };

	profile_begin_reading(profile);
	describe_run(&collector->heap.tracking, profile);
	profile->has_ages = ages;
	collector_lock(collector);
	heap->source.missed_frees = gaps_note(collector, profile);
	note_losses(heap, profile);
	note_facts(heap, profile);
	copy_counts(&reading);
	collector_unlock(collector);
	for (size_t i = 0; i < reading.row_count; i++) {
		take_row(heap, profile, &reading.rows[i], ages);
		free(reading.rows[i].cohorts);
	}
	free(reading.rows);
	return 0;
}
