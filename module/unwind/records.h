/* SPDX-License-Identifier: GPL-2.0 */
/*
 * On arm64 every function links a frame record, but the return addresses in them
 * can be signed, differently in each task. So memos are checked against a copy
 * without the signatures.
 */
#ifndef MEMALLOC_UNWIND_RECORDS_H
#define MEMALLOC_UNWIND_RECORDS_H

#include "unwind/memos.h"

/* Only then is every stack, an interrupt's too, aligned to its size. */
#define MEMALLOC_HAS_RECORDS \
	(IS_ENABLED(CONFIG_ARM64) && IS_ENABLED(CONFIG_VMAP_STACK))

/* Ends a copy. It differs from every address, and from a memo's closing 0. */
#define MEMALLOC_RECORDS_END 1UL

const unsigned long *memalloc_records_copy(const void *first,
					   unsigned long *copy,
					   unsigned int limit);
void memalloc_records_learn(const unsigned long *copy,
			    const unsigned long *unwound, unsigned int count,
			    bool complete, struct memalloc_lesson *lesson);

#endif /* MEMALLOC_UNWIND_RECORDS_H */
