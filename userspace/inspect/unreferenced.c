// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps the candidates from one pass to the next. Memory changes as it is read, so a
 * pass can miss a pointer that moves. A candidate that is written to or freed between
 * the passes was such a miss, since nobody can reach a lost object.
 */
#include "inspect/unreferenced.h"

#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "base/alloc.h"
#include "inspect/hidden_pointers.h"

#define SUMMED_BYTES 4096

/*
 * A per-CPU record has an odd address, that of the lowest CPU's copy plus 1. What the
 * kernel keeps is the per-CPU pointer, which lacks the CPU's offset.
 */
struct target unreferenced_target_of(const struct memory *memory,
				     const struct memalloc_live_record *record)
{
	if (record->address % 2)
		return (struct target){ record->address - 1 -
						memory->least_cpu_offset,
					record->size / memory->cpu_count };
	return (struct target){ record->address, record->size };
}

/* Leaves out user pages, page cache, backing pages and the records of debugging tools. */
static bool *find_ordinary_sites(const struct profile *profile)
{
	bool *is_ordinary =
		alloc_zeroed(profile->site_count, sizeof(*is_ordinary));

	for (size_t i = 0; i < profile->site_count; i++) {
		const struct site *site = profile->sites[i];

		is_ordinary[i] = site->class <= CLASS_RECLAIMABLE &&
				 !stale_is_debug_cache(site->cache);
	}
	return is_ordinary;
}

void unreferenced_load(struct unreferenced *set, const struct memory *memory,
		       struct memalloc_live_record *records, size_t count,
		       uint64_t new_ms)
{
	struct targets *hidden = &set->dangling->new_objects;
	struct targets *targets = &set->scan.targets;
	bool *is_ordinary = find_ordinary_sites(set->profile);

	/* A target is smaller than a record, so the array is converted in place. */
	for (size_t i = 0; i < count; i++) {
		const struct site *site =
			profile_find_site(set->profile, records[i].site);
		struct target target =
			unreferenced_target_of(memory, &records[i]);

		if (!site || !is_ordinary[site->index] ||
		    records[i].size == UINT32_MAX)
			continue;
		target.id = site->index;
		target.is_new = records[i].age_ms < new_ms;
		if (site->counts.objects)
			memcpy((char *)records +
				       targets->count++ * sizeof(target),
			       &target, sizeof(target));
		else if (target.is_new && set->dangling->count)
			*ARRAY_APPEND(hidden->items, hidden->count) = target;
	}
	targets->items = alloc_check(reallocarray(records, targets->count + 1,
						  sizeof(*targets->items)));
	free(is_ordinary);
	targets_sort(targets);
	targets_sort(hidden);
	set->cpu_count = memory->cpu_count;
	set->loaded = targets->count;
	set->items = alloc_zeroed(targets->count, sizeof(*set->items));
	set->judged =
		alloc_zeroed(set->profile->site_count, sizeof(*set->judged));
	for (size_t i = 0; i < targets->count; i++) {
		struct amount *judged = &set->judged[targets->items[i].id];

		set->items[i].allocator = unreferenced_site(set, i)->allocator;
		judged->objects++;
		judged->bytes += unreferenced_bytes(set, i);
	}
}

static void forget_edges(struct unreferenced *set)
{
	free(set->edges);
	free(set->reached);
	set->edges = NULL;
	set->reached = NULL;
	set->edge_count = 0;
	set->source = NULL;
}

void unreferenced_free(struct unreferenced *set)
{
	scan_free(&set->scan);
	forget_edges(set);
	targets_free(&set->dangling->new_objects);
	free(set->items);
	free(set->sums);
	free(set->judged);
	*set = (struct unreferenced){};
}

void unreferenced_drop_decided(struct unreferenced *set)
{
	struct targets *targets = &set->scan.targets;
	size_t kept = 0;

	targets_unindex(targets);
	forget_edges(set);
	for (size_t i = 0; i < targets->count; i++) {
		if (set->items[i].status)
			continue;
		if (set->sums)
			set->sums[kept] = set->sums[i];
		set->items[kept] = set->items[i];
		set->items[kept].edges = 0;
		set->items[kept].has_more = false;
		targets->items[kept++] = targets->items[i];
	}
	targets->count = kept;
	targets->items = alloc_check(reallocarray(targets->items, kept + 1,
						  sizeof(*targets->items)));
	set->items = alloc_check(
		reallocarray(set->items, kept + 1, sizeof(*set->items)));
}

/* A checksum of the object's first bytes. For per-CPU memory, of the first CPU's copy. */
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

static void review(struct unreferenced *set, struct address_map *map, size_t i)
{
	const struct target *target = &set->scan.targets.items[i];
	struct candidate *candidate = &set->items[i];
	const char *reason = NULL;
	uint32_t sum;

	if (candidate->status)
		return;
	if (!hidden_pointers_is_in_use(&set->scan.stale, target,
				       candidate->allocator)) {
		unreferenced_decide(set, i, CANDIDATE_FREED);
		return;
	}
	sum = sum_of(map->memory, target, candidate->allocator);
	if (set->passes > 1 && sum != set->sums[i])
		reason = "its contents still change";
	if (set->passes == 1)
		reason = hidden_pointers_of_stack(unreferenced_site(set, i));
	if (!reason && candidate->allocator == ALLOCATOR_PAGE)
		reason = hidden_pointers_of_page(map->memory, target->start);
	if (reason)
		unreferenced_doubt(set, i, reason);
	set->sums[i] = sum;
}

void unreferenced_review(struct unreferenced *set, struct address_map *map)
{
	const struct targets *targets = &set->scan.targets;

	set->sums = set->sums ?:
				alloc_zeroed(targets->count, sizeof(*set->sums));
	for (size_t i = 0;
	     i < targets->count &&
	     memory_goes_on(map->memory, "Checking what nothing points to",
			    (double)i / (double)targets->count);
	     i++)
		review(set, map, i);
}

void unreferenced_keep_live(struct unreferenced *set,
			    const struct memory *memory,
			    const struct memalloc_live_record *records,
			    size_t count, uint64_t age_ms)
{
	const struct targets *targets = &set->scan.targets;
	bool *is_live = alloc_zeroed(targets->count, sizeof(*is_live));

	for (size_t i = 0; i < count; i++) {
		struct target live =
			unreferenced_target_of(memory, &records[i]);
		const struct target *target =
			targets_beginning_at(targets, live.start);

		if (target && target->size == live.size &&
		    records[i].age_ms >= age_ms &&
		    set->profile->sites[target->id]->id == records[i].site)
			is_live[target - targets->items] = true;
	}
	for (size_t i = 0; i < targets->count; i++) {
		if (!is_live[i])
			unreferenced_decide(set, i, CANDIDATE_FREED);
	}
	free(is_live);
}
