// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Samples the tracked objects of each stack, and traces the samples as a census does.
 */
#include "inspect/stack_samples.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "inspect/sampling.h"
#include "inspect/spare_areas.h"

/* The stacks share SAMPLES in proportion to their bytes, and each gets SAMPLES_MIN more. */
#define SAMPLES 2048
#define SAMPLES_MIN 32

const struct sampled_stack *
stack_samples_find(const struct stack_samples *sampled, uint64_t identity)
{
	for (size_t i = 0; i < sampled->count; i++) {
		if (sampled->stacks[i].identity == identity)
			return &sampled->stacks[i];
	}
	return NULL;
}

static uint32_t place_of(const struct map *places, const struct site *site)
{
	return site && site->class != CLASS_BACKING ?
		       map_get(places, site->stack->identity) :
		       MAP_NONE;
}

void stack_samples_draw(struct stack_samples *sampled,
			const struct profile *profile,
			const struct memory *memory,
			const struct memalloc_live_record *records,
			size_t count)
{
	struct amount amounts[SAMPLED_STACKS_MAX] = {};
	struct draw draws[SAMPLED_STACKS_MAX];
	const struct memalloc_live_record *record;
	struct map places = {};
	uint64_t bytes = 1;

	sampled->drawn_ms = units_monotonic_ms();
	for (size_t i = 0; i < sampled->count; i++)
		map_set(&places, sampled->stacks[i].identity, i);
	for (record = records; sampled->count && record < records + count;
	     record++) {
		uint32_t at = place_of(
			&places, profile_find_site(profile, record->site));

		if (at == MAP_NONE)
			continue;
		amounts[at].objects++;
		amounts[at].bytes += record->size;
		bytes += record->size;
	}
	for (size_t i = 0; i < sampled->count; i++)
		draw_start(&draws[i], amounts[i].objects,
			   SAMPLES_MIN + SAMPLES * amounts[i].bytes / bytes);
	for (record = records; sampled->count && record < records + count;
	     record++) {
		const struct site *site =
			profile_find_site(profile, record->site);
		uint32_t at = place_of(&places, site);
		struct sampled_stack *stack;
		struct target *sample;

		if (at == MAP_NONE || !draw_pass(&draws[at], 1))
			continue;
		stack = &sampled->stacks[at];
		sample = ARRAY_APPEND(stack->samples, stack->sample_count);
		*sample = unreferenced_target_of(memory, record);
		sample->id = site->allocator;
	}
	map_clear(&places);
}

static struct location locate_sample(struct address_map *map,
				     const struct target *sample)
{
	struct memory *memory = map->memory;
	uint64_t pfn = memory_pfn_at(memory, sample->start);
	enum page_kind kind = pages_kind(&memory->pages, pfn);
	struct location loc;

	if (sample->id == ALLOCATOR_PERCPU)
		return (struct location){ LOCATION_OBJECT, sample->start,
					  sample->size, "per-CPU object" };
	/* For a user page, trace its address_space or anon_vma instead. */
	if (sample->id == ALLOCATOR_PAGE && kind >= PAGE_ANONYMOUS &&
	    kind <= PAGE_CACHE)
		return address_map_locate(
			map,
			memory_follow(memory,
				      memory_struct_of(
					      memory,
					      pages_head(&memory->pages, pfn)),
				      "page.mapping") &
				~MAPPING_FLAGS);
	loc = address_map_locate(map, sample->start);
	/*
	 * Treat it as a plain area. Module memory or a task's stack would end the
	 * search at once.
	 */
	if (loc.kind && sample->id == ALLOCATOR_VMALLOC)
		return (struct location){ LOCATION_AREA, sample->start,
					  sample->size, "vmalloc" };
	return loc;
}

static void add_node(struct holders *holders, struct group *group,
		     const struct location *loc)
{
	*ARRAY_APPEND(group->nodes.items, group->nodes.count) =
		holders_node(holders, loc);
}

/*
 * A node of an IDR or XArray lives as long as its entries, whoever owns the tree. So if
 * the group is of such nodes, trace the entries, and call it reclaimable if they are.
 */
static void trace_entries(struct holders *holders, struct group *group)
{
	struct address_map *map = holders->map;
	struct field slots = memory_field(map->memory, "xa_node.slots");
	struct group entries = {};

	for (size_t i = 0; i < MIN(group->nodes.count, SAMPLES_MIN); i++) {
		struct location node =
			holders->nodes[group->nodes.items[i]].loc;

		for (uint32_t at = 0;
		     at < slots.size && !strcmp(node.name, "radix_tree_node");
		     at += WORD) {
			struct location entry = address_map_locate(
				map,
				memory_word(map->memory,
					    node.start + slots.offset + at));

			if (location_is_allocation(&entry) &&
			    entry.name != node.name)
				add_node(holders, &entries, &entry);
		}
	}
	groups_trace(holders, &entries, 1);
	if (entries.root_kind == ROOT_CACHE)
		group->root_kind = ROOT_CACHE;
	group_free(&entries);
}

/*
 * If half of the samples that still exist are spare, the stack's memory counts as freed
 * and is not traced.
 */
static void add_samples(struct holders *holders, struct group *group,
			const struct sampled_stack *stack,
			const struct targets *unreached,
			const struct map *cached_stacks)
{
	struct address_map *map = holders->map;
	size_t spare = 0, gone = 0;

	for (size_t i = 0; i < stack->sample_count; i++) {
		const struct target *sample = &stack->samples[i];
		struct location loc = locate_sample(map, sample);

		group->is_of_pages = sample->id == ALLOCATOR_PAGE;
		if (sample->id == ALLOCATOR_VMALLOC &&
		    mappings_is_unmapped(&map->mappings, map->memory,
					 sample->start))
			gone++;
		else if (spare_areas_has(map, cached_stacks, &loc))
			spare++;
		else if (location_is_allocation(&loc) &&
			 !targets_beginning_at(unreached, loc.start))
			add_node(holders, group, &loc);
	}
	if (2 * spare >= stack->sample_count - gone) {
		group->root_kind = spare ? ROOT_SPARE : ROOT_FREED;
		group->nodes.count = 0;
	}
}

void stack_samples_trace(struct stack_samples *sampled, struct address_map *map,
			 struct index *index, const struct dangling *dangling,
			 const struct targets *unreached)
{
	struct map cached_stacks;
	struct holders holders;

	holders_open(&holders, map, index, dangling);
	cached_stacks =
		spare_areas_find_stacks(&holders.scan.stale, sampled->drawn_ms);
	for (size_t i = 0; i < sampled->count; i++)
		add_samples(&holders, &sampled->groups[i], &sampled->stacks[i],
			    unreached, &cached_stacks);
	map_clear(&cached_stacks);
	groups_trace(&holders, sampled->groups, sampled->count);
	for (size_t i = 0; i < sampled->count; i++) {
		if (sampled->groups[i].root_kind == ROOT_OTHER)
			trace_entries(&holders, &sampled->groups[i]);
	}
	holders_close(&holders);
}

void stack_samples_free(struct stack_samples *sampled)
{
	for (size_t i = 0; i < sampled->count; i++) {
		free(sampled->stacks[i].samples);
		group_free(&sampled->groups[i]);
	}
}
