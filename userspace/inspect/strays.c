// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps the strays from pass to pass. Memory changes as it is read, so a pass can
 * miss a pointer that moves. But nobody writes to a lost object, or frees it.
 */
#include "inspect/strays.h"

#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "base/alloc.h"
#include "inspect/disguises.h"

#define SUMMED_BYTES 4096

/* Per-CPU memory goes by a pointer to which each CPU adds its offset. */
struct target strays_target_of(const struct memory *memory,
			       const struct memalloc_live_record *record)
{
	if (record->address % 2)
		return (struct target){ record->address - 1 -
						memory->least_cpu_offset,
					record->size / memory->cpu_count };
	return (struct target){ record->address, record->size };
}

static bool *find_judged_sites(const struct profile *profile)
{
	bool *is_judged = alloc_zeroed(profile->site_count, sizeof(*is_judged));

	for (size_t i = 0; i < profile->site_count; i++) {
		const struct site *site = profile->sites[i];

		is_judged[i] = site->counts.objects &&
			       site->class <= CLASS_RECLAIMABLE &&
			       !stale_is_observer(site->cache);
	}
	return is_judged;
}

void strays_load(struct strays *strays, const struct memory *memory,
		 struct memalloc_live_record *records, size_t count,
		 uint64_t new_ms)
{
	struct targets *targets = &strays->scan.targets;
	bool *is_judged = find_judged_sites(strays->profile);

	/* A target is smaller than a record, so they can share the array. */
	for (size_t i = 0; i < count; i++) {
		const struct site *site =
			profile_find_site(strays->profile, records[i].site);
		struct target target = strays_target_of(memory, &records[i]);

		if (!site || !is_judged[site->index] ||
		    records[i].size == UINT32_MAX)
			continue;
		target.id = site->index;
		target.is_new = records[i].age_ms < new_ms;
		memcpy((char *)records + targets->count++ * sizeof(target),
		       &target, sizeof(target));
	}
	targets->items = alloc_check(reallocarray(records, targets->count + 1,
						  sizeof(*targets->items)));
	free(is_judged);
	targets_sort(targets);
	strays->cpu_count = memory->cpu_count;
	strays->loaded = targets->count;
	strays->items = alloc_zeroed(targets->count, sizeof(*strays->items));
	strays->judged = alloc_zeroed(strays->profile->site_count,
				      sizeof(*strays->judged));
	for (size_t i = 0; i < targets->count; i++) {
		struct amount *judged = &strays->judged[targets->items[i].id];

		strays->items[i].allocator = strays_site(strays, i)->allocator;
		judged->objects++;
		judged->bytes += strays_bytes(strays, i);
	}
}

static void forget_edges(struct strays *strays)
{
	free(strays->edges);
	free(strays->reached);
	strays->edges = NULL;
	strays->reached = NULL;
	strays->edge_count = 0;
	strays->source = NULL;
}

void strays_free(struct strays *strays)
{
	scan_free(&strays->scan);
	forget_edges(strays);
	free(strays->items);
	free(strays->sums);
	free(strays->judged);
	*strays = (struct strays){};
}

void strays_drop_decided(struct strays *strays)
{
	struct targets *targets = &strays->scan.targets;
	size_t kept = 0;

	targets_unindex(targets);
	forget_edges(strays);
	for (size_t i = 0; i < targets->count; i++) {
		if (strays->items[i].fate)
			continue;
		if (strays->sums)
			strays->sums[kept] = strays->sums[i];
		strays->items[kept] = strays->items[i];
		strays->items[kept].edges = 0;
		strays->items[kept].has_more = false;
		targets->items[kept++] = targets->items[i];
	}
	targets->count = kept;
	targets->items = alloc_check(reallocarray(targets->items, kept + 1,
						  sizeof(*targets->items)));
	strays->items = alloc_check(
		reallocarray(strays->items, kept + 1, sizeof(*strays->items)));
}

/* Of per-CPU memory, the first CPU's copy stands for all. */
static uint32_t sum_of(struct memory *memory, const struct target *target,
		       enum allocator allocator)
{
	uint32_t size = MIN(target->size, SUMMED_BYTES);
	uint8_t bytes[SUMMED_BYTES];

	memory_read(memory,
		    target->start + (allocator == ALLOCATOR_PERCPU ?
					     memory->cpu_offsets[0] :
					     0),
		    bytes, size);
	return crc32(0, bytes, size);
}

static void review(struct strays *strays, struct atlas *atlas, size_t i)
{
	const struct target *target = &strays->scan.targets.items[i];
	struct stray *stray = &strays->items[i];
	const char *reason = NULL;
	uint32_t sum;

	if (stray->fate)
		return;
	if (!disguises_is_in_use(&strays->scan.stale, target,
				 stray->allocator)) {
		strays_decide(strays, i, FATE_GONE);
		return;
	}
	sum = sum_of(atlas->memory, target, stray->allocator);
	if (strays->passes > 1 && sum != strays->sums[i])
		reason = "its contents still change";
	if (strays->passes == 1)
		reason = disguises_of_stack(strays_site(strays, i));
	if (!reason && stray->allocator == ALLOCATOR_PAGE)
		reason = disguises_of_page(atlas->memory, target->start);
	if (reason)
		strays_doubt(strays, i, reason);
	strays->sums[i] = sum;
}

void strays_review(struct strays *strays, struct atlas *atlas)
{
	const struct targets *targets = &strays->scan.targets;

	strays->sums =
		strays->sums ?:
			alloc_zeroed(targets->count, sizeof(*strays->sums));
	for (size_t i = 0;
	     i < targets->count &&
	     memory_goes_on(atlas->memory, "Checking what nothing points to",
			    (double)i / (double)targets->count);
	     i++)
		review(strays, atlas, i);
}

void strays_keep_live(struct strays *strays, const struct memory *memory,
		      const struct memalloc_live_record *records, size_t count,
		      uint64_t age_ms)
{
	const struct targets *targets = &strays->scan.targets;
	bool *is_live = alloc_zeroed(targets->count, sizeof(*is_live));

	for (size_t i = 0; i < count; i++) {
		struct target live = strays_target_of(memory, &records[i]);
		const struct target *target =
			targets_beginning_at(targets, live.start);

		if (target && target->size == live.size &&
		    records[i].age_ms >= age_ms &&
		    strays->profile->sites[target->id]->id == records[i].site)
			is_live[target - targets->items] = true;
	}
	for (size_t i = 0; i < targets->count; i++) {
		if (!is_live[i])
			strays_decide(strays, i, FATE_GONE);
	}
	free(is_live);
}
