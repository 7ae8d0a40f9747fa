// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the slab object, area or variable that contains an address, and names it.
 */
#include "inspect/address_map.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "base/alloc.h"

/* The cache of static locations is emptied at this size, which bounds its memory. */
#define STATICS_MAX (1 << 17)
#define DESCRIBED_WORDS 128
#define COMM_SIZE 16
#define ALIASES_SHOWN_MAX 4
#define PERCPU_PREFIX "per-CPU "
#define PERCPU_OF_MODULES (8 << 10)

int address_map_open(struct address_map *map, struct memory *memory,
		     struct profile *names)
{
	*map = (struct address_map){ .memory = memory, .names = names };
	if (slabs_open(&map->slabs, memory, names))
		return -1;
	map->mappings.is_known = mappings_can_follow(memory);
	areas_find(map);
	mappings_find(&map->mappings, memory);
	return 0;
}

void address_map_close(struct address_map *map)
{
	slabs_close(&map->slabs);
	free(map->static_locations);
	map_clear(&map->bookkeeping);
	mappings_free(&map->mappings);
	map_clear(&map->reread);
	map_clear(&map->static_map);
	*map = (struct address_map){};
}

static const char *name_symbol(struct address_map *map, const char *prefix,
			       const struct symbol *symbol)
{
	return address_map_text(map, "%s%s%s[%s]", prefix, symbol->name,
				*symbol->name ? " " : "",
				*symbol->module ? symbol->module : "kernel");
}

static struct location name_area(struct address_map *map,
				 const struct area *area, const char *maker)
{
	struct location loc = { LOCATION_AREA, area->start, area->size, maker };
	char prefix[16];
	struct memory *memory = map->memory;
	struct symbol caller;

	if (!memory->ops->caller(memory, area->caller, &caller))
		return loc;
	if (!strcmp(caller.name, "copy_process") ||
	    !strcmp(caller.name, "dup_task_struct") ||
	    !strcmp(caller.name, "kernel_clone"))
		return (struct location){ LOCATION_STACK, area->start,
					  area->size, "a task's stack" };
	snprintf(prefix, sizeof(prefix), "%s by ", maker);
	loc.name = name_symbol(map, prefix, &caller);
	return loc;
}

/*
 * Name an address in the kernel image (@area is NULL) or in a vmalloc area, which may
 * be a module's.
 */
static struct location name_static(struct address_map *map, uint64_t address,
				   const struct area *area)
{
	struct memory *memory = map->memory;
	struct symbol symbol = {};

	if (!memory->ops->symbol(memory, address,
				 area ? area->start : memory->image, &symbol) &&
	    area) {
		/* A module's area has a symbol somewhere, if not at its start. */
		if (!memory->ops->symbol(memory, area->start + area->size - 1,
					 area->start, &symbol))
			return name_area(map, area, "vmalloc");
		*symbol.name = '\0';
	}
	if (!*symbol.name)
		return (struct location){ LOCATION_STATIC, address, WORD,
					  name_symbol(map, "data of ",
						      &symbol) };
	return (struct location){ LOCATION_STATIC, address - symbol.offset,
				  symbol.offset + WORD,
				  name_symbol(map, "", &symbol) };
}

static struct location locate_static(struct address_map *map, uint64_t address,
				     const struct area *area)
{
	/* Other areas than modules' have one answer throughout, cached under ~start. */
	uint32_t i = area ? map_get(&map->static_map, ~area->start) : MAP_NONE;
	struct location loc;

	if (i == MAP_NONE)
		i = map_get(&map->static_map, address);
	if (i != MAP_NONE)
		return map->static_locations[i];
	if (map->static_count == STATICS_MAX) {
		map_clear(&map->static_map);
		map->static_count = 0;
	}
	loc = name_static(map, address, area);
	map_set(&map->static_map,
		loc.kind == LOCATION_STATIC ? address : ~loc.start,
		map->static_count);
	*ARRAY_APPEND(map->static_locations, map->static_count) = loc;
	return loc;
}

static struct location locate_object(struct address_map *map, uint64_t address,
				     uint64_t head)
{
	struct slab slab = { slabs_cache_of(&map->slabs, head), head };
	uint64_t start;

	if (!slab.cache)
		return (struct location){};
	start = slab_object(&map->slabs, &slab, 0);
	if (address < start)
		return (struct location){};
	start = address - (address - start) % slab.cache->slot_size;
	return (struct location){ LOCATION_OBJECT, start,
				  slab.cache->object_size, slab.cache->name };
}

/*
 * Reserved pages include the first per-CPU chunk. In it, each CPU has a copy of the
 * kernel's per-CPU variables, followed by those of the modules.
 */
static struct location locate_at_boot(struct address_map *map, uint64_t address)
{
	struct memory *memory = map->memory;
	uint64_t end = memory->percpu_landmark + PERCPU_OF_MODULES,
		 back = UINT64_MAX;
	struct symbol symbol;

	for (size_t cpu = 0; cpu < memory->cpu_count; cpu++)
		back = MIN(back, end + memory->cpu_offsets[cpu] - address);
	if (back > MIN(end, PERCPU_STATIC_MAX))
		return (struct location){ LOCATION_BOOT, address, WORD,
					  "memory set aside at boot" };
	if (!memory->ops->symbol(memory, end - back, 0, &symbol) ||
	    !*symbol.name || symbol.offset >= memory->page_size)
		return (struct location){ LOCATION_PERCPU, address, WORD,
					  "per-CPU memory" };
	return (struct location){ LOCATION_STATIC, address - symbol.offset,
				  symbol.offset + WORD,
				  name_symbol(map, PERCPU_PREFIX, &symbol) };
}

bool location_is_global(const struct location *loc)
{
	return loc->kind == LOCATION_STATIC &&
	       strncmp(loc->name, PERCPU_PREFIX, strlen(PERCPU_PREFIX)) != 0;
}

static struct location locate_in_direct_map(struct address_map *map,
					    uint64_t address, uint64_t pfn)
{
	const struct memory *memory = map->memory;
	const struct pages *pages = &memory->pages;
	uint64_t head = pages_head(pages, pfn);

	switch (pages_kind(pages, pfn)) {
	case PAGE_SLAB:
		return locate_object(map, address, head);
	case PAGE_OTHER:
		return (struct location){
			LOCATION_PAGES, memory_address_of(memory, head),
			pages_in_block(pages, head) * memory->page_size, "pages"
		};
	case PAGE_RESERVED:
		return locate_at_boot(map, address);
	case PAGE_PERCPU:
		return (struct location){ LOCATION_PERCPU, address, WORD,
					  "per-CPU memory" };
	default:
		return (struct location){};
	}
}

struct location address_map_locate(struct address_map *map, uint64_t address)
{
	const struct memory *memory = map->memory;
	uint64_t pfn = memory_pfn_at(memory, address),
		 end = pages_end(&memory->pages);
	const struct area *area;

	if (!is_kernel_address(address))
		return (struct location){};
	if (pfn < end)
		return locate_in_direct_map(map, address, pfn);
	pfn = memory_pfn_of_struct(memory, address);
	if (pfn < end)
		return (struct location){ LOCATION_PAGE_STRUCT,
					  memory_struct_of(memory, pfn),
					  memory->page_struct_size,
					  "struct page" };
	if (memory_is_image(memory, address))
		return locate_static(map, address, NULL);
	area = memory_area_at(memory, address);
	if (area)
		return locate_static(map, address, area);
	area = mappings_area_at(&map->mappings, address);
	return area ? name_area(map, area, "vmap") : (struct location){};
}

struct location address_map_locate_now(struct address_map *map,
				       uint64_t address)
{
	memory_notice_new_slab(map->memory, address);
	return address_map_locate(map, address);
}

struct location address_map_locate_anew(struct address_map *map,
					uint64_t address, const char *expected)
{
	struct location loc = address_map_locate_now(map, address);
	struct memory *memory = map->memory;
	uint64_t pfn = memory_pfn_at(memory, address);
	struct slab slab;

	if ((expected && loc.name == expected) ||
	    memory_kind_at(memory, address) != PAGE_SLAB ||
	    map_get(&map->reread, pfn) != MAP_NONE)
		return loc;
	map_set(&map->reread, pfn, 0);
	memory_reclassify_slabs(memory, pfn);
	/* Reading a slab makes the map remember its cache. */
	slabs_read(&map->slabs, memory_head_pfn(memory, address), &slab);
	return address_map_locate(map, address);
}

bool address_map_is_own_task(const struct address_map *map, uint64_t task)
{
	char own[COMM_SIZE] = "", comm[COMM_SIZE];
	struct memory *memory = map->memory;

	prctl(PR_GET_NAME, own);
	memory_name(memory,
		    task + memory_field(memory, "task_struct.comm").offset,
		    comm, sizeof(comm));
	return !strcmp(comm, own);
}

bool address_map_is_bookkeeping(const struct address_map *map,
				const struct location *loc)
{
	return map_get(&map->bookkeeping, loc->start) != MAP_NONE ||
	       (loc->kind == LOCATION_STATIC &&
		strstr(loc->name, "[memalloc]")) ||
	       (loc->kind == LOCATION_OBJECT &&
		!strcmp(loc->name, "task_struct") &&
		address_map_is_own_task(map, loc->start));
}

const char *address_map_module_of(struct address_map *map, const char *variable)
{
	const char *module = strrchr(variable, '[');

	if (!module || !strcmp(module, "[kernel]"))
		return NULL;
	return address_map_text(map, "module %.*s",
				(int)strcspn(module + 1, "]"), module + 1);
}

/*
 * How much a pointer to @target says about an object's type. An operations table names
 * a subsystem, so it scores highest. Symbols such as init_net, which everything points
 * to, score 0.
 */
static int symbol_score(const struct location *target, uint64_t pointer)
{
	static const char *const common[] = { "init_*", "root_*",
					      "delayed_work_timer_fn *",
					      "data of \\[kernel]" };
	static const char *const tables[] = { "*ops \\[*", "*_operations \\[*",
					      "*type* \\[*", "*_prot* \\[*" };
	int score = 1 + 2 * !strstr(target->name, "[kernel]");

	if (target->kind != LOCATION_STATIC || target->start != pointer)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(common); i++) {
		if (!fnmatch(common[i], target->name, 0))
			return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		if (!fnmatch(tables[i], target->name, 0))
			return score + 3;
	}
	return score;
}

/* A merged cache is named after its first user only, so add the aliases. */
static const char *name_in_full(struct address_map *map,
				const struct location *loc)
{
	const char *aliases = notes_find(&map->names->cache_aliases, loc->name);
	size_t others = 1;

	if (!aliases || !strncmp(loc->name, "kmalloc-", strlen("kmalloc-")))
		return loc->name;
	for (const char *c = aliases; *c; c++)
		others += *c == ',';
	if (others > ALIASES_SHOWN_MAX)
		return address_map_text(map, "object of %" PRIu64 "B",
					loc->size);
	return address_map_text(map, "%s,%s", loc->name, aliases);
}

const char *address_map_describe(struct address_map *map,
				 const struct location *loc)
{
	size_t count = MIN(loc->size / WORD, DESCRIBED_WORDS);
	uint64_t words[DESCRIBED_WORDS];
	const char *best = NULL;
	int best_score = 0;

	if (loc->kind != LOCATION_OBJECT && loc->kind != LOCATION_PAGES)
		return loc->name;
	memory_read(map->memory, loc->start, words, count * WORD);
	for (size_t i = 0; i < count; i++) {
		struct location target = {};
		int score;

		if (!memory_is_direct(map->memory, words[i]))
			target = address_map_locate(map, words[i]);
		score = target.kind ? symbol_score(&target, words[i]) : 0;
		if (score > best_score) {
			best_score = score;
			best = target.name;
		}
	}
	if (!best)
		return name_in_full(map, loc);
	return address_map_text(map, "%s (%s)", name_in_full(map, loc), best);
}
