// SPDX-License-Identifier: GPL-2.0
/* Does syscall_get_arguments() take a range of them? */
#include <linux/sched.h>
#include <asm/syscall.h>

void probe(struct pt_regs *regs, unsigned long *arguments)
{
	syscall_get_arguments(current, regs, 0, 6, arguments);
}
