// SPDX-License-Identifier: GPL-2.0
/* Can a function's arguments be read from its registers by number? */
#include <linux/ptrace.h>

void *probe = regs_get_kernel_argument;
