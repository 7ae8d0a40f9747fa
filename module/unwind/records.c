// SPDX-License-Identifier: GPL-2.0
/*
 * A walk along the records only recognises a stack. Its frames still come from the
 * kernel's unwinder, which knows about trampolines and exceptions.
 */
#include "unwind/records.h"

static void add_check(struct memalloc_checks *checks, unsigned long address)
{
	checks->items[checks->count++] = (struct memalloc_check){
		.kind = MEMALLOC_CHECK_SLOT,
		.value = memalloc_records_value(address),
	};
}

static bool is_at(const struct memalloc_records_walk *walk,
		  unsigned long address)
{
	return memalloc_records_value(walk->address) ==
	       memalloc_records_value(address);
}

/**
 * memalloc_records_make_checks() - find how much of a walk identifies the current stack
 * @first: the record of a function that is still running
 * @unwound: the frames that the kernel's unwinder gave, starting below @first
 * @count: how many of them were looked at
 * @complete: the collector stopped the walk; otherwise the stack ended
 * @checks: overwritten
 *
 * Context: Any.
 */
void memalloc_records_make_checks(const void *first,
				  const unsigned long *unwound,
				  unsigned int count, bool complete,
				  struct memalloc_checks *checks)
{
	struct memalloc_records_walk walk = memalloc_records_start(first);

	for (; count && !is_at(&walk, *unwound); count--)
		unwound++;
	checks->count = 0;
	while (checks->count < count && is_at(&walk, unwound[checks->count])) {
		add_check(checks, walk.address);
		memalloc_records_step(&walk);
	}
	checks->whole = count && checks->count == count &&
			(complete || is_at(&walk, MEMALLOC_RECORDS_END));
	/* Also check the first address that differs, or the end. */
	if (!checks->whole || !complete)
		add_check(checks, walk.address);
}
