/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the module and the reader agree on. docs/interface.md has the grammar.
 */
#ifndef MEMALLOC_ABI_H
#define MEMALLOC_ABI_H

/* A reader works only with the module of its own release. */
#define MEMALLOC_VERSION "0.2.0"

/* New tags and keys raise the minor. A changed meaning raises the major. */
#define MEMALLOC_ABI_MAJOR 1
#define MEMALLOC_ABI_MINOR 2

#define MEMALLOC_NAME "memalloc"
#define MEMALLOC_PROC_DIR "/proc/" MEMALLOC_NAME

/* The longest line that a writable text file takes, with its newline. */
#define MEMALLOC_LINE_MAX 2048

/* The most frames that one stack can hold. */
#define MEMALLOC_DEPTH_MAX 128

/* The stack that stands for every stack that did not fit. */
#define MEMALLOC_UNKNOWN_STACK 0

/* What reports print in place of a cgroup, command or cache that is not known. */
#define MEMALLOC_OWNER_INTERRUPT "(interrupt)"
#define MEMALLOC_OWNER_NO_ROOM "(other)"
#define MEMALLOC_OWNER_NOT_KEPT "(not kept)"

/* What a report says in place of its stacks, if it has none. */
#define MEMALLOC_ONLY_NEW \
	"None. Only what is allocated after the tracking began is seen.\n\n"

/* The name of the blind spot that is reported when the host was short of memory. */
#define MEMALLOC_LOW_MEMORY "low_memory"

/* Size class N holds the sizes from 2^N up to, but not including, 2^(N+1). */
#define MEMALLOC_SIZE_CLASSES 48

/*
 * A cohort is what was allocated in one step of a watch. They count from 1, and
 * cohort 0 is all that came before the watch.
 */
#define MEMALLOC_COHORTS 33

static inline unsigned int memalloc_cohort(unsigned long long born_ms,
					   unsigned long long start_ms,
					   unsigned long long step_ms)
{
	if (born_ms < start_ms)
		return 0;
	if ((born_ms - start_ms) / step_ms >= MEMALLOC_COHORTS - 1)
		return MEMALLOC_COHORTS - 1;
	return 1 + (born_ms - start_ms) / step_ms;
}

#endif /* MEMALLOC_ABI_H */
