// SPDX-License-Identifier: GPL-2.0
/* Can a stack be saved without a struct stack_trace? */
#include <linux/stacktrace.h>

#ifdef CONFIG_STACKTRACE
void *probe = stack_trace_save;
#endif
