// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A page pool sets pp_magic in each of its pages, and points page->pp to itself.
 */
#include "inspect/page_pools.h"

#include <net/if.h>

/*
 * pp_magic has the poison value in its top bits and the pool's bit below. The DMA index
 * between them is masked out.
 */
#define MARK_MASK 0xffff00000000007cULL
#define MARK 0xdead000000000040ULL
#define DEVICE_NAME_MAX 64

struct counter {
	struct census *census;
	struct address_map *map;
	struct field mark, pool;
	/* From a pool's address to the index of its row. */
	struct map rows;
};

static const char *name_pool(struct address_map *map, uint64_t pool)
{
	struct memory *memory = map->memory;
	uint64_t interface =
		memory_follow(memory, pool, "page_pool.slow.netdev");
	uint64_t device = memory_follow(memory, pool, "page_pool.p.dev");
	char name[DEVICE_NAME_MAX] = "no device";

	if (is_kernel_address(interface))
		memory_name(
			memory,
			interface +
				memory_field(memory, "net_device.name").offset,
			name, IFNAMSIZ);
	else if (is_kernel_address(device))
		memory_name(memory,
			    memory_follow(memory, device, "device.kobj.name"),
			    name, sizeof(name));
	return profile_intern(map->names, name);
}

const char *page_pools_owner(struct address_map *map, uint64_t pfn)
{
	struct memory *memory = map->memory;
	uint64_t page = memory_struct_of(memory, pfn);

	if ((memory_follow(memory, page, "page.pp_magic") & MARK_MASK) != MARK)
		return NULL;
	return name_pool(map, memory_follow(memory, page, "page.pp"));
}

static uint32_t add_pool(struct counter *counter, uint64_t pool)
{
	struct memory *memory = counter->map->memory;
	uint32_t in_flight =
		memory_follow(memory, pool, "page_pool.pages_state_hold_cnt") -
		memory_follow(memory, pool,
			      "page_pool.pages_state_release_cnt");
	struct census_row *row = census_add(counter->census, TABLE_PAGE_POOLS,
					    name_pool(counter->map, pool), 0,
					    in_flight);

	if (!memory_follow(memory, pool, "page_pool.user_cnt"))
		row->note = "a destroyed pool still waits for its pages";
	return row - counter->census->tables[TABLE_PAGE_POOLS].items;
}

static void count_page(void *context, uint64_t pfn, const void *page)
{
	struct counter *counter = context;
	const struct memory *memory = counter->map->memory;
	uint64_t pool = field_value(page, counter->pool);

	if ((field_value(page, counter->mark) & MARK_MASK) != MARK)
		return;
	if (map_get(&counter->rows, pool) == MAP_NONE)
		map_set(&counter->rows, pool, add_pool(counter, pool));
	counter->census->tables[TABLE_PAGE_POOLS]
		.items[map_get(&counter->rows, pool)]
		.bytes +=
		pages_in_block(&memory->pages, pfn) * memory->page_size;
}

void page_pools_count(struct census *census, struct address_map *map)
{
	struct memory *memory = map->memory;
	struct counter counter = { census, map,
				   memory_field(memory, "page.pp_magic"),
				   memory_field(memory, "page.pp") };

	if (!counter.pool.size) {
		census_note(
			census,
			"Page pools are not listed: this kernel does not mark their pages.");
		return;
	}
	memory_visit_pages(memory, 1U << PAGE_OTHER, count_page, &counter);
	census_sort(census, TABLE_PAGE_POOLS);
	map_clear(&counter.rows);
}
