// SPDX-License-Identifier: GPL-2.0
/* Does a uprobe's handler take a cookie for its return handler? */
#include <linux/ptrace.h>
#include <linux/uprobes.h>

int probe(struct uprobe_consumer *consumer, struct pt_regs *regs, __u64 *cookie)
{
	return consumer->handler(consumer, regs, cookie);
}
