/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tracked objects that nothing is known to lead to. At first that is all of
 * them. Each pass clears some, and those count as roots from then on, like all
 * untracked memory. What no pass can clear is lost.
 */
#ifndef INSPECT_STRAYS_H
#define INSPECT_STRAYS_H

#include <memalloc/records.h>

#include "inspect/scan.h"

#define STRAYS_PASSES_MIN 2
#define STRAYS_PASSES_MAX 5

enum fate {
	FATE_OPEN,
	FATE_HELD,
	/* Counted as doubtful. */
	FATE_DOUBTED,
	/* Freed, or no object of the kernel's. */
	FATE_GONE,
};

struct stray {
	/* Private to a pass: the first of its pointers to other strays, from 1. */
	uint32_t edges;
	/* A bit for the hash of each place where a stale word has pointed to it. */
	uint16_t traces;
	uint8_t allocator;
	uint8_t fate : 2;
	/* Private to a pass: not all its edges found room. */
	uint8_t has_more : 1;
};

/* All zeroes but for the profile, until it is loaded. */
struct strays {
	/* A target's id is a place in profile->sites. */
	struct scan scan;
	struct profile *profile;
	/* One for each target. */
	struct stray *items;
	/* The same, after the first pass: a hash of the contents. */
	uint32_t *sums;
	size_t loaded, cpu_count;
	unsigned int passes;
	/* The latest pass has cleared some; and of which stacks, by their places. */
	bool has_changed;
	struct map changed_stacks;
};

/* It takes the array. The memory must have its CPUs' offsets. */
void strays_load(struct strays *strays, const struct memory *memory,
		 struct memalloc_live_record *records, size_t count);
void strays_free(struct strays *strays);

static inline struct site *strays_site(const struct strays *strays, size_t i)
{
	return strays->profile->sites[strays->scan.targets.items[i].id];
}

/* Give a fate to those that something leads to. Returns false if interrupted. */
bool strays_mark(struct strays *strays, struct atlas *atlas);

/* Count one as doubtful. The first reason is kept for its stack. */
void strays_doubt(struct strays *strays, size_t i, const char *reason);

/* After a pass: drop those with a fate, and those that have changed or are no proof. */
void strays_review(struct strays *strays, struct atlas *atlas);

/* Then drop those that have been freed: records younger than @age_ms are others. */
void strays_keep_live(struct strays *strays, const struct memory *memory,
		      const struct memalloc_live_record *records, size_t count,
		      uint64_t age_ms);

bool strays_need_pass(const struct strays *strays);

/* Count the rest in their sites: as lost, but for some allocators, a bit each. */
void strays_conclude(struct strays *strays, unsigned int missed_frees);

#endif /* INSPECT_STRAYS_H */
