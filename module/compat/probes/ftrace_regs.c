// SPDX-License-Identifier: GPL-2.0
/* Does an ftrace callback get ftrace_regs, rather than pt_regs? */
#include <linux/ftrace.h>

struct pt_regs *probe(struct ftrace_regs *regs)
{
	return ftrace_get_regs(regs);
}
