/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tracked objects that nothing is known to lead to. At first that is all of
 * them. The first pass clears most, and those count as roots from then on, like all
 * untracked memory. What a second pass cannot clear either is lost.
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
	/* Something else does, which only the second pass looks for. */
	CANDIDATE_HIDDEN,
	/* Counted as doubtful. */
	CANDIDATE_DOUBTFUL,
	/* Freed, or no object of the kernel's. */
	CANDIDATE_FREED,
	/* Only dangling pointers lead to it. This is given last. */
	CANDIDATE_DANGLING,
};

/* A pointer from one stray to another. */
struct edge {
	uint32_t to;
	/* The next of the same stray, from 1. */
	uint32_t next;
};

struct candidate {
	/* Private to a pass: the first of its pointers to other strays, from 1. */
	uint32_t edges;
	/* A bit for the hash of each place where a stale word has pointed to it. */
	uint16_t stale_places;
	uint8_t allocator;
	uint8_t status : 3;
	/* Private to a pass: not all its edges found room. */
	uint8_t has_more : 1;
	uint8_t has_dangling_pointer : 1;
};

struct amount {
	uint64_t objects, bytes;
};

/* All zeroes but for the profile and the dangling pointers, until it is loaded. */
struct unreferenced {
	/* It comes first, for its callback. A target's id is a place in profile->sites. */
	struct scan scan;
	struct profile *profile;
	const struct dangling *dangling;
	/* One for each target. */
	struct candidate *items;
	/* The same, after the first pass: a hash of the contents. */
	uint32_t *sums;
	/* For each site: its objects that were loaded and are not gone. */
	struct amount *judged;
	size_t loaded, cpu_count;
	unsigned int passes;

	/* Private to a pass. */
	struct edge *edges;
	size_t edge_count, edges_max;
	/* Those that were reached, and whose own pointers are yet to be followed. */
	uint32_t *reached;
	size_t reached_count;
	/* The stray that the last word lay in. */
	const struct target *source;
};

/* What a pointer to a record's memory points into. The memory must have its CPUs' offsets. */
struct target unreferenced_target_of(const struct memory *memory,
				     const struct memalloc_live_record *record);

/*
 * It takes the array. The dangling pointers speak
 * only for records that are younger than @new_ms.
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

/* What it takes up: per-CPU memory has a copy for each CPU. */
static inline uint64_t unreferenced_bytes(const struct unreferenced *set,
					  size_t i)
{
	return set->scan.targets.items[i].size *
	       (set->items[i].allocator == ALLOCATOR_PERCPU ? set->cpu_count :
							      1);
}

/* Take a pass, and give a fate to what it reaches. Returns false if interrupted. */
bool unreferenced_mark(struct unreferenced *set, struct address_map *map);

/* Give an open one its fate, and those that it leads to theirs. */
void unreferenced_decide(struct unreferenced *set, size_t i,
			 enum candidate_status status);

/* The same for CANDIDATE_DOUBTFUL. The first reason is kept for its stack. */
void unreferenced_doubt(struct unreferenced *set, size_t i, const char *reason);

/* Between the passes: forget those that have a fate, and the pass's edges. */
void unreferenced_drop_decided(struct unreferenced *set);

/* After a pass: decide those that have changed, or that need no pointer. */
void unreferenced_review(struct unreferenced *set, struct address_map *map);

/* Then decide those that have been freed: records younger than @age_ms are others. */
void unreferenced_keep_live(struct unreferenced *set,
			    const struct memory *memory,
			    const struct memalloc_live_record *records,
			    size_t count, uint64_t age_ms);

/*
 * After the last pass, count what is lost or probable in the sites. Nothing is, for
 * the allocators that have a bit in @missed_frees.
 */
void unreferenced_conclude(struct unreferenced *set, unsigned int missed_frees);

/* After that: give each lost stack the lost_root of its trend. */
void unreferenced_find_roots(const struct unreferenced *set);

#endif /* INSPECT_UNREFERENCED_H */
