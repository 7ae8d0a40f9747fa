// SPDX-License-Identifier: GPL-2.0
/* Does the start of reclaim pass a zone, and whether it may write? */
#include <linux/swap.h>
#include <trace/events/vmscan.h>

void probe(void (*handler)(void *, int, int, gfp_t, int))
{
	check_trace_callback_type_mm_vmscan_direct_reclaim_begin(handler);
}
