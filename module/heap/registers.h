/* SPDX-License-Identifier: GPL-2.0 */
/* The calling conventions of x86-64 and arm64 programs. */
#ifndef MEMALLOC_HEAP_REGISTERS_H
#define MEMALLOC_HEAP_REGISTERS_H

#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include <memalloc/unwind.h>

/*
 * This may fault: a stack's page can be swapped out, or made inaccessible for
 * a moment by NUMA balancing.
 */
static __always_inline bool heap_read_user(__u64 address, __u64 *word)
{
	return !get_user(*word, (const __u64 __user *)address);
}

#ifdef CONFIG_X86_64

#define HEAP_ARGUMENTS(regs) \
	((const __u64[]){ (regs)->di, (regs)->si, (regs)->dx, (regs)->cx })

static inline u64 heap_code_address(u64 pointer)
{
	return pointer;
}

/* The caller's frame, at a function's first instruction or at its last. */
static inline bool heap_caller(const struct pt_regs *regs,
			       struct heap_frame *frame)
{
	frame->sp = regs->sp + sizeof(u64);
	frame->fp = regs->bp;
	return heap_read_user(regs->sp, &frame->pc);
}

static inline u64 heap_result(const struct pt_regs *regs)
{
	return regs->ax;
}

#else /* CONFIG_ARM64 */

#define HEAP_ARGUMENTS(regs) ((const __u64 *)(regs)->regs)

/* Pointer authentication keeps its signature above the address bits. */
static inline u64 heap_code_address(u64 pointer)
{
	return pointer & (TASK_SIZE_64 - 1);
}

static inline bool heap_caller(const struct pt_regs *regs,
			       struct heap_frame *frame)
{
	frame->sp = regs->sp;
	frame->fp = regs->regs[29];
	frame->pc = heap_code_address(regs->regs[30]);
	return true;
}

static inline u64 heap_result(const struct pt_regs *regs)
{
	return regs->regs[0];
}

#endif

#endif /* MEMALLOC_HEAP_REGISTERS_H */
