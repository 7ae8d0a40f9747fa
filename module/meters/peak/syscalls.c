// SPDX-License-Identifier: GPL-2.0
/* Recognises the system calls that map memory, of 64-bit and 32-bit programs. */
#include <linux/audit.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <linux/unistd.h>
#include <asm/syscall.h>

#include "meters/peak/syscalls.h"

enum call_kind {
	CALL_OTHER,
	CALL_MMAP,
	CALL_MMAP_BY_BLOCK, /* its arguments are in memory */
	CALL_MUNMAP,
	CALL_MREMAP,
	CALL_BRK,
	CALL_SHARED_MEMORY, /* not summed, but changes total_vm */
	CALL_ENDS_PROGRAM,
};

/* Fixed by the user ABI. No header gives modules these names. */
static const u8 i386_calls[] = {
	[1] = CALL_ENDS_PROGRAM, /* exit */
	[11] = CALL_ENDS_PROGRAM, /* execve */
	[45] = CALL_BRK, /* brk */
	[90] = CALL_MMAP_BY_BLOCK, /* mmap */
	[91] = CALL_MUNMAP, /* munmap */
	[117] = CALL_SHARED_MEMORY, /* ipc */
	[163] = CALL_MREMAP, /* mremap */
	[192] = CALL_MMAP, /* mmap2 */
	[252] = CALL_ENDS_PROGRAM, /* exit_group */
	[358] = CALL_ENDS_PROGRAM, /* execveat */
	[397] = CALL_SHARED_MEMORY, /* shmat */
	[398] = CALL_SHARED_MEMORY, /* shmdt */
};

static const u8 arm_calls[] = {
	[1] = CALL_ENDS_PROGRAM, /* exit */
	[11] = CALL_ENDS_PROGRAM, /* execve */
	[45] = CALL_BRK, /* brk */
	[91] = CALL_MUNMAP, /* munmap */
	[163] = CALL_MREMAP, /* mremap */
	[192] = CALL_MMAP, /* mmap2 */
	[248] = CALL_ENDS_PROGRAM, /* exit_group */
	[305] = CALL_SHARED_MEMORY, /* shmat */
	[306] = CALL_SHARED_MEMORY, /* shmdt */
	[387] = CALL_ENDS_PROGRAM, /* execveat */
};

static enum call_kind native_kind(unsigned int number)
{
#ifdef __X32_SYSCALL_BIT
	number &= ~__X32_SYSCALL_BIT;
#endif
	switch (number) {
	case __NR_mmap:
		return CALL_MMAP;
	case __NR_munmap:
		return CALL_MUNMAP;
	case __NR_mremap:
		return CALL_MREMAP;
	case __NR_brk:
		return CALL_BRK;
	case __NR_shmat:
	case __NR_shmdt:
		return CALL_SHARED_MEMORY;
	case __NR_exit:
	case __NR_exit_group:
	case __NR_execve:
	case __NR_execveat:
		return CALL_ENDS_PROGRAM;
	default:
		return CALL_OTHER;
	}
}

static enum call_kind kind_of(struct pt_regs *regs)
{
	unsigned int number = syscall_get_nr(current, regs);

	switch (syscall_get_arch(current)) {
	case AUDIT_ARCH_I386:
		return number < sizeof(i386_calls) ? i386_calls[number] :
						     CALL_OTHER;
	case AUDIT_ARCH_ARM:
		return number < sizeof(arm_calls) ? arm_calls[number] :
						    CALL_OTHER;
	default:
		return native_kind(number);
	}
}

/**
 * memalloc_syscalls_ends_program() - whether a call may discard its memory
 * @regs: the current task's registers, on entry to the call
 *
 * Context: A tracepoint, in the calling task.
 * Return: true for the exit and exec calls.
 */
bool memalloc_syscalls_ends_program(struct pt_regs *regs)
{
	return kind_of(regs) == CALL_ENDS_PROGRAM;
}

static void get_arguments(struct pt_regs *regs, unsigned long *arguments)
{
	int i;

	syscall_get_arguments(current, regs, arguments);
	if (syscall_get_arch(current) & __AUDIT_ARCH_64BIT)
		return;
	for (i = 0; i < 6; i++)
		arguments[i] = lower_32_bits(arguments[i]);
}

/*
 * The old i386 mmap() takes its arguments in a block of memory. The call has just
 * read it, so the page is present.
 */
static u32 length_in_block(unsigned long address)
{
	const u32 __user *block = (const u32 __user *)address;
	u32 length;

	if (copy_from_user_nofault(&length, &block[1], sizeof(length)))
		return 0;
	return length;
}

static s64 change_of(enum call_kind kind, struct pt_regs *regs)
{
	unsigned long arguments[6];

	get_arguments(regs, arguments);
	switch (kind) {
	case CALL_MMAP:
		return arguments[1];
	case CALL_MMAP_BY_BLOCK:
		return length_in_block(arguments[0]);
	case CALL_MUNMAP:
		return -arguments[1];
	case CALL_MREMAP:
		return arguments[2] - arguments[1];
	default:
		return 0;
	}
}

/**
 * memalloc_syscalls_decode() - read the call that is returning
 * @regs: the current task's registers
 * @call: filled in for a call that counts
 *
 * Context: A tracepoint, in the calling task.
 * Return: true if the call maps or unmaps memory, and succeeded.
 */
bool memalloc_syscalls_decode(struct pt_regs *regs,
			      struct memalloc_mapping_call *call)
{
	enum call_kind kind = kind_of(regs);
	unsigned long result;

	if (kind == CALL_OTHER || kind == CALL_ENDS_PROGRAM ||
	    syscall_get_error(current, regs))
		return false;

	result = syscall_get_return_value(current, regs);
	if (!(syscall_get_arch(current) & __AUDIT_ARCH_64BIT))
		result = lower_32_bits(result);
	/* A call that seccomp traps on x86 "returns" its own number. */
	if (result && result < PAGE_SIZE)
		return false;

	call->change_bytes = change_of(kind, regs);
	call->brk = kind == CALL_BRK ? result : 0;
	return true;
}
