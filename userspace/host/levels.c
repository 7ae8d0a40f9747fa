// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sums the host's memory from /proc. A size is abnormal above a fixed allowance
 * plus a share of RAM, since the kernel sizes much of its own by that.
 */
#include "host/levels.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"
#include "host/caches.h"
#include "host/sysfile.h"

struct limit {
	uint64_t bytes;
	unsigned int per_mille;
};

static const struct limit cache_limit = { 32 * MIB, 10 };
static const struct limit reclaimable_limit = { 32 * MIB, 250 };
static const struct limit caller_limit = { 32 * MIB, 5 };
static const struct limit unknown_limit = { 64 * MIB, 10 };
#define DYING_CGROUPS_LIMIT 200

static bool exceeds(const struct usage *usage, int64_t bytes,
		    struct limit limit)
{
	int64_t ram = usage_value(usage, GAUGE_MEMINFO, "MemTotal");

	return bytes > (int64_t)limit.bytes + ram / 1000 * limit.per_mille;
}

static void add_abnormality(struct census *census, const char *what,
			    uint64_t bytes, const char *next)
{
	size_t at = census->abnormal_count;

	ARRAY_APPEND(census->abnormal, census->abnormal_count);
	for (; at && census->abnormal[at - 1].bytes < bytes; at--)
		census->abnormal[at] = census->abnormal[at - 1];
	census->abnormal[at] = (struct abnormality){ what, bytes, next };
}

const char *levels_command(struct census *census, const char *start,
			   const char *name, const char *otherwise)
{
	for (const char *c = name; *c; c++) {
		if (!isalnum((unsigned char)*c) && !strchr("_-.:", *c))
			return otherwise;
	}
	return census_text(census, "%s %s", start, name);
}

static bool is_reclaimable(const char *cache)
{
	char *path = alloc_printf(CACHES_FOLDER "/%s/reclaim_account", cache);
	bool is = sysfile_is(path, "1");

	free(path);
	return is;
}

static void add_cache(struct census *census, const struct usage *usage,
		      const struct gauge *cache)
{
	struct census_row *row = census_add(census, TABLE_CACHES, cache->name,
					    cache->value, cache->count);
	const char *aliases =
		notes_find(&census->profile->cache_aliases, cache->name);

	if (aliases)
		row->note = census_text(census, "merged with %s", aliases);
	if (exceeds(usage, cache->value, cache_limit) &&
	    (exceeds(usage, cache->value, reclaimable_limit) ||
	     !is_reclaimable(cache->name)))
		add_abnormality(census,
				census_text(census, "slab cache %s",
					    cache->name),
				cache->value,
				levels_command(census, "census --cache",
					       cache->name, "census"));
}

/* A line is: addresses, size, caller, perhaps its [module], and then KEY=VALUE. */
static void add_area(struct census *census, const char *line)
{
	const char *pages = strstr(line, " pages=");
	char function[256], module[64] = "kernel", *name;

	if (!pages || sscanf(line, "%*s %*u %255[^+ ]%*[^ ] [%63[^] ]",
			     function, module) < 1)
		return;
	name = alloc_printf("%s [%s]", function, module);
	census_add(census, TABLE_VMALLOC, name,
		   strtoull(pages + strlen(" pages="), NULL, 10) *
			   sysconf(_SC_PAGESIZE),
		   1);
	free(name);
}

static void read_vmalloc(struct census *census, const struct usage *usage)
{
	const struct census_rows *callers = &census->tables[TABLE_VMALLOC];
	FILE *file = fopen("/proc/vmallocinfo", "re");
	char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0)
		add_area(census, line);
	if (file)
		fclose(file);
	free(line);
	census_sort(census, TABLE_VMALLOC);
	for (size_t i = 0; i < callers->count; i++) {
		const struct census_row *row = &callers->items[i];

		/* The tables that are sized at boot never change. */
		if (exceeds(usage, (int64_t)row->bytes, caller_limit) &&
		    strcmp(row->name, "alloc_large_system_hash [kernel]") != 0)
			add_abnormality(census,
					census_text(census, "vmalloc by %s",
						    row->name),
					row->bytes,
					"leaks --allocators vmalloc -d 10m");
	}
}

void levels_read(struct census *census, const struct usage *usage)
{
	int64_t dying = usage_value(usage, GAUGE_DERIVED, USAGE_DYING_CGROUPS);
	int64_t zram = usage_value(usage, GAUGE_DERIVED, USAGE_COMPRESSED) -
		       usage_value(usage, GAUGE_MEMINFO, "Zswap");
	int64_t unknown = usage_value(usage, GAUGE_DERIVED, USAGE_UNACCOUNTED) -
			  MAX(zram, 0);

	census->looked_for_abnormal = true;
	for (size_t i = 0; i < usage->count; i++) {
		if (usage->gauges[i].kind == GAUGE_CACHE &&
		    usage->gauges[i].value)
			add_cache(census, usage, &usage->gauges[i]);
	}
	census_sort(census, TABLE_CACHES);
	read_vmalloc(census, usage);
	if (exceeds(usage, unknown, unknown_limit))
		add_abnormality(census,
				"pages that no line of /proc/meminfo shows",
				unknown, "census --pages");
	if (dying > DYING_CGROUPS_LIMIT)
		add_abnormality(census,
				census_text(census, "%" PRId64 " dying cgroups",
					    dying),
				0, "census --cgroups");
	census->next = census->abnormal_count ? census->abnormal->next :
						"leaks -d 10m";
}

static void add_kind(struct census *census, const char *name, uint64_t bytes)
{
	census->total_bytes += bytes;
	if (bytes)
		census_add(census, TABLE_KINDS, name, bytes, 0);
}

/* No flag marks these, so their sums in /proc are taken out of the rest. */
static void split_others(struct census *census, const struct usage *usage,
			 const struct pages *pages)
{
	int64_t page = sysconf(_SC_PAGESIZE),
		left = (int64_t)pages->counts[PAGE_OTHER] * page;
	const struct {
		const char *name;
		int64_t bytes;
	} parts[] = {
		{ "free",
		  usage_value(usage, GAUGE_DERIVED, USAGE_FREE_ON_CPUS) },
		{ "vmalloc", usage_value(usage, GAUGE_MEMINFO, "VmallocUsed") },
		{ "large kmalloc",
		  usage_value(usage, GAUGE_MEMINFO, "Slab") -
			  (int64_t)pages->counts[PAGE_SLAB] * page },
		{ "compressed by zram or zswap",
		  usage_value(usage, GAUGE_DERIVED, USAGE_COMPRESSED) },
		{ "percpu", usage_value(usage, GAUGE_MEMINFO, "Percpu") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		int64_t bytes = MIN(MAX(parts[i].bytes, 0), left);

		add_kind(census, parts[i].name, bytes);
		left -= bytes;
	}
	add_kind(census, "unknown: in no line of /proc/meminfo", left);
}

void levels_sum_kinds(struct census *census, const struct usage *usage,
		      const struct pages *pages)
{
	static const char *const names[PAGE_KINDS] = {
		[PAGE_FREE] = "free",
		[PAGE_OFFLINE] = "given to the hypervisor",
		[PAGE_POISONED] = "faulty",
		[PAGE_HUGETLB] = "hugetlb",
		[PAGE_ANONYMOUS] = "anonymous",
		[PAGE_SHMEM] = "tmpfs and shared memory",
		[PAGE_CACHE] = "page cache",
		[PAGE_TABLE] = "page tables",
		[PAGE_SLAB] = "slab",
	};
	uint64_t present = usage_value(usage, GAUGE_DERIVED, USAGE_PRESENT);

	for (int kind = 0; kind < PAGE_KINDS; kind++) {
		if (names[kind])
			add_kind(census, names[kind],
				 pages->counts[kind] * sysconf(_SC_PAGESIZE));
	}
	split_others(census, usage, pages);
	/* The flag for these also marks the holes between the banks of RAM. */
	if (!census->was_interrupted)
		add_kind(census, "set aside at boot",
			 present - MIN(census->total_bytes, present));
	census_sort(census, TABLE_KINDS);
}
