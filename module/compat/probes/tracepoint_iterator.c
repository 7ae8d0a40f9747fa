// SPDX-License-Identifier: GPL-2.0
/* Does a function stand between an event and its probes? */
#include <linux/tracepoint.h>

void *probe(struct tracepoint *tracepoint)
{
	return tracepoint->iterator;
}
