// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Hurries the frees that the kernel puts off, and knows those that cannot be
 * hurried.
 */
#include "host/settle.h"

#include <linux/membarrier.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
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

static bool has_any(const struct stack *stack, const char *const *functions)
{
	for (; *functions; functions++) {
		if (stack_has_function(stack, *functions))
			return true;
	}
	return false;
}

const char *settle_excuse(const struct stack *stack, uint64_t objects)
{
	static const char *const slab_metadata[] = {
		"memcg_alloc_page_obj_cgroups", "memcg_alloc_slab_cgroups",
		"alloc_slab_obj_exts",		"alloc_empty_sheaf",
		"__alloc_empty_sheaf",		NULL,
	};
	/* A closed socket's state, and the records that reserve its port. */
	static const char *const time_wait[] = {
		"inet_twsk_alloc",     "__inet_hash_connect",
		"__inet_inherit_port", "__inet_bhash2_update_saddr",
		"inet_csk_get_port",   NULL,
	};

	/* These are bookkeeping: a leak of what they describe is still reported. */
	if (stack_has_function(stack, "alloc_vmap_area"))
		return "records of vmalloc addresses, which are purged lazily";
	if (has_any(stack, slab_metadata))
		return "the slab allocator's records of its own pages";

	if (has_any(stack, time_wait) && objects <= time_wait_sockets())
		return "TCP sockets in TIME_WAIT, which expire in a minute";
	return NULL;
}
