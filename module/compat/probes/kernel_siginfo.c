// SPDX-License-Identifier: GPL-2.0
/* Does the kernel have a siginfo of its own? */
#include <linux/signal.h>

struct kernel_siginfo probe;
