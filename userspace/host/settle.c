// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes the kernel finish its deferred frees.
 */
#include "host/settle.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/sysfile.h"

void settle_rcu(void)
{
	if (!sysfile_write("/sys/module/rcutree/parameters/do_rcu_barrier",
			   "1"))
		return;
	/* One grace period makes the callbacks ready; they run in the next. */
	syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
	syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
}

int settle_caches(void)
{
	sync();
	return sysfile_write("/proc/sys/vm/drop_caches", "3");
}
