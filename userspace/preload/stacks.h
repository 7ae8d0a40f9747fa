/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells the module's id for the present stack, mostly without asking.
 */
#ifndef PRELOAD_STACKS_H
#define PRELOAD_STACKS_H

#include "preload/channel.h"

/* The frame that called the function in which this stands. */
#define STACKS_CALLER                                         \
	(&(struct heap_frame){                                \
		.pc = (uintptr_t)__builtin_return_address(0), \
		.sp = (uintptr_t)__builtin_dwarf_cfa(),       \
		.fp = *(uintptr_t *)__builtin_frame_address(0) })

/* The stack's first frame is to be the @function of the C library's. */
uint32_t stacks_identify(const void *function, const struct heap_frame *caller);

#endif /* PRELOAD_STACKS_H */
