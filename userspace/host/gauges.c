// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Compares the growth of the tracked stacks with the growth that /proc shows.
 */
#include "host/gauges.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "host/cgroups.h"
#include "host/process.h"
#include "host/usage.h"
#include "model/tracking.h"

#define KERNEL_CLASSES (1U << CLASS_OTHER | 1U << CLASS_RECLAIMABLE)
#define ANY_ALLOCATOR (~0U)

static int64_t sum_sites(const struct profile *profile, unsigned int classes,
			 unsigned int allocators)
{
	int64_t sum = 0;

	for (size_t i = 0; i < profile->site_count; i++) {
		const struct site *site = profile->sites[i];

		if (classes & 1U << site->class &&
		    allocators & 1U << site->allocator)
			sum += (int64_t)site->counts.bytes;
	}
	return sum;
}

/* Add a value to a series. The first value also fills all earlier steps. */
static void note(const struct watch *watch, int64_t *series, int64_t value,
		 bool is_first)
{
	for (unsigned int i = 0; is_first && i < MEMALLOC_COHORTS; i++)
		series[i] = value;
	watch_note(watch, series, value);
}

static void note_balance(struct watch *watch, enum balance_id id, int64_t used,
			 int64_t tracked, bool is_whole)
{
	struct balance *balance = &watch->balances[id];

	note(watch, balance->used, used, !balance->is_measured);
	note(watch, balance->tracked, tracked, !balance->is_measured);
	balance->is_measured = true;
	balance->is_whole = is_whole;
}

static bool is_unfiltered(const struct profile *profile)
{
	for (size_t i = 0; i < profile->settings.count; i++) {
		const struct note *setting = &profile->settings.items[i];

		if (tracking_is_filter(setting) &&
		    strcmp(setting->name, "user_pages") != 0)
			return false;
	}
	return true;
}

static int64_t size_of(const struct usage *usage, const struct pool *pool)
{
	switch (pool->allocator) {
	case ALLOCATOR_SLAB:
		return usage_value(usage, GAUGE_CACHE, pool->cache);
	case ALLOCATOR_VMALLOC:
		return usage_value(usage, GAUGE_MEMINFO, "VmallocUsed");
	case ALLOCATOR_PAGE:
		return usage_value(usage, GAUGE_DERIVED, USAGE_UNACCOUNTED) +
		       usage_value(usage, GAUGE_DERIVED, USAGE_BALLOON) +
		       usage_value(usage, GAUGE_MEMINFO, "GPUActive") +
		       usage_value(usage, GAUGE_MEMINFO, "GPUReclaim") +
		       usage_value(usage, GAUGE_MEMINFO, "PageTables");
	default:
		/*
		 * The line Percpu grows by whole chunks of thousands of objects, which
		 * is too coarse.
		 */
		return 0;
	}
}

static int64_t bytes_in_cache(const struct usage *usage,
			      const struct profile *profile, const char *cache)
{
	int64_t bytes = 0;

	for (size_t i = 0; i < usage->count; i++) {
		if (usage->gauges[i].kind == GAUGE_CACHE &&
		    profile_cache_goes_by(profile, usage->gauges[i].name,
					  cache))
			bytes += usage->gauges[i].value;
	}
	return bytes;
}

static uint64_t removed_cgroups_with_cache(const struct profile *profile)
{
	struct map seen = {};
	uint64_t count = 0;

	for (size_t i = 0; i < profile->site_count; i++) {
		const struct site *site = profile->sites[i];

		if (site->class != CLASS_PAGE_CACHE || !site->cgroup ||
		    !site->cohorts || !site->cohorts->cached_bytes ||
		    map_get(&seen, (uintptr_t)site->cgroup) != MAP_NONE)
			continue;
		map_set(&seen, (uintptr_t)site->cgroup, 0);
		count += cgroups_is_removed(site->cgroup);
	}
	map_clear(&seen);
	return count;
}

static void count_dying_cgroups(struct gauges *gauges, struct watch *watch,
				const struct usage *usage,
				const struct profile *profile)
{
	int64_t dying = usage_value(usage, GAUGE_DERIVED, USAGE_DYING_CGROUPS);
	struct circumstances *is = &watch->is;

	if (!watch->balances[BALANCE_KERNEL].is_measured)
		gauges->first_dying_cgroups = dying;
	is->dying_cgroups = MAX(dying - gauges->first_dying_cgroups, 0);
	is->cached_cgroups =
		is->dying_cgroups ? removed_cgroups_with_cache(profile) : 0;
}

int gauges_read_kernel(struct gauges *gauges, struct watch *watch,
		       const struct profile *profile)
{
	int64_t slab = sum_sites(profile, KERNEL_CLASSES, 1U << ALLOCATOR_SLAB);
	const char *cache = notes_find(&profile->settings, "cache");
	bool is_whole = is_unfiltered(profile);
	struct usage usage = {};

	if (usage_read_kernel(&usage, ""))
		return -1;
	if (cache && *cache && !watch->balances[BALANCE_KERNEL].is_measured)
		gauges->older_bytes =
			bytes_in_cache(&usage, profile, cache) - slab;
	count_dying_cgroups(gauges, watch, &usage, profile);
	for (size_t i = 0; i < watch->pool_count; i++) {
		struct pool *pool = &watch->pools[i];

		note(watch, pool->size, size_of(&usage, pool), !pool->size[0]);
	}
	/* memalloc's own tables grow too, and are nobody's leak. */
	note_balance(watch, BALANCE_KERNEL,
		     usage_value(&usage, GAUGE_DERIVED, USAGE_KERNEL) -
			     (int64_t)profile->memory_bytes,
		     sum_sites(profile, KERNEL_CLASSES, ANY_ALLOCATOR),
		     is_whole);
	if (usage_find(&usage, GAUGE_DERIVED, USAGE_SLAB_OBJECTS))
		note_balance(watch, BALANCE_SLAB,
			     usage_value(&usage, GAUGE_DERIVED,
					 USAGE_SLAB_OBJECTS),
			     slab, false);
	note_balance(watch, BALANCE_SHMEM,
		     usage_value(&usage, GAUGE_MEMINFO, "Shmem"),
		     sum_sites(profile, 1U << CLASS_PAGE_CACHE, ANY_ALLOCATOR),
		     is_whole);
	usage_free(&usage);
	return 0;
}

void gauges_read_process(struct gauges *gauges, struct watch *watch,
			 const struct profile *profile, pid_t pid)
{
	struct process_status status;
	struct memfiles files = {};

	/* A daemon has taken its parent's place. */
	if (gauges->pid != pid) {
		watch->balances[BALANCE_PROCESS] = (struct balance){};
		watch->balances[BALANCE_FILES] = (struct balance){};
	}
	gauges->pid = pid;
	/*
	 * Read its files before its memory. If it still has memory afterwards, it was
	 * not exiting, so the list of files is whole.
	 */
	if (memfiles_read(&files, pid))
		return;
	status = process_read_status(pid);
	if (!status.has_memory)
		return;
	gauges->files = files;
	note_balance(watch, BALANCE_FILES, files.bytes, 0, true);
	if (profile)
		note_balance(
			watch, BALANCE_PROCESS, process_own_bytes(&status),
			sum_sites(profile, KERNEL_CLASSES, ANY_ALLOCATOR),
			!tracking_filters_by(profile, "min_size") &&
				!tracking_filters_by(profile, "max_size") &&
				!tracking_filters_by(profile, "min_age_ms"));
}
