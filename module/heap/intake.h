/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_INTAKE_H
#define MEMALLOC_HEAP_INTAKE_H

#include <linux/atomic.h>
#include <memalloc/heap.h>

/**
 * struct heap_intake - which blocks a session records, by breakpoint or by ring
 * @min_size: the smallest; fixed at the start
 * @max_size: the largest
 * @stopped: nothing new is recorded
 * @preloaded: some process has opened a ring
 * @trapped: some heap block has come by breakpoint
 * @old_frees: frees of heap blocks that had no record
 */
struct heap_intake {
	u64 min_size;
	u64 max_size;
	bool stopped;
	bool preloaded;
	bool trapped;
	atomic64_t old_frees;
};

static inline bool heap_intake_wants(const struct heap_intake *intake, u64 size)
{
	return size >= intake->min_size && size <= intake->max_size &&
	       !READ_ONCE(intake->stopped);
}

#endif /* MEMALLOC_HEAP_INTAKE_H */
