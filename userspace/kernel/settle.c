// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Hurries the frees that the kernel puts off, and knows those that cannot be
 * hurried.
 */
#include "kernel/settle.h"

#include <linux/membarrier.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "kernel/sysfile.h"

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

static uint64_t time_wait_sockets(void)
{
	FILE *file = fopen("/proc/net/sockstat", "re");
	uint64_t count = 0;
	char line[256];

	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file)) {
		const char *field = strstr(line, " tw ");

		if (field)
			count = strtoull(field + strlen(" tw "), NULL, 10);
	}
	fclose(file);
	return count;
}

const char *settle_excuse(const struct stack *stack, uint64_t objects)
{
	static const char *const held_by_time_wait[] = {
		"inet_twsk_alloc",
		"inet_bind_bucket_create",
		"inet_bind2_bucket_create",
	};

	/* Hides no leak: a leaked area is reported itself, as vmalloc. */
	if (stack_has_function(stack, "alloc_vmap_area"))
		return "records of vmalloc addresses, which are purged lazily";

	for (size_t i = 0; i < ARRAY_SIZE(held_by_time_wait); i++) {
		if (stack_has_function(stack, held_by_time_wait[i]) &&
		    objects <= time_wait_sockets())
			return "TCP sockets in TIME_WAIT, which expire in a minute";
	}
	return NULL;
}
