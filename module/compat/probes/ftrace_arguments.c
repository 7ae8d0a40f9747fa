// SPDX-License-Identifier: GPL-2.0
/* Can an ftrace callback read arguments without a full set of registers? */
#include <linux/ftrace.h>

#ifndef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
#error "not on this architecture"
#endif

unsigned long probe(struct ftrace_regs *regs)
{
	return ftrace_regs_get_argument(regs, 0);
}
