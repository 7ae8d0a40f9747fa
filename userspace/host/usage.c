// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What /proc says about memory, with no help from the module.
 */
#include "host/usage.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/cgroups.h"
#include "host/process.h"
#include "host/sysfile.h"

static uint64_t gauge_key(enum gauge_kind kind, const char *name, pid_t pid)
{
	return hash_text(hash_number(hash_number(HASH_START, kind), pid), name);
}

static struct gauge *find(const struct usage *usage, uint64_t key)
{
	uint32_t i = map_get(&usage->by_key, key);

	return i == MAP_NONE ? NULL : &usage->gauges[i];
}

const struct gauge *usage_match(const struct usage *usage,
				const struct gauge *gauge)
{
	return find(usage, gauge_key(gauge->kind, gauge->name, gauge->pid));
}

const struct gauge *usage_find(const struct usage *usage, enum gauge_kind kind,
			       const char *name)
{
	return find(usage, gauge_key(kind, name, 0));
}

int64_t usage_value(const struct usage *usage, enum gauge_kind kind,
		    const char *name)
{
	const struct gauge *gauge = usage_find(usage, kind, name);

	return gauge ? gauge->value : 0;
}

/* Caches may share a name; they are summed. */
static struct gauge *add(struct usage *usage, enum gauge_kind kind,
			 const char *name, pid_t pid, int64_t value)
{
	struct gauge new = { .kind = kind, .pid = pid }, *gauge;
	uint64_t key;

	snprintf(new.name, sizeof(new.name), "%s", name);
	key = gauge_key(kind, new.name, pid);
	gauge = find(usage, key);
	if (!gauge) {
		map_set(&usage->by_key, key, usage->count);
		gauge = ARRAY_APPEND(usage->gauges, usage->count);
		*gauge = new;
	}
	gauge->value += value;
	return gauge;
}

static int64_t sum_meminfo(const struct usage *usage, const char *const *names)
{
	int64_t sum = 0;

	for (; *names; names++)
		sum += usage_value(usage, GAUGE_MEMINFO, *names);
	return sum;
}

static void read_zoneinfo(struct usage *usage, const char *root)
{
	static const char *const gauges[][2] = {
		{ "present ", USAGE_PRESENT },
		/* These are missing from MemFree. */
		{ "count:", USAGE_FREE_ON_CPUS },
		{ "nr_zspages ", USAGE_COMPRESSED },
	};
	struct sysfile file = sysfile_open("%s/proc/zoneinfo", root);
	int64_t pages;

	while (sysfile_next(&file)) {
		const char *line = file.line + strspn(file.line, " ");

		for (size_t i = 0; i < ARRAY_SIZE(gauges); i++) {
			if (sysfile_take(line, gauges[i][0], &pages))
				add(usage, GAUGE_DERIVED, gauges[i][1], 0,
				    pages * sysconf(_SC_PAGESIZE));
		}
	}
}

static void derive_totals(struct usage *usage)
{
	static const char *const total[] = { "MemTotal", NULL };
	static const char *const not_kernel[] = {
		"MemFree", "Active", "Inactive", "Unevictable", "Hugetlb", NULL,
	};
	/* Kernel stacks are vmalloc memory, so VmallocUsed has them. */
	static const char *const accounted[] = {
		"Slab",	      "VmallocUsed",   "Percpu",
		"PageTables", "SecPageTables", "Zswap",
		"GPUActive",  "GPUReclaim",    NULL,
	};
	int64_t kernel = sum_meminfo(usage, total) -
			 sum_meminfo(usage, not_kernel) -
			 usage_value(usage, GAUGE_DERIVED, USAGE_FREE_ON_CPUS);
	int64_t unaccounted = kernel - sum_meminfo(usage, accounted);
	int64_t balloon = usage_value(usage, GAUGE_MEMINFO, "Balloon");

	/* Some drivers take their balloon out of MemTotal, and nothing says which. */
	if (balloon > unaccounted)
		balloon = 0;
	add(usage, GAUGE_DERIVED, USAGE_BALLOON, 0, balloon);
	add(usage, GAUGE_DERIVED, USAGE_KERNEL, 0, kernel);
	add(usage, GAUGE_DERIVED, USAGE_UNACCOUNTED, 0, unaccounted - balloon);
}

static void read_slabinfo(struct usage *usage, const char *root)
{
	struct sysfile file = sysfile_open("%s/proc/slabinfo", root);
	int64_t used, size;
	char name[256];

	while (sysfile_next(&file)) {
		/* The name, objects in use, all objects, and the size of one. */
		if (sscanf(file.line, "%255s %" SCNd64 " %*d %" SCNd64, name,
			   &used, &size) != 3)
			continue;
		add(usage, GAUGE_CACHE, name, 0, used * size)->count += used;
		add(usage, GAUGE_DERIVED, USAGE_SLAB_OBJECTS, 0, used * size);
	}
}

int usage_read_totals(struct usage *usage, const char *root)
{
	struct sysfile file = sysfile_open("%s/proc/meminfo", root);
	int64_t bytes;

	if (!file.file)
		return log_error("cannot read /proc/meminfo: %m; mount /proc");
	while (sysfile_next(&file)) {
		char *colon = strchr(file.line, ':');

		if (!colon || !strstr(colon, " kB") ||
		    !sysfile_take(colon, ":", &bytes))
			continue;
		*colon = '\0';
		add(usage, GAUGE_MEMINFO, file.line, 0, bytes);
	}
	read_zoneinfo(usage, root);
	derive_totals(usage);
	return 0;
}

int usage_read_kernel(struct usage *usage, const char *root)
{
	int64_t dying = cgroups_count_dying();

	if (usage_read_totals(usage, root))
		return -1;
	read_slabinfo(usage, root);
	if (dying >= 0)
		add(usage, GAUGE_DERIVED, USAGE_DYING_CGROUPS, 0, dying);
	return 0;
}

void usage_read_processes(struct usage *usage)
{
	struct pids all = process_list_all();

	for (size_t i = 0; i < all.count; i++) {
		struct process_status status =
			process_read_status(all.items[i]);

		if (status.has_memory)
			add(usage, GAUGE_PROCESS, status.name, all.items[i],
			    process_own_bytes(&status));
	}
	free(all.items);
}

void usage_free(struct usage *usage)
{
	free(usage->gauges);
	map_clear(&usage->by_key);
	*usage = (struct usage){};
}
