// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the module's rows into sites, and scales what is known of samples. */
#include "heap/reading.h"

#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "heap/gaps.h"
#include "host/context.h"
#include "model/heap_facts.h"

static const char *const loss_names[MEMALLOC_HEAP_LOSSES] = {
	[MEMALLOC_HEAP_LOST_OBJECTS] = "objects",
	[MEMALLOC_HEAP_LOST_STACKS] = "stacks",
	[MEMALLOC_HEAP_LOST_CALLS] = "missed_calls",
	[MEMALLOC_HEAP_LOST_PROCESSES] = "processes",
	[MEMALLOC_HEAP_LOST_IMAGES] = "files",
	[MEMALLOC_HEAP_LOST_LATE] = "late_files",
};

static int read_counts(struct heap_source *heap,
		       struct memalloc_heap_counts *counts)
{
	for (;;) {
		counts->sites = (uintptr_t)heap->rows;
		counts->capacity = heap->row_capacity;
		if (ioctl(heap->fd, MEMALLOC_HEAP_COUNTS, counts))
			return log_error("cannot read the heap's counts: %m");
		if (counts->site_count <= heap->row_capacity)
			return 0;
		free(heap->rows);
		heap->row_capacity = 2 * counts->site_count;
		heap->rows =
			alloc_zeroed(heap->row_capacity, sizeof(*heap->rows));
	}
}

static struct site *add_site(struct heap_source *heap, struct profile *profile,
			     uint32_t id)
{
	const struct memalloc_heap_site *row = &heap->rows[id];
	struct site site = {
		.id = id,
		.stack = profile_find_stack(profile, row->stack),
		.allocator = row->allocator == MEMALLOC_HEAP_MAPPINGS ?
				     ALLOCATOR_MMAP :
				     ALLOCATOR_HEAP,
		.size_class = row->size_class,
	};

	if (!site.stack) {
		struct memalloc_heap_stack raw = { .id = row->stack };

		if (ioctl(heap->fd, MEMALLOC_HEAP_STACK, &raw)) {
			log_error("cannot read stack %u: %m", row->stack);
			return NULL;
		}
		site.stack = stacks_add(heap->stacks, profile, &raw);
	}
	return profile_add_site(profile, &site);
}

/* The sizes of one site are within a factor of two, so their mean serves. */
static uint32_t weight_of(const struct heap_source *heap,
			  const struct site *site)
{
	const struct counts *counts = &site->counts;

	if (site->allocator != ALLOCATOR_HEAP || !counts->objects)
		return 1;
	return memalloc_heap_weight(heap->tracking.sample_bytes,
				    counts->bytes / counts->objects);
}

static int take_row(struct heap_source *heap, struct profile *profile,
		    uint32_t id)
{
	const struct memalloc_heap_site *row = &heap->rows[id];
	struct site *site;

	if (!row->allocs && !row->objects)
		return 0;
	site = profile_find_site(profile, id) ?: add_site(heap, profile, id);
	if (!site)
		return -1;
	site->counts = (struct counts){
		.bytes = row->bytes,
		.objects = row->objects,
		.allocs = row->allocs,
		.alloc_bytes = row->alloc_bytes,
		.oldest_ms = row->oldest_ms,
		.newest_ms = row->newest_ms,
	};
	if (row->objects)
		site->counts.variance =
			(double)row->bytes * (double)row->bytes /
			(double)row->objects * (weight_of(heap, site) - 1);
	return 0;
}

static void describe_run(struct heap_source *heap, struct profile *profile)
{
	context_name_host(profile);
	profile->page_size = sysconf(_SC_PAGESIZE);
	profile->cpus = sysconf(_SC_NPROCESSORS_CONF);
	profile->time_ms = units_wall_clock_ms();

	profile_add_note(profile, &profile->settings, "allocators",
			 "heap,mmap");
	tracking_note(&heap->tracking, SETTING_HEAP | SETTING_FILTER, profile);
	profile->sampled = heap->tracking.sample_bytes;
	if (profile->sampled)
		profile_add_note(
			profile, &profile->settings, "sample_bytes",
			profile_adopt(
				profile,
				alloc_printf("%" PRIu64,
					     heap->tracking.sample_bytes)));
}

static void take_cohorts(const struct heap_source *heap,
			 struct profile *profile, uint32_t id,
			 const uint32_t *objects)
{
	struct site *site = profile_find_site(profile, id);

	if (!site)
		return;
	site_cohorts(site)->weight = weight_of(heap, site);
	memcpy(site->cohorts->objects, objects, sizeof(site->cohorts->objects));
}

static int read_lives(struct heap_source *heap, struct profile *profile,
		      uint32_t site_count)
{
	const struct tracking *tracking = &heap->tracking;
	uint32_t(*objects)[MEMALLOC_COHORTS] =
		alloc_zeroed(site_count, sizeof(*objects));
	struct memalloc_heap_lives lives = {
		.objects = (uintptr_t)objects,
		.start_ms = heap->source.cohort_start_ms,
		.step_ms = heap->source.cohort_ms,
		.min_age_ms = tracking->min_age_ms,
		.site_count = site_count,
	};
	int err = ioctl(heap->fd, MEMALLOC_HEAP_LIVES, &lives);

	if (err)
		log_error("cannot read the ages of the heap's blocks: %m");
	for (uint32_t id = 0; !err && id < site_count; id++)
		take_cohorts(heap, profile, id, objects[id]);
	free(objects);
	heap->source.wait_status = err ? -1 : lives.wait_status;
	/* A workload has no older blocks, and a filter's rejects would pass for some. */
	profile->has_old_frees = !tracking->workload && !tracking->min_size &&
				 !tracking->max_size && !tracking->sample_bytes;
	*ARRAY_APPEND(profile->old_freed, profile->old_freed_count) =
		(struct old_freed){ .allocator = ALLOCATOR_HEAP,
				    .objects = lives.old_frees };
	return err;
}

static const char *method_of(const struct memalloc_heap_habits *habits)
{
	if (!habits->preloaded)
		return "uprobes";
	return habits->trapped ? "both" : "preload";
}

static int read_habits(struct heap_source *heap, struct profile *profile,
		       uint32_t site_count)
{
	struct memalloc_heap_habit *rows =
		alloc_zeroed(site_count, sizeof(*rows));
	struct memalloc_heap_habits habits = { (uintptr_t)rows, site_count };
	int err = ioctl(heap->fd, MEMALLOC_HEAP_HABITS, &habits);

	if (err)
		log_error("cannot read the heap's peak: %m");
	for (size_t i = 0; i < profile->site_count; i++) {
		struct site *site = profile->sites[i];

		site->counts.peak_bytes = rows[site->id].peak_bytes;
		site->counts.temporaries = rows[site->id].temporaries;
	}
	free(rows);
	profile_add_note(profile, &profile->heap, HEAP_METHOD,
			 method_of(&habits));
	heap_facts_set(profile, HEAP_PEAK_MS, (int64_t)habits.peak_ms);
	footprint_note(&heap->footprint, profile);
	return err;
}

int reading_take(struct heap_source *heap, struct profile *profile, bool ages)
{
	struct source *source = &heap->source;
	struct memalloc_heap_counts counts = {
		.ages = ages,
		.min_age_ms = heap->tracking.min_age_ms,
	};

	if (reading_glance(heap) || read_counts(heap, &counts))
		return -1;
	profile_begin_reading(profile);
	describe_run(heap, profile);
	source->missed_frees = gaps_note(&heap->server, profile);
	profile->elapsed_ms = counts.elapsed_ms;
	profile->memory_bytes = counts.memory_bytes;
	profile->has_ages = ages;
	for (size_t i = 0; i < ARRAY_SIZE(loss_names); i++)
		profile_add_loss(profile, loss_names[i], counts.lost[i],
				 counts.lost_bytes[i]);
	if (counts.was_short && profile_lost_events(profile))
		profile_add_note(profile, &profile->blind_spots,
				 MEMALLOC_LOW_MEMORY,
				 "the host could not spare enough memory");
	log_debug("%llu allocations have failed", counts.failures);
	for (uint32_t id = 0; id < counts.site_count; id++)
		if (take_row(heap, profile, id))
			return -1;
	if (read_habits(heap, profile, counts.site_count))
		return -1;
	return source->cohort_ms ?
		       read_lives(heap, profile, counts.site_count) :
		       0;
}

struct pids reading_pids(const struct heap_source *heap)
{
	struct memalloc_heap_pids list = {};
	struct pids running = {};

	ioctl(heap->fd, MEMALLOC_HEAP_PIDS, &list);
	for (size_t i = 0; i < list.count && i < ARRAY_SIZE(list.pids); i++)
		*ARRAY_APPEND(running.items, running.count) = list.pids[i];
	return running;
}

int reading_glance(struct heap_source *heap)
{
	struct memalloc_heap_habits habits = {};
	struct pids running;

	if (ioctl(heap->fd, MEMALLOC_HEAP_HABITS, &habits))
		return log_error("cannot read the heap's size: %m");
	running = reading_pids(heap);
	if (running.count == 1)
		footprint_measure(&heap->footprint, running.items[0],
				  (int64_t)habits.running_bytes);
	free(running.items);
	return 0;
}
