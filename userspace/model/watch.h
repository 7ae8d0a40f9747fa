/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All the evidence that a verdict rests on, in fixed memory for each stack
 * however long the watch lasts. Its time is cut into steps, and the allocations
 * of one step are a cohort. When the cohorts run out, the step doubles.
 *
 * For a command that is repeated, a step is a batch of runs.
 *
 * An array of MEMALLOC_COHORTS sizes has one for the start, and one for the end of each step.
 */
#ifndef MODEL_WATCH_H
#define MODEL_WATCH_H

#include "model/profile.h"

#define WATCH_STEPS (MEMALLOC_COHORTS - 1)
/* Allocations that are closer than this are one event. */
#define WATCH_STEP_MIN_MS 125

/* A slab cache, or the whole of another allocator. */
struct pool {
	enum allocator allocator;
	/* NULL unless the allocator is slab. */
	const char *cache;
	/* Its bytes by /proc; all 0 if that does not say. */
	int64_t size[MEMALLOC_COHORTS];
};

/* What one piece of code frees of a pool's objects that are older than the tracking. */
struct freer {
	/* NULL for a heap, and unless the latest reading has it. */
	const struct stack *stack;
	uint32_t pool;
	/* The objects or pages so far; and at the latest reading. */
	int64_t freed[MEMALLOC_COHORTS];
	int64_t total;
};

/* What the latest scan found of the objects of one series. */
struct scanned {
	uint64_t lost_objects, lost_bytes, probable_objects;
	/* The identity of the lost stack whose objects lead to these; it may be their own. */
	uint64_t lost_root;
	enum root_kind root_kind;
	/* How many steps lead from there to the objects; 0 if that is unknown. */
	unsigned int distance;
	/* A hash of the holder of most of them, or 0; or that they are spread over several. */
	uint64_t holder;
	bool is_shared;
};

/* What one stack has had from one pool. */
struct stack_series {
	/* NULL unless the latest reading has it. */
	const struct stack *stack;
	uint64_t identity;
	/* Equal for the series of one pool whose owner and culprit are the same calls. */
	uint64_t kind;
	uint32_t pool;
	enum memory_class class;
	/* Hashes of the command and cgroup of its largest site; 0 if that has none. */
	uint64_t command, cgroup;
	/* It is a cache's, and all below is about what reclaim cannot free. */
	bool checked;
	/* Of the latest reading. */
	struct counts counts;
	/* Records, not scaled: by cohort, and by the steps that they had lived. */
	uint32_t alive[MEMALLOC_COHORTS];
	uint32_t died[MEMALLOC_COHORTS];
	int64_t bytes[MEMALLOC_COHORTS];
	/* By runs: what is left of the warm-up. */
	uint64_t warm_bytes;
	struct scanned scan;
};

enum balance_id {
	BALANCE_KERNEL,
	BALANCE_SLAB,
	/* tmpfs, memfds and shared memory, of the whole host. */
	BALANCE_SHMEM,
	BALANCE_PROCESS,
	/* The files in memory that the process has open. */
	BALANCE_FILES,
	BALANCE_COUNT,
};

/* Some memory by /proc, and by the stacks. */
struct balance {
	bool is_measured;
	/* No filter keeps the stacks from explaining all of it. */
	bool is_whole;
	int64_t used[MEMALLOC_COHORTS];
	int64_t tracked[MEMALLOC_COHORTS];
};

/* What is known of the whole run. Plain numbers, so that a table can list them. */
struct circumstances {
	/* Those that have begun. */
	uint64_t steps;
	uint64_t step_ms;
	/* A bit for each step that a reading fell in. A busy host can put off many. */
	uint64_t read_steps;
	/* Until the recording stopped, or the latest reading. */
	uint64_t duration_ms;
	/* How long the first cohort has had to be freed; by runs, the last. */
	uint64_t waited_ms;
	/* Of a repeated command, without its warm-up. */
	uint64_t runs;
	uint64_t sample_bytes;
	/* One standard deviation of the tracked total. */
	uint64_t error_bytes;
	uint64_t page_size;
	/* Those that could make a leak look like none, or the reverse. */
	uint64_t lost_events;
	/* Those that could only hide one. */
	uint64_t missed_calls;
	uint64_t blind_spots;
	/* A bit for each allocator whose frees are not all seen. */
	uint64_t missed_frees;
	/* How many more cgroups are dying, and how many page cache alone holds. */
	uint64_t dying_cgroups;
	uint64_t cached_cgroups;

	/* The rest are 0 or 1. */
	uint64_t by_runs;
	/* The readings have cohorts. Those of a plain recording have only totals. */
	uint64_t has_ages;
	uint64_t has_drains;
	/* The workload or process has ended; and that, badly. */
	uint64_t has_ended;
	uint64_t has_failed;
	/* The kernel's caches have been dropped, so what is left is no cache. */
	uint64_t reclaimed;
};

/* Set it up with watch_init(). */
struct watch {
	struct circumstances is;
	struct stack_series *series;
	size_t series_count;
	struct pool *pools;
	size_t pool_count;
	struct freer *freers;
	size_t freer_count;
	struct balance balances[BALANCE_COUNT];

	/* Unless 0, the step stays below this, and the oldest are forgotten. */
	uint64_t step_max_ms;
	/* The reader's name. What it allocates itself is no evidence. */
	const char *own_comm;
	/* By profile->elapsed_ms. */
	uint64_t start_ms;
	bool has_begun;
	bool has_stopped;

	/* Private. */
	uint64_t read_ms;
	unsigned int first_open;
	struct map series_map, pool_map, freer_map;
	struct profile *names;
};

/* For a watch that is likely to last this long, or 0, in steps of this or more. */
void watch_init(struct watch *watch, uint64_t duration_ms, uint64_t step_ms);
void watch_free(struct watch *watch);

/* Make room for a reading at this profile->elapsed_ms. */
void watch_prepare(struct watch *watch, uint64_t elapsed_ms);

/*
 * Add a reading. Any but the first has cohorts of start_ms and is.step_ms. By runs,
 * each one ends a batch, unless the watch has stopped.
 */
void watch_add(struct watch *watch, const struct profile *profile);

/*
 * By runs: add a reading of what is left of all batches up to this one. Give them
 * latest first, down to the warm-up's 0: a free in between then hides nothing.
 */
void watch_add_survivors(struct watch *watch, const struct profile *profile,
			 unsigned int batch);

/* Replace what is known from scans with what the latest reading has. */
void watch_add_scan(struct watch *watch, const struct profile *profile);

/* In pages for those, and otherwise in objects. */
double watch_units_held(const struct watch *watch,
			const struct stack_series *series);

/* Set the value at the latest reading, in an array that has one for each step. */
void watch_note(const struct watch *watch, int64_t *series, int64_t value);

bool watch_is_own(const struct watch *watch, const struct site *site);

/* The place in watch->pools, where it is added if need be. */
uint32_t watch_pool(struct watch *watch, enum allocator allocator,
		    const char *cache);

#endif /* MODEL_WATCH_H */
