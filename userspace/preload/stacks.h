/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives each stack an id, and tells the reader of the new ones.
 */
#ifndef PRELOAD_STACKS_H
#define PRELOAD_STACKS_H

#include "preload/unwind.h"

/* In place of an id: an allocator made the call, and its own caller is charged. */
#define STACKS_NESTED UINT32_MAX

/* The frame that called the function in which this stands. */
#define STACKS_CALLER                                         \
	(&(struct heap_frame){                                \
		.pc = (uintptr_t)__builtin_return_address(0), \
		.sp = (uintptr_t)__builtin_dwarf_cfa(),       \
		.fp = *(uintptr_t *)__builtin_frame_address(0) })

/* The stack's first frame is to be @function. Gives 0 if events were dropped. */
uint32_t stacks_identify(const void *function, const struct heap_frame *caller);

#endif /* PRELOAD_STACKS_H */
