// SPDX-License-Identifier: GPL-2.0
/* Do the reclaim tracepoints pass a memory cgroup? */
#include <linux/swap.h>
#include <trace/events/vmscan.h>

void probe(void (*handler)(void *, unsigned long, struct mem_cgroup *))
{
	check_trace_callback_type_mm_vmscan_direct_reclaim_end(handler);
}
