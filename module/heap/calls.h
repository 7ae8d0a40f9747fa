/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_CALLS_H
#define MEMALLOC_HEAP_CALLS_H

#include "heap/session.h"

bool memalloc_heap_calls_hit(const struct heap_probe *probe,
			     struct pt_regs *regs);

#endif /* MEMALLOC_HEAP_CALLS_H */
