/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works out how much of a target's time its breakpoints take. */
#ifndef HEAP_COST_H
#define HEAP_COST_H

#include <memalloc/heap.h>
#include <stdbool.h>
#include <stdint.h>

/* Warns, and returns true, if that share was large between two readings. */
bool cost_warn(const struct memalloc_heap_cost *before,
	       const struct memalloc_heap_cost *after, uint64_t elapsed_ms);

#endif /* HEAP_COST_H */
