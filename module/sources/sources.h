/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_SOURCES_SOURCES_H
#define MEMALLOC_SOURCES_SOURCES_H

#include <linux/types.h>

#define MEMALLOC_BLIND_SPOTS_MAX 32

/* Something that cannot be seen: the hook or allocator, why, and the effect. */
struct memalloc_blind_spot {
	const char *name;
	const char *cause;
	const char *effect;
};

/**
 * struct memalloc_coverage - what the hooks see
 * @tried: the allocators for which attaching the hooks has been tried
 * @working: those of them that passed their self-test
 * @unseen_frees: those of them for which a hook on frees is not running
 * @missed_calls: allocating calls that a return probe skipped
 * @missed_frees: freeing calls that a kprobe skipped
 * @blind_count: how many of @blind are filled in
 * @blind: the gaps
 */
struct memalloc_coverage {
	unsigned int tried;
	unsigned int working;
	unsigned int unseen_frees;
	u64 missed_calls;
	u64 missed_frees;
	unsigned int blind_count;
	struct memalloc_blind_spot blind[MEMALLOC_BLIND_SPOTS_MAX];
};

/* The caller serializes all of these. */
int memalloc_sources_attach(unsigned int allocators);
void memalloc_sources_detach(void);
void memalloc_sources_forget_misses(void);
const struct memalloc_coverage *memalloc_sources_coverage(void);

#endif /* MEMALLOC_SOURCES_SOURCES_H */
