/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With frame pointers every function links a frame record, but nothing says which
 * frames have a fixed size. And on arm64 the return addresses can be signed,
 * differently in each task. So memos are checked against a plain list of them.
 */
#ifndef MEMALLOC_UNWIND_RECORDS_H
#define MEMALLOC_UNWIND_RECORDS_H

#include "unwind/memos.h"

/* On arm64, only a mapped stack is aligned to its size. */
#define MEMALLOC_HAS_RECORDS                                        \
	(IS_ENABLED(CONFIG_ARM64) ? IS_ENABLED(CONFIG_VMAP_STACK) : \
				    IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER))

/* Ends a copy. It differs from every address, and from a memo's closing 0. */
#define MEMALLOC_RECORDS_END 1UL

const unsigned long *memalloc_records_copy(const void *first,
					   unsigned long *copy,
					   unsigned int limit);
void memalloc_records_learn(const unsigned long *copy,
			    const unsigned long *unwound, unsigned int count,
			    bool complete, struct memalloc_lesson *lesson);

#endif /* MEMALLOC_UNWIND_RECORDS_H */
