// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sums the host's memory from /proc. A size is abnormal above a fixed allowance
 * plus a share of RAM, since the kernel sizes much of its own by that.
 */
#include "host/totals.h"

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

static bool exceeds(const struct totals *totals, uint64_t bytes,
		    struct limit limit)
{
	return bytes > limit.bytes + totals->managed / 1000 * limit.per_mille;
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

const char *totals_command(struct census *census, const char *start,
			   const char *name, const char *otherwise)
{
	for (const char *c = name; *c; c++) {
		if (!isalnum((unsigned char)*c) && !strchr("_-.:", *c))
			return otherwise;
	}
	return census_text(census, "%s %s", start, name);
}

void totals_add_cache(struct census *census, const struct totals *totals,
		      const char *name, uint64_t bytes, uint64_t objects,
		      bool is_reclaimable)
{
	struct census_row *row =
		census_add(census, TABLE_CACHES, name, bytes, objects);
	const char *aliases = notes_find(&census->profile->cache_aliases, name);

	if (aliases)
		row->note = census_text(census, "merged with %s", aliases);
	if (exceeds(totals, bytes,
		    is_reclaimable ? reclaimable_limit : cache_limit))
		add_abnormality(census,
				census_text(census, "slab cache %s", name),
				bytes,
				totals_command(census, "census --cache", name,
					       "census"));
}

void totals_add_area(struct census *census, const char *function,
		     const char *module, uint64_t bytes)
{
	char *name = alloc_printf("%s [%s]", function, module);

	census_add(census, TABLE_VMALLOC, name, bytes, 1);
	free(name);
}

static void judge_callers(struct census *census, const struct totals *totals)
{
	const struct census_rows *callers = &census->tables[TABLE_VMALLOC];

	for (size_t i = 0; i < callers->count; i++) {
		const struct census_row *row = &callers->items[i];

		/* The tables that are sized at boot never change. */
		if (exceeds(totals, row->bytes, caller_limit) &&
		    strcmp(row->name, "alloc_large_system_hash [kernel]") != 0)
			add_abnormality(census,
					census_text(census, "vmalloc by %s",
						    row->name),
					row->bytes,
					"leaks --allocators vmalloc -d 10m");
	}
}

void totals_judge(struct census *census, const struct totals *totals)
{
	census->looked_for_abnormal = true;
	census_sort(census, TABLE_CACHES);
	census_sort(census, TABLE_VMALLOC);
	judge_callers(census, totals);
	if (exceeds(totals, MAX(totals->unknown, 0), unknown_limit))
		add_abnormality(census,
				"pages that no line of /proc/meminfo shows",
				totals->unknown, "census --pages");
	if (totals->dying_cgroups > DYING_CGROUPS_LIMIT)
		add_abnormality(census,
				census_text(census, "%" PRId64 " dying cgroups",
					    totals->dying_cgroups),
				0, "census --cgroups");
	census->next = census->abnormal_count ? census->abnormal->next :
						"leaks -d 10m";
}

struct totals totals_of_usage(const struct usage *usage)
{
	int64_t compressed =
		usage_value(usage, GAUGE_DERIVED, USAGE_COMPRESSED);
	int64_t zram = compressed - usage_value(usage, GAUGE_MEMINFO, "Zswap");

	return (struct totals){
		.page_size = sysconf(_SC_PAGESIZE),
		.present = usage_value(usage, GAUGE_DERIVED, USAGE_PRESENT),
		.managed = usage_value(usage, GAUGE_MEMINFO, "MemTotal"),
		.free_on_cpus =
			usage_value(usage, GAUGE_DERIVED, USAGE_FREE_ON_CPUS),
		.vmalloc = usage_value(usage, GAUGE_MEMINFO, "VmallocUsed"),
		.percpu = usage_value(usage, GAUGE_MEMINFO, "Percpu"),
		.slab = usage_value(usage, GAUGE_MEMINFO, "Slab"),
		.compressed = compressed,
		.unknown =
			usage_value(usage, GAUGE_DERIVED, USAGE_UNACCOUNTED) -
			MAX(zram, 0),
		.dying_cgroups =
			usage_value(usage, GAUGE_DERIVED, USAGE_DYING_CGROUPS),
	};
}

static bool is_reclaimable(const char *cache)
{
	return sysfile_is(
		sysfile_path(CACHES_FOLDER "/%s/reclaim_account", cache).text,
		"1");
}

/*
 * A line is: addresses, size, caller, perhaps its [module], and then KEY=VALUE. A caller
 * whose code is gone has only an address, which no report may show.
 */
static void add_vmalloc_line(struct census *census, const char *line)
{
	const char *pages = strstr(line, " pages=");
	char function[256], module[64] = "kernel";

	if (pages && sscanf(line, "%*s %*u %255[^+ ]%*[^ ] [%63[^] ]", function,
			    module) >= 1)
		totals_add_area(census,
				strncmp(function, "0x", 2) ? function :
							     "unknown",
				module,
				strtoull(pages + strlen(" pages="), NULL, 10) *
					sysconf(_SC_PAGESIZE));
}

void totals_read(struct census *census, const struct usage *usage)
{
	struct sysfile areas = sysfile_open("/proc/vmallocinfo");
	struct totals totals = totals_of_usage(usage);

	for (size_t i = 0; i < usage->count; i++) {
		const struct gauge *cache = &usage->gauges[i];

		/* Whether a cache is reclaimable matters only if it is large. */
		if (cache->kind == GAUGE_CACHE && cache->value)
			totals_add_cache(census, &totals, cache->name,
					 cache->value, cache->count,
					 exceeds(&totals, cache->value,
						 cache_limit) &&
						 is_reclaimable(cache->name));
	}
	while (sysfile_next(&areas))
		add_vmalloc_line(census, areas.line);
	totals_judge(census, &totals);
}

static void add_kind(struct census *census, const char *name, uint64_t bytes)
{
	census->total_bytes += bytes;
	if (bytes)
		census_add(census, TABLE_KINDS, name, bytes, 0);
}

/*
 * No page flag marks these kinds, so subtract their known totals from the unclassified
 * pages. Returns what is left.
 */
static int64_t split_others(struct census *census, const struct totals *totals,
			    const struct pages *pages)
{
	int64_t page = totals->page_size, left = 0;
	const struct {
		const char *name;
		int64_t bytes;
	} parts[] = {
		{ "free", totals->free_on_cpus },
		{ "vmalloc", totals->vmalloc },
		{ "large kmalloc",
		  totals->slab - (int64_t)pages->counts[PAGE_SLAB] * page },
		{ "compressed by zram or zswap", totals->compressed },
		{ "percpu", totals->percpu },
	};

	for (int kind = PAGE_OTHER; kind < PAGE_KINDS; kind++)
		left += (int64_t)pages->counts[kind] * page;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		int64_t bytes = MIN(MAX(parts[i].bytes, 0), left);

		add_kind(census, parts[i].name, bytes);
		left -= bytes;
	}
	add_kind(census, "unknown: in no line of /proc/meminfo", left);
	return left;
}

const char *totals_kind_name(enum page_kind kind)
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

	return names[kind];
}

int64_t totals_sum_kinds(struct census *census, const struct totals *totals,
			 const struct pages *pages)
{
	uint64_t present = totals->present;
	int64_t unknown;

	for (int kind = 0; kind < PAGE_KINDS; kind++) {
		if (totals_kind_name(kind))
			add_kind(census, totals_kind_name(kind),
				 pages->counts[kind] * totals->page_size);
	}
	unknown = split_others(census, totals, pages);
	/*
	 * The reserved flag also marks holes between banks of RAM, so take the remainder
	 * instead of counting it.
	 */
	if (!census->was_interrupted)
		add_kind(census, "set aside at boot",
			 present - MIN(census->total_bytes, present));
	census_sort(census, TABLE_KINDS);
	return unknown;
}
