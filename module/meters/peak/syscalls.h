/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_METERS_PEAK_SYSCALLS_H
#define MEMALLOC_METERS_PEAK_SYSCALLS_H

#include <linux/ptrace.h>

/**
 * struct memalloc_mapping_call - what a system call means to the peak
 * @change_bytes: what it adds to the process's sum
 * @brk: the program break that it returned, or 0
 */
struct memalloc_mapping_call {
	s64 change_bytes;
	unsigned long brk;
};

bool memalloc_syscalls_ends_program(struct pt_regs *regs);
bool memalloc_syscalls_decode(struct pt_regs *regs,
			      struct memalloc_mapping_call *call);

#endif /* MEMALLOC_METERS_PEAK_SYSCALLS_H */
