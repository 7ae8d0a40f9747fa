// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads /proc/meminfo, and the memory controller of either version of cgroups.
 */
#include "host/available.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "host/cgroups.h"
#include "host/sysfile.h"

struct controller {
	const char *mount;
	const char *limits[2];
	const char *usage;
	/* The lines of memory.stat that count page cache. */
	const char *caches[2];
};

static const struct controller version_2 = {
	CGROUPS_MOUNT,
	{ "memory.max", "memory.high" },
	"memory.current",
	{ "active_file ", "inactive_file " },
};

static const struct controller version_1 = {
	CGROUPS_V1_MEMORY,
	{ "memory.limit_in_bytes", "memory.memsw.limit_in_bytes" },
	"memory.usage_in_bytes",
	{ "total_active_file ", "total_inactive_file " },
};

static uint64_t left_in_cgroup(const struct controller *files,
			       const char *folder)
{
	uint64_t limit = UINT64_MAX, used;

	for (size_t i = 0; i < ARRAY_SIZE(files->limits); i++) {
		uint64_t bytes =
			cgroups_number(folder, files->limits[i], "", limit);

		limit = MIN(limit, bytes);
	}
	if (limit == UINT64_MAX)
		return limit;
	used = cgroups_number(folder, files->usage, "", 0);
	for (size_t i = 0; i < ARRAY_SIZE(files->caches); i++) {
		uint64_t cache = cgroups_number(folder, "memory.stat",
						files->caches[i], 0);

		used -= MIN(used, cache);
	}
	return limit - MIN(limit, used);
}

uint64_t available_bytes(const char *root)
{
	uint64_t least =
		sysfile_number(sysfile_path("%s/proc/meminfo", root).text,
			       "MemAvailable:", UINT64_MAX);
	bool is_v1;
	char *folder = cgroups_own_folder(root, &is_v1), *top;
	const struct controller *files = is_v1 ? &version_1 : &version_2;

	if (!folder)
		return least;
	/* A container may see only the lower part of its path, so levels may be missing. */
	top = folder + strlen(root) + strlen(files->mount);
	for (char *end = top + strlen(top); end; end = strrchr(top, '/')) {
		uint64_t left;

		*end = '\0';
		left = left_in_cgroup(files, folder);
		least = MIN(least, left);
	}
	free(folder);
	return least;
}

uint64_t available_on_host(void)
{
	return sysfile_number("/proc/meminfo", "MemAvailable:", 0);
}
