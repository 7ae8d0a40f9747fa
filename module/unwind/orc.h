/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_UNWIND_ORC_H
#define MEMALLOC_UNWIND_ORC_H

#include "unwind/collector.h"
#include "unwind/stack_cache.h"

/* This unwinder shows modules where it found each return address. */
#define MEMALLOC_HAS_ORC \
	(IS_ENABLED(CONFIG_X86_64) && IS_ENABLED(CONFIG_UNWINDER_ORC))

void memalloc_orc_unwind(const void *base, struct memalloc_collector *collector,
			 struct memalloc_checks *checks);

#endif /* MEMALLOC_UNWIND_ORC_H */
