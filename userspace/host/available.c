// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads /proc/meminfo, and the memory controller of either version of cgroups.
 */
#include "host/available.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "host/sysfile.h"

struct controller {
	/* What stands before the path in /proc/self/cgroup. */
	const char *prefix;
	const char *mount;
	const char *limits[2];
	const char *usage;
	/* The lines of memory.stat that count page cache. */
	const char *caches[2];
};

static const struct controller controllers[] = {
	{ "::",
	  "/sys/fs/cgroup",
	  { "memory.max", "memory.high" },
	  "memory.current",
	  { "active_file ", "inactive_file " } },
	{ ":memory:",
	  "/sys/fs/cgroup/memory",
	  { "memory.limit_in_bytes", "memory.memsw.limit_in_bytes" },
	  "memory.usage_in_bytes",
	  { "total_active_file ", "total_inactive_file " } },
};

static uint64_t number_in(const char *folder, const char *name, const char *key,
			  uint64_t otherwise)
{
	char *path = alloc_printf("%s/%s", folder, name);
	uint64_t number = sysfile_number(path, key, otherwise);

	free(path);
	return number;
}

static uint64_t left_in_cgroup(const struct controller *files,
			       const char *folder)
{
	uint64_t limit = UINT64_MAX, used;

	for (size_t i = 0; i < ARRAY_SIZE(files->limits); i++) {
		uint64_t bytes = number_in(folder, files->limits[i], "", limit);

		limit = MIN(limit, bytes);
	}
	if (limit == UINT64_MAX)
		return limit;
	used = number_in(folder, files->usage, "", 0);
	for (size_t i = 0; i < ARRAY_SIZE(files->caches); i++) {
		uint64_t cache =
			number_in(folder, "memory.stat", files->caches[i], 0);

		used -= MIN(used, cache);
	}
	return limit - MIN(limit, used);
}

/* A container may see only the lower part of its path, so missing levels are skipped. */
static uint64_t left_in_ancestors(const struct controller *files,
				  const char *root, const char *path)
{
	char *folder = alloc_printf("%s%s%s", root, files->mount, path);
	char *top = folder + strlen(root) + strlen(files->mount);
	uint64_t least = UINT64_MAX;

	for (char *end = strchrnul(top, '\n'); end; end = strrchr(top, '/')) {
		uint64_t left;

		*end = '\0';
		left = left_in_cgroup(files, folder);
		least = MIN(least, left);
	}
	free(folder);
	return least;
}

uint64_t available_bytes(const char *root)
{
	uint64_t least = KIB * number_in(root, "proc/meminfo",
					 "MemAvailable:", UINT64_MAX / KIB);
	char *path = alloc_printf("%s/proc/self/cgroup", root);
	FILE *file = fopen(path, "re");
	char line[PATH_MAX];

	while (file && fgets(line, sizeof(line), file)) {
		const char *rest = line + strspn(line, "0123456789");

		for (size_t i = 0; i < ARRAY_SIZE(controllers); i++) {
			size_t length = strlen(controllers[i].prefix);
			uint64_t left;

			if (strncmp(rest, controllers[i].prefix, length) != 0)
				continue;
			left = left_in_ancestors(&controllers[i], root,
						 rest + length);
			least = MIN(least, left);
		}
	}
	if (file)
		fclose(file);
	free(path);
	return least;
}
