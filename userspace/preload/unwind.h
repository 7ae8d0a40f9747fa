/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Walks the current thread's stack.
 */
#ifndef PRELOAD_UNWIND_H
#define PRELOAD_UNWIND_H

#include <memalloc/unwind.h>

#include "preload/libc.h"

/* Innermost first. One that ends early has MEMALLOC_HEAP_TRUNCATED last. */
struct trace {
	uint32_t depth;
	uint64_t frames[MEMALLOC_HEAP_DEPTH + 1];
};

/* This much of the thread's stack can be read without asking the kernel. */
void unwind_set_stack(uint64_t low, uint64_t high);

/* Adds the frames from @frame on, and hashes all. 0 if they are inside an allocator. */
uint64_t unwind(struct trace *trace, struct heap_frame frame);

#endif /* PRELOAD_UNWIND_H */
