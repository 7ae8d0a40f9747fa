// SPDX-License-Identifier: GPL-2.0
/* Does block_getrq pass the queue and the direction beside the bio? */
#include <trace/events/block.h>

void probe(void (*handler)(void *, struct request_queue *, struct bio *, int))
{
	check_trace_callback_type_block_getrq(handler);
}
