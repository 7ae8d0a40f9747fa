// SPDX-License-Identifier: GPL-2.0
/* Does block_rq_complete pass a blk_status_t, not an errno? */
#include <trace/events/block.h>

void probe(void (*handler)(void *, struct request *, blk_status_t, u32))
{
	check_trace_callback_type_block_rq_complete(handler);
}
