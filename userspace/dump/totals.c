// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The plain census of a dump: what /proc would have said, summed from memory.
 */
#include <inttypes.h>

#include "dump/dump.h"
#include "host/totals.h"
#include "inspect/cgroups.h"

/* __GFP_RECLAIMABLE, which a cache asks for if the kernel can shrink it. */
#define GFP_RECLAIMABLE 0x10

static void sum_caches(const struct dump *dump, struct census *census,
		       const struct totals *totals, struct slabs *slabs)
{
	for (size_t i = 0; i < dump->cache_count; i++) {
		const struct dump_cache *cache = &dump->caches[i];
		uint64_t flags = memory_follow(dump->memory, cache->address,
					       "kmem_cache.allocflags");
		struct slab slab;

		if (cache->objects && slabs_read(slabs, cache->pfn, &slab))
			totals_add_cache(census, totals, slab.cache->name,
					 cache->objects * slab.cache->slot_size,
					 cache->objects,
					 flags & GFP_RECLAIMABLE);
	}
}

static void sum_areas(struct census *census, struct memory *memory)
{
	for (size_t i = 0; i < memory->area_count; i++) {
		const struct area *area = &memory->areas[i];
		struct symbol caller;

		if (!memory->ops->caller(memory, area->caller, &caller))
			caller = (struct symbol){ "unknown" };
		totals_add_area(census, caller.name,
				*caller.module ? caller.module : "kernel",
				area->size);
	}
}

/* One page counter of a vmstat array, in bytes. @name is its enumerator in the enum @type. */
static int64_t read_counter(struct dump *dump, uint64_t array, const char *type,
			    const char *name)
{
	int64_t index = types_constant(dump->types, type, name);

	if (!array || index < 0)
		return 0;
	return (int64_t)(dump_word(dump, array + index * WORD) *
			 dump->memory->page_size);
}

static int64_t read_node_counter(struct dump *dump, const char *name)
{
	return read_counter(dump,
			    kallsyms_address(dump->symbols, "vm_node_stat"),
			    "node_stat_item", name);
}

/* These counters were renamed in 5.9. */
static int64_t read_slab_bytes(struct dump *dump)
{
	return read_node_counter(dump, "NR_SLAB_RECLAIMABLE_B") +
	       read_node_counter(dump, "NR_SLAB_UNRECLAIMABLE_B") +
	       read_node_counter(dump, "NR_SLAB_RECLAIMABLE") +
	       read_node_counter(dump, "NR_SLAB_UNRECLAIMABLE");
}

/* -1 if this kernel's cgroups cannot be found. */
static int64_t count_dying_cgroups(struct address_map *map)
{
	struct census causes = { .profile = map->names };
	const struct census_rows *rows = &causes.tables[TABLE_DYING_CGROUPS];
	int64_t count;

	log_set_quiet(true);
	count = cgroups_explain(&causes, map);
	log_set_quiet(false);
	for (size_t i = 0; i < rows->count; i++)
		count += (int64_t)rows->items[i].count;
	census_free(&causes);
	return count;
}

void dump_sum_up(struct dump *dump, struct census *census,
		 struct address_map *map)
{
	struct memory *memory = dump->memory;
	const uint64_t *counts = memory->pages.counts;
	int64_t page = (int64_t)memory->page_size;
	struct totals totals = {
		.page_size = page,
		.present = (int64_t)memory->ram_bytes,
		.vmalloc = (int64_t)counts[PAGE_VMALLOC] * page,
		.percpu = (int64_t)counts[PAGE_PERCPU] * page,
		.slab = read_slab_bytes(dump),
		.compressed = read_counter(
			dump, kallsyms_address(dump->symbols, "vm_zone_stat"),
			"zone_stat_item", "NR_ZSPAGES"),
		.dying_cgroups = count_dying_cgroups(map),
	};

	for (int kind = PAGE_FREE; kind < PAGE_KINDS; kind++) {
		if (kind != PAGE_RESERVED && kind != PAGE_MEMMAP)
			totals.managed += (int64_t)counts[kind] * page;
	}
	census->was_interrupted = memory->was_interrupted;
	totals.unknown = totals_sum_kinds(census, &totals, &memory->pages);
	sum_caches(dump, census, &totals, &map->slabs);
	sum_areas(census, memory);
	totals_judge(census, &totals);
	if (totals.dying_cgroups >= 0)
		census_note(census, "Dying cgroups: %" PRId64 ".",
			    totals.dying_cgroups);
}
