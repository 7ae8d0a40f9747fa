// SPDX-License-Identifier: GPL-2.0
/* Does code that cannot be preempted have grace periods of its own? */
#include <linux/rcupdate.h>

void *probe = synchronize_sched;
