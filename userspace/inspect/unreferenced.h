/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the tracked objects that nothing points to, by marking as kmemleak does. Every
 * object starts as a candidate. The first pass reaches most of them, and those then
 * count as roots, like all untracked memory. What a second pass does not reach either
 * is lost.
 */
#ifndef INSPECT_UNREFERENCED_H
#define INSPECT_UNREFERENCED_H

#include <memalloc/records.h>

#include "inspect/dangling.h"
#include "inspect/scan.h"

enum candidate_status {
	CANDIDATE_UNREACHED,
	/* Plain pointers lead to it. */
	CANDIDATE_HELD,
	/* An encoded pointer or a doubtful object leads to it. See hidden_pointers.h. */
	CANDIDATE_HIDDEN,
	/* No pointer leads to it, but the kernel may know it by something else. */
	CANDIDATE_DOUBTFUL,
	/* It has been freed, or is no longer kernel memory. */
	CANDIDATE_FREED,
	/* Only dangling pointers lead to it. Set after the last pass. */
	CANDIDATE_DANGLING,
};

/* A pointer from one candidate to another. */
struct edge {
	uint32_t to;
	/* The index plus 1 of the next edge from the same candidate; or 0. */
	uint32_t next;
};

struct candidate {
	/* Private to a pass: the index plus 1 of its first edge; or 0. */
	uint32_t edges;
	/* A bit for the hash of each address in freed memory that has pointed to it. */
	uint16_t stale_places;
	uint8_t allocator;
	uint8_t status : 3;
	/* Private to a pass: some of its edges did not fit. */
	uint8_t has_more : 1;
	uint8_t has_dangling_pointer : 1;
};

struct amount {
	uint64_t objects, bytes;
};

/* Set @profile and @dangling, zero the rest, and call unreferenced_load(). */
struct unreferenced {
	/*
	 * First, so that found() can cast to this. A target's id is an index in
	 * profile->sites.
	 */
	struct scan scan;
	struct profile *profile;
	/* The set adds the new objects of sites that the report hides, which are roots. */
	struct dangling *dangling;
	/* One for each target. */
	struct candidate *items;
	/* One for each target, after the first pass: a checksum of its contents. */
	uint32_t *sums;
	/*
	 * For each site: the objects that were loaded, less those that turned out to be
	 * freed.
	 */
	struct amount *judged;
	size_t loaded, cpu_count;
	unsigned int passes;

	/* Private to a pass. */
	struct edge *edges;
	size_t edge_count, edges_max;
	/* Those that were reached, and whose own pointers are yet to be followed. */
	uint32_t *reached;
	size_t reached_count;
	/* The candidate that contained the last word found, to speed up the next lookup. */
	const struct target *source;
};

/* The range that pointers to a record's object point into. It needs memory->cpu_offsets. */
struct target unreferenced_target_of(const struct memory *memory,
				     const struct memalloc_live_record *record);

/*
 * Make a candidate of each record, and take over the array. Dangling pointers count
 * only against records younger than @new_ms.
 */
void unreferenced_load(struct unreferenced *set, const struct memory *memory,
		       struct memalloc_live_record *records, size_t count,
		       uint64_t new_ms);
void unreferenced_free(struct unreferenced *set);

static inline struct site *unreferenced_site(const struct unreferenced *set,
					     size_t i)
{
	return set->profile->sites[set->scan.targets.items[i].id];
}

/* A candidate's size. Per-CPU memory has a copy for each CPU. */
static inline uint64_t unreferenced_bytes(const struct unreferenced *set,
					  size_t i)
{
	return set->scan.targets.items[i].size *
	       (set->items[i].allocator == ALLOCATOR_PERCPU ? set->cpu_count :
							      1);
}

/* Scan memory once, and set the status of each candidate reached. False if interrupted. */
bool unreferenced_mark(struct unreferenced *set, struct address_map *map);

/* Set the status of an unreached candidate, and of those that it points to. */
void unreferenced_decide(struct unreferenced *set, size_t i,
			 enum candidate_status status);

/* The same for CANDIDATE_DOUBTFUL. Its stack keeps the first reason given. */
void unreferenced_doubt(struct unreferenced *set, size_t i, const char *reason);

/* Between the passes: drop the edges, and all candidates but the unreached. */
void unreferenced_drop_decided(struct unreferenced *set);

/* After a pass: decide the candidates that are free, have changed, or need no pointer. */
void unreferenced_review(struct unreferenced *set, struct address_map *map);

/*
 * Mark as freed the candidates that are not among the module's current @records. A
 * record younger than @age_ms is a new object at the same address.
 */
void unreferenced_keep_live(struct unreferenced *set,
			    const struct memory *memory,
			    const struct memalloc_live_record *records,
			    size_t count, uint64_t age_ms);

/*
 * After the last pass, count each site's lost and probable objects. Objects of the
 * allocators that have a bit in @missed_frees are only doubtful.
 */
void unreferenced_conclude(struct unreferenced *set, unsigned int missed_frees);

/* After that: set each lost stack's trend.lost_root to the stack at the top of its leak. */
void unreferenced_find_roots(const struct unreferenced *set);

#endif /* INSPECT_UNREFERENCED_H */
