/* SPDX-License-Identifier: GPL-2.0 */
/* Where a hard interrupt's own frames end. */
#ifndef MEMALLOC_COMPAT_STACKTRACE_H
#define MEMALLOC_COMPAT_STACKTRACE_H

#include <linux/ptrace.h>
#include <linux/stacktrace.h>
#include <asm/irq_regs.h>

#include "compat/generated/features.h"

/* Without filter_irq_stacks(), these symbols bound the interrupt entry code. */
#ifndef HAVE_FILTER_IRQ_STACKS
#define COMPAT_INTERRUPT_ENTRIES_START "__irqentry_text_start"
#define COMPAT_INTERRUPT_ENTRIES_END "__irqentry_text_end"
#endif

/* Only one of the next two functions works on any kernel; the other returns false. */
static inline bool compat_is_interrupt_entry(unsigned long address)
{
#ifdef HAVE_FILTER_IRQ_STACKS
	unsigned long frames[] = { address, 0 };

	return filter_irq_stacks(frames, 2) == 1;
#else
	return false;
#endif
}

static inline bool compat_is_interrupted_code(unsigned long address)
{
#ifdef HAVE_FILTER_IRQ_STACKS
	return false;
#else
	struct pt_regs *regs = get_irq_regs();

	return regs && instruction_pointer(regs) == address;
#endif
}

#endif /* MEMALLOC_COMPAT_STACKTRACE_H */
