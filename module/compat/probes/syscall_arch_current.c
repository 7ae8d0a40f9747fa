// SPDX-License-Identifier: GPL-2.0
/* Does syscall_get_arch() know only the current task? */
#include <linux/sched.h>
#include <asm/syscall.h>

int probe(void)
{
	return syscall_get_arch();
}
