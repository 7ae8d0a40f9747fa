/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_CALLS_H
#define MEMALLOC_HEAP_CALLS_H

#include "heap/session.h"

enum heap_hit {
	HEAP_HIT_HANDLED,
	/* The current process is not followed. */
	HEAP_HIT_STRANGER,
	/* The preloaded library reports this call. */
	HEAP_HIT_NEEDLESS,
};

enum heap_hit memalloc_heap_calls_hit(const struct heap_probe *probe,
				      struct pt_regs *regs);

#endif /* MEMALLOC_HEAP_CALLS_H */
