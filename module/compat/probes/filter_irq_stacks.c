// SPDX-License-Identifier: GPL-2.0
/* Is filter_irq_stacks() there even without the stack depot? */
#include <linux/stacktrace.h>

unsigned int probe(unsigned long *frames)
{
	return filter_irq_stacks(frames, 1);
}
