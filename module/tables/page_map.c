// SPDX-License-Identifier: GPL-2.0
/* Gives every page frame that has memory its byte in the page map. */
#include <linux/mm.h>
#include <linux/overflow.h>

#include "base/budget.h"
#include "tables/pages.h"

/* Only the refill changes the map, and it never runs beside itself. */
static struct memalloc_page_map *own_map(struct memalloc_pages *pages)
{
	return rcu_dereference_protected(pages->map, true);
}

static void free_directory(struct memalloc_page_map *map)
{
	if (map)
		memalloc_budget_free(&memalloc_budget, map,
				     struct_size(map, sections, map->count));
}

static bool extend_directory(struct memalloc_pages *pages)
{
	struct memalloc_page_map *old = own_map(pages), *map;
	unsigned long end_pfn = 0;
	size_t count, i;
	int node;

	for_each_online_node(node)
		end_pfn = max(end_pfn, node_end_pfn(node));
	count = DIV_ROUND_UP(end_pfn, MEMALLOC_SECTION_PAGES);
	if (old && count <= old->count)
		return true;

	map = memalloc_budget_alloc(&memalloc_budget,
				    struct_size(map, sections, count));
	if (!map)
		return false;
	map->count = count;
	for (i = 0; old && i < old->count; i++)
		map->sections[i] = old->sections[i];
	rcu_assign_pointer(pages->map, map);
	if (old) {
		synchronize_rcu();
		free_directory(old);
	}
	return true;
}

static bool has_memory(size_t section)
{
	unsigned long pfn = section << MEMALLOC_SECTION_SHIFT;
	unsigned long end = pfn + MEMALLOC_SECTION_PAGES;

	for (; pfn < end; pfn += MAX_ORDER_NR_PAGES / 4) {
		if (pfn_valid(pfn))
			return true;
	}
	return false;
}

static bool fill_sections(struct memalloc_page_map *map)
{
	size_t i = map->count;
	u8 *section;

	/* From the top, where pages come from first, should the cap be tiny. */
	while (i--) {
		if (map->sections[i] || !has_memory(i))
			continue;
		section = memalloc_budget_alloc(&memalloc_budget,
						MEMALLOC_SECTION_PAGES);
		if (!section)
			return false;
		/* Its zeroes come before the pointer that hooks load. */
		smp_store_release(&map->sections[i], section);
		cond_resched();
	}
	return true;
}

/**
 * memalloc_pages_refill() - extend the map, if a page was found outside it
 * @pages: the table, which stays in use; one refill at a time
 *
 * Context: Process. May sleep.
 * Return: false if memory was refused.
 */
bool memalloc_pages_refill(struct memalloc_pages *pages)
{
	if (!READ_ONCE(pages->map_is_short))
		return true;
	WRITE_ONCE(pages->map_is_short, false);
	return extend_directory(pages) && fill_sections(own_map(pages));
}

/**
 * memalloc_pages_init() - make a table with no runs
 * @pages: zeroed, but for the four tables that it points to
 *
 * If the cap has no room for the whole map, pages outside it count as lost.
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_pages_init(struct memalloc_pages *pages)
{
	unsigned int i;

	BUILD_BUG_ON(MAX_ORDER_NR_PAGES > MEMALLOC_SECTION_PAGES);
	for (i = 0; i < MEMALLOC_REGION_LOCKS; i++)
		raw_spin_lock_init(&pages->regions[i].lock);
	if (!extend_directory(pages))
		return -ENOMEM;
	fill_sections(own_map(pages));
	return 0;
}

/**
 * memalloc_pages_destroy() - free the map
 * @pages: a table that nobody uses, or a zeroed one
 *
 * Context: Process. May sleep.
 */
void memalloc_pages_destroy(struct memalloc_pages *pages)
{
	struct memalloc_page_map *map = own_map(pages);
	size_t i;

	for (i = 0; map && i < map->count; i++)
		memalloc_budget_free(&memalloc_budget, map->sections[i],
				     MEMALLOC_SECTION_PAGES);
	free_directory(map);
	RCU_INIT_POINTER(pages->map, NULL);
}
