// SPDX-License-Identifier: GPL-2.0
/* Can a callback forbid that ftrace be switched off? */
#include <linux/ftrace.h>

#ifdef CONFIG_FUNCTION_TRACER
int probe = FTRACE_OPS_FL_PERMANENT;
#endif
