/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All the evidence that a verdict rests on, in fixed memory for each stack
 * however long the watch lasts. Its time is cut into steps, and the allocations
 * of one step are a cohort. When the cohorts run out, the step doubles.
 *
 * A series has a value for the start, and one for the end of each step.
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
	/* The objects or pages freed so far that were older than the tracking. */
	int64_t drained[MEMALLOC_COHORTS];
	/* Its bytes by /proc; all 0 if that does not say. */
	int64_t size[MEMALLOC_COHORTS];
};

/* What one stack has had from one pool. */
struct life {
	/* NULL unless the latest reading has it. */
	const struct stack *stack;
	uint64_t identity;
	/* Equal for the lives of one pool whose owner is one call. */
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
	uint64_t step_ms;
	/* Until the recording stopped, or the latest reading. */
	uint64_t duration_ms;
	uint64_t sample_bytes;
	/* One standard deviation of the tracked total. */
	uint64_t error_bytes;
	uint64_t page_size;
	uint64_t cpus;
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
	/* How many more inodes are in use than have a name in the cache. */
	uint64_t nameless_inodes;

	/* The rest are 0 or 1. */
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
	struct life *lives;
	size_t life_count;
	struct pool *pools;
	size_t pool_count;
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
	struct map life_map, pool_map;
	struct profile *names;
};

/* For a watch that is likely to last this long, or 0, in steps of this or more. */
void watch_init(struct watch *watch, uint64_t duration_ms, uint64_t step_ms);
void watch_free(struct watch *watch);

/* The cohorts that have begun. */
unsigned int watch_steps(const struct watch *watch);

/* Make room for a reading at this profile->elapsed_ms. */
void watch_prepare(struct watch *watch, uint64_t elapsed_ms);

/* Add a reading. Any but the first has cohorts of start_ms and is.step_ms. */
void watch_add(struct watch *watch, const struct profile *profile);

/* Give a series its value at the latest reading. */
void watch_note(const struct watch *watch, int64_t *series, int64_t value);

bool watch_is_own(const struct watch *watch, const struct site *site);

/* The place in watch->pools, where it is added if need be. */
uint32_t watch_pool(struct watch *watch, enum allocator allocator,
		    const char *cache);

#endif /* MODEL_WATCH_H */
