/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tracked objects that nothing is known to lead to. At first that is all of
 * them. The first pass clears most, and those count as roots from then on, like all
 * untracked memory. What a second pass cannot clear either is lost.
 */
#ifndef INSPECT_STRAYS_H
#define INSPECT_STRAYS_H

#include <memalloc/records.h>

#include "inspect/dangling.h"
#include "inspect/scan.h"

enum fate {
	FATE_OPEN,
	/* Plain pointers lead to it. */
	FATE_HELD,
	/* Something else does, which only the second pass looks for. */
	FATE_HIDDEN,
	/* Counted as doubtful. */
	FATE_DOUBTED,
	/* Freed, or no object of the kernel's. */
	FATE_GONE,
	/* Only dangling pointers lead to it. This is given last. */
	FATE_SUSPECT,
};

/* A pointer from one stray to another. */
struct edge {
	uint32_t to;
	/* The next of the same stray, from 1. */
	uint32_t next;
};

struct stray {
	/* Private to a pass: the first of its pointers to other strays, from 1. */
	uint32_t edges;
	/* A bit for the hash of each place where a stale word has pointed to it. */
	uint16_t traces;
	uint8_t allocator;
	uint8_t fate : 3;
	/* Private to a pass: not all its edges found room. */
	uint8_t has_more : 1;
	uint8_t has_dangling_pointer : 1;
};

struct amount {
	uint64_t objects, bytes;
};

/* All zeroes but for the profile and the dangling pointers, until it is loaded. */
struct strays {
	/* It comes first, for its callback. A target's id is a place in profile->sites. */
	struct scan scan;
	struct profile *profile;
	const struct dangling *dangling;
	/* One for each target. */
	struct stray *items;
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
struct target strays_target_of(const struct memory *memory,
			       const struct memalloc_live_record *record);

/*
 * It takes the array. The dangling pointers speak
 * only for records that are younger than @new_ms.
 */
void strays_load(struct strays *strays, const struct memory *memory,
		 struct memalloc_live_record *records, size_t count,
		 uint64_t new_ms);
void strays_free(struct strays *strays);

static inline struct site *strays_site(const struct strays *strays, size_t i)
{
	return strays->profile->sites[strays->scan.targets.items[i].id];
}

/* What it takes up: per-CPU memory has a copy for each CPU. */
static inline uint64_t strays_bytes(const struct strays *strays, size_t i)
{
	return strays->scan.targets.items[i].size *
	       (strays->items[i].allocator == ALLOCATOR_PERCPU ?
			strays->cpu_count :
			1);
}

/* Take a pass, and give a fate to what it reaches. Returns false if interrupted. */
bool strays_mark(struct strays *strays, struct atlas *atlas);

/* Give an open one its fate, and those that it leads to theirs. */
void strays_decide(struct strays *strays, size_t i, enum fate fate);

/* The same for FATE_DOUBTED. The first reason is kept for its stack. */
void strays_doubt(struct strays *strays, size_t i, const char *reason);

/* Between the passes: forget those that have a fate, and the pass's edges. */
void strays_drop_decided(struct strays *strays);

/* After a pass: decide those that have changed, or that need no pointer. */
void strays_review(struct strays *strays, struct atlas *atlas);

/* Then decide those that have been freed: records younger than @age_ms are others. */
void strays_keep_live(struct strays *strays, const struct memory *memory,
		      const struct memalloc_live_record *records, size_t count,
		      uint64_t age_ms);

/*
 * After the last pass, count what is lost or probable in the sites. Nothing is, for
 * the allocators that have a bit in @missed_frees.
 */
void strays_conclude(struct strays *strays, unsigned int missed_frees);

/* After that: give each lost stack the lost_root of its trend. */
void strays_find_roots(const struct strays *strays);

#endif /* INSPECT_STRAYS_H */
