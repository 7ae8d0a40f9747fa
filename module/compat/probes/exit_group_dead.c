// SPDX-License-Identifier: GPL-2.0
/* Does sched_process_exit say whether the whole process is ending? */
#include <trace/events/sched.h>

void probe(void (*handler)(void *, struct task_struct *, bool))
{
	check_trace_callback_type_sched_process_exit(handler);
}
