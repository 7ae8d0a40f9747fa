// SPDX-License-Identifier: GPL-2.0
/*
 * Follows frame records. The copy only recognises a stack: its frames still come
 * from the kernel's unwinder, which knows about trampolines and exceptions.
 */
#include <linux/bits.h>

#include "unwind/records.h"

struct linked_frame {
	unsigned long next;
	unsigned long address;
};

#ifdef CONFIG_ARM64
/* Set in every address of kernel code, unless they hold a signature. */
#define SIGNATURE_BITS GENMASK(63, VA_BITS_MIN)

/* Lists a record's address, and returns the next record; or 0. */
static __always_inline unsigned long step(const struct linked_frame *record,
					  unsigned long **to)
{
	unsigned long next = READ_ONCE_NOCHECK(record->next);

	if (next)
		*(*to)++ = READ_ONCE_NOCHECK(record->address) | SIGNATURE_BITS;
	return next;
}
#else
/*
 * An exception links its saved registers, plus 1, in place of a record. The same
 * frames lead to a program's page fault and to the kernel's, so go on through it.
 */
static __always_inline unsigned long step(const struct linked_frame *record,
					  unsigned long **to)
{
	unsigned long next = READ_ONCE_NOCHECK(record->next);
	const struct pt_regs *regs = (const void *)(next - 1);

	*(*to)++ = READ_ONCE_NOCHECK(record->address);
	if (likely(!(next & 1)))
		return next;
	if (!object_is_on_stack(record) ||
	    (const void *)regs <= (const void *)record ||
	    regs >= task_pt_regs(current))
		return 0;
	*(*to)++ = READ_ONCE_NOCHECK(regs->ip);
	return READ_ONCE_NOCHECK(regs->bp) & ~7UL;
}
#endif

/**
 * memalloc_records_copy() - list the return addresses on the current stack
 * @first: the caller's frame record
 * @copy: room for @limit addresses, and two more
 * @limit: the most to list
 *
 * It never leaves the stack that it starts on.
 *
 * Context: Any.
 * Return: @copy.
 */
const unsigned long *memalloc_records_copy(const void *first,
					   unsigned long *copy,
					   unsigned int limit)
{
	const struct linked_frame *record = first;
	unsigned long last =
		ALIGN((unsigned long)first + 1, THREAD_SIZE) - sizeof(*record);
	unsigned long *to = copy, next;

	while (to < copy + limit) {
		next = step(record, &to);
		if (next <= (unsigned long)record || next > last)
			break;
		record = (const void *)next;
	}
	*to = MEMALLOC_RECORDS_END;
	return copy;
}

/**
 * memalloc_records_learn() - find how much of a copy identifies a stack
 * @copy: from memalloc_records_copy()
 * @unwound: the frames that the kernel's unwinder gave, from further in
 * @count: how many of them were looked at
 * @complete: no more were wanted; otherwise there were no more
 * @lesson: overwritten
 *
 * Context: Any.
 */
void memalloc_records_learn(const unsigned long *copy,
			    const unsigned long *unwound, unsigned int count,
			    bool complete, struct memalloc_lesson *lesson)
{
	unsigned int i;

	for (; count && *unwound != copy[0]; count--)
		unwound++;
	for (i = 0; i < count && copy[i] == unwound[i];)
		i++;
	lesson->whole = count && i == count &&
			(complete || copy[i] == MEMALLOC_RECORDS_END);
	/* Also check the first word that differs, or the end mark. */
	lesson->count = lesson->whole && complete ? i : i + 1;
	for (i = 0; i < lesson->count; i++)
		lesson->checks[i] = (struct memalloc_check){
			.kind = MEMALLOC_CHECK_SLOT,
			.offset = i * sizeof(*copy),
			.value = copy[i],
		};
}
