/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_UNWIND_ORC_H
#define MEMALLOC_UNWIND_ORC_H

#include <memalloc/abi.h>

#include "unwind/collector.h"
#include "unwind/memos.h"

/* Only this unwinder shows modules where it found each return address. */
#define MEMALLOC_CAN_REMEMBER \
	(IS_ENABLED(CONFIG_X86_64) && IS_ENABLED(CONFIG_UNWINDER_ORC))

#define MEMALLOC_CHECKS_MAX (MEMALLOC_DEPTH_MAX + 2 * MEMALLOC_MACHINERY_DEPTH)

/**
 * struct memalloc_lesson - how to recognise the stack that was just unwound
 * @checks: what to check
 * @count: how many
 * @whole: they identify the whole stack, not only its inner part
 */
struct memalloc_lesson {
	struct memalloc_check checks[MEMALLOC_CHECKS_MAX];
	unsigned int count;
	bool whole;
};

void memalloc_orc_unwind(const void *base, struct memalloc_collector *collector,
			 struct memalloc_lesson *lesson);

#endif /* MEMALLOC_UNWIND_ORC_H */
