// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the object, area or variable that has an address, and names it.
 */
#include "inspect/atlas.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "base/alloc.h"

/* The names that are kept are forgotten at this count, which bounds their memory. */
#define STATICS_MAX (1 << 17)
#define DESCRIBED_WORDS 128
#define COMM_SIZE 16
#define ALIASES_SHOWN_MAX 4
#define PERCPU_PREFIX "per-CPU "
#define PERCPU_OF_MODULES (8 << 10)
#define PERCPU_STATIC_MAX (256 << 10)

int atlas_open(struct atlas *atlas, struct memory *memory,
	       struct profile *names)
{
	*atlas = (struct atlas){ .memory = memory, .names = names };
	if (slabs_open(&atlas->slabs, memory, names))
		return -1;
	areas_find(atlas);
	mappings_find(&atlas->mappings, memory);
	return 0;
}

void atlas_close(struct atlas *atlas)
{
	slabs_close(&atlas->slabs);
	free(atlas->static_spots);
	map_clear(&atlas->bookkeeping);
	mappings_free(&atlas->mappings);
	map_clear(&atlas->static_map);
	*atlas = (struct atlas){};
}

static const char *name_symbol(struct atlas *atlas, const char *prefix,
			       const struct symbol *symbol)
{
	char *text = alloc_printf("%s%s%s[%s]", prefix, symbol->name,
				  *symbol->name ? " " : "",
				  *symbol->module ? symbol->module : "kernel");

	return profile_adopt(atlas->names, text);
}

/*
 * A module's init code is freed, and its addresses go to a later module. An old return
 * address then seldom follows a call any more: x86's call, or arm64's bl.
 */
static bool follows_call(struct memory *memory, uint64_t address)
{
	uint64_t code = memory_word(memory, address - WORD);

	return (code >> 24 & 0xff) == 0xe8 || code >> 58 == 0x25;
}

static struct spot name_area(struct atlas *atlas, const struct area *area,
			     const char *maker)
{
	struct spot spot = { SPOT_AREA, area->start, area->size, maker };
	char prefix[16];
	struct memory *memory = atlas->memory;
	struct symbol caller;

	if (!memory->ops->caller(memory, area->caller, &caller) ||
	    (area->caller - memory->image >= memory->image_size &&
	     !follows_call(memory, area->caller)))
		return spot;
	if (!strcmp(caller.name, "copy_process") ||
	    !strcmp(caller.name, "dup_task_struct") ||
	    !strcmp(caller.name, "kernel_clone"))
		return (struct spot){ SPOT_STACK, area->start, area->size,
				      "a task's stack" };
	snprintf(prefix, sizeof(prefix), "%s by ", maker);
	spot.name = name_symbol(atlas, prefix, &caller);
	return spot;
}

/* A module lies in areas of vmalloc's; @area is NULL for the kernel's own image. */
static struct spot name_static(struct atlas *atlas, uint64_t address,
			       const struct area *area)
{
	struct memory *memory = atlas->memory;
	struct symbol symbol = {};

	if (!memory->ops->symbol(memory, address,
				 area ? area->start : memory->image, &symbol) &&
	    area) {
		/* A module's area has a symbol somewhere, if not at its start. */
		if (!memory->ops->symbol(memory, area->start + area->size - 1,
					 area->start, &symbol))
			return name_area(atlas, area, "vmalloc");
		*symbol.name = '\0';
	}
	if (!*symbol.name)
		return (struct spot){ SPOT_STATIC, address, WORD,
				      name_symbol(atlas, "data of ", &symbol) };
	return (struct spot){ SPOT_STATIC, address - symbol.offset,
			      symbol.offset + WORD,
			      name_symbol(atlas, "", &symbol) };
}

static struct spot locate_static(struct atlas *atlas, uint64_t address,
				 const struct area *area)
{
	/* All the addresses of an area that is no module's have the same answer. */
	uint32_t i = area ? map_get(&atlas->static_map, ~area->start) :
			    MAP_NONE;
	struct spot spot;

	if (i == MAP_NONE)
		i = map_get(&atlas->static_map, address);
	if (i != MAP_NONE)
		return atlas->static_spots[i];
	if (atlas->static_count == STATICS_MAX) {
		map_clear(&atlas->static_map);
		atlas->static_count = 0;
	}
	spot = name_static(atlas, address, area);
	map_set(&atlas->static_map,
		spot.kind == SPOT_STATIC ? address : ~spot.start,
		atlas->static_count);
	*ARRAY_APPEND(atlas->static_spots, atlas->static_count) = spot;
	return spot;
}

static struct spot locate_object(struct atlas *atlas, uint64_t address,
				 uint64_t head)
{
	struct slab slab = { slabs_cache_of(&atlas->slabs, head), head };
	uint64_t start;

	if (!slab.cache)
		return (struct spot){};
	start = slab_object(&atlas->slabs, &slab, 0);
	if (address < start)
		return (struct spot){};
	start = address - (address - start) % slab.cache->slot_size;
	return (struct spot){ SPOT_OBJECT, start, slab.cache->object_size,
			      slab.cache->name };
}

/* Each CPU has a copy of the kernel's variables, and after those of the modules'. */
static struct spot locate_at_boot(struct atlas *atlas, uint64_t address)
{
	struct memory *memory = atlas->memory;
	uint64_t end = memory->percpu_landmark + PERCPU_OF_MODULES,
		 back = UINT64_MAX;
	struct symbol symbol;

	for (size_t cpu = 0; cpu < memory->cpu_count; cpu++)
		back = MIN(back, end + memory->cpu_offsets[cpu] - address);
	if (back > MIN(end, PERCPU_STATIC_MAX))
		return (struct spot){ SPOT_BOOT, address, WORD,
				      "memory set aside at boot" };
	if (!memory->ops->symbol(memory, end - back, 0, &symbol) ||
	    !*symbol.name || symbol.offset >= memory->page_size)
		return (struct spot){ SPOT_PERCPU, address, WORD,
				      "per-CPU memory" };
	return (struct spot){ SPOT_STATIC, address - symbol.offset,
			      symbol.offset + WORD,
			      name_symbol(atlas, PERCPU_PREFIX, &symbol) };
}

bool spot_is_global(const struct spot *spot)
{
	return spot->kind == SPOT_STATIC &&
	       strncmp(spot->name, PERCPU_PREFIX, strlen(PERCPU_PREFIX)) != 0;
}

static struct spot locate_in_direct_map(struct atlas *atlas, uint64_t address,
					uint64_t pfn)
{
	const struct memory *memory = atlas->memory;
	const struct pages *pages = &memory->pages;
	uint64_t head = pages_head(pages, pfn);

	switch (pages_kind(pages, pfn)) {
	case PAGE_SLAB:
		return locate_object(atlas, address, head);
	case PAGE_OTHER:
		return (struct spot){
			SPOT_PAGES, memory_address_of(memory, head),
			pages_in_block(pages, head) * memory->page_size, "pages"
		};
	case PAGE_RESERVED:
		return locate_at_boot(atlas, address);
	case PAGE_PERCPU:
		return (struct spot){ SPOT_PERCPU, address, WORD,
				      "per-CPU memory" };
	default:
		return (struct spot){};
	}
}

struct spot atlas_locate(struct atlas *atlas, uint64_t address)
{
	const struct memory *memory = atlas->memory;
	uint64_t pfn = memory_pfn_at(memory, address),
		 end = pages_end(&memory->pages);
	const struct area *area;

	if (!is_kernel_address(address))
		return (struct spot){};
	if (pfn < end)
		return locate_in_direct_map(atlas, address, pfn);
	pfn = memory_pfn_of_struct(memory, address);
	if (pfn < end)
		return (struct spot){ SPOT_PAGE_STRUCT,
				      memory_struct_of(memory, pfn),
				      memory->page_struct_size, "struct page" };
	if (address - memory->image < memory->image_size)
		return locate_static(atlas, address, NULL);
	area = memory_area_at(memory, address);
	if (area)
		return locate_static(atlas, address, area);
	area = mappings_area_at(&atlas->mappings, address);
	return area ? name_area(atlas, area, "vmap") : (struct spot){};
}

struct spot atlas_locate_now(struct atlas *atlas, uint64_t address)
{
	memory_catch_up(atlas->memory, address);
	return atlas_locate(atlas, address);
}

bool atlas_is_free(struct atlas *atlas, const struct spot *spot)
{
	const struct memory *memory = atlas->memory;
	static bool is_free[SLAB_OBJECTS_MAX];
	struct slab slab;
	uint64_t slot;

	if (spot->kind != SPOT_OBJECT)
		return false;
	if (!slabs_read(&atlas->slabs,
			pages_head(&memory->pages,
				   memory_pfn_at(memory, spot->start)),
			&slab) ||
	    slab.cache->name != spot->name)
		return true;
	slot = (spot->start - slab_object(&atlas->slabs, &slab, 0)) /
	       slab.cache->slot_size;
	slab_find_free(&atlas->slabs, &slab, is_free);
	return slot >= slab.slots || is_free[slot];
}

bool atlas_is_own_task(const struct atlas *atlas, uint64_t task)
{
	char own[COMM_SIZE] = "", comm[COMM_SIZE];
	struct memory *memory = atlas->memory;

	prctl(PR_GET_NAME, own);
	memory_name(memory,
		    task + memory_field(memory, "task_struct.comm").offset,
		    comm, sizeof(comm));
	return !strcmp(comm, own);
}

bool atlas_is_bookkeeping(const struct atlas *atlas, const struct spot *spot)
{
	return map_get(&atlas->bookkeeping, spot->start) != MAP_NONE ||
	       (spot->kind == SPOT_STATIC &&
		strstr(spot->name, "[memalloc]")) ||
	       (spot->kind == SPOT_OBJECT &&
		!strcmp(spot->name, "task_struct") &&
		atlas_is_own_task(atlas, spot->start));
}

const char *atlas_module_of(struct atlas *atlas, const char *variable)
{
	const char *module = strrchr(variable, '[');

	if (!module || !strcmp(module, "[kernel]"))
		return NULL;
	return profile_adopt(atlas->names,
			     alloc_printf("module %.*s",
					  (int)strcspn(module + 1, "]"),
					  module + 1));
}

/* A table of operations names a subsystem; what everything points to names none. */
static int how_telling(const struct spot *target, uint64_t pointer)
{
	static const char *const common[] = { "init_*", "root_*",
					      "delayed_work_timer_fn *",
					      "data of \\[kernel]" };
	static const char *const tables[] = { "*ops \\[*", "*_operations \\[*",
					      "*type* \\[*", "*_prot* \\[*" };
	int score = 1 + 2 * !strstr(target->name, "[kernel]");

	if (target->kind != SPOT_STATIC || target->start != pointer)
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

/* A merged cache's own name is only that of the first to ask for it. */
static const char *name_in_full(struct atlas *atlas, const struct spot *spot)
{
	const char *aliases =
		notes_find(&atlas->names->cache_aliases, spot->name);
	size_t others = 1;

	if (!aliases || !strncmp(spot->name, "kmalloc-", strlen("kmalloc-")))
		return spot->name;
	for (const char *c = aliases; *c; c++)
		others += *c == ',';
	if (others > ALIASES_SHOWN_MAX)
		return profile_adopt(atlas->names,
				     alloc_printf("object of %" PRIu64 "B",
						  spot->size));
	return profile_adopt(atlas->names,
			     alloc_printf("%s,%s", spot->name, aliases));
}

const char *atlas_describe(struct atlas *atlas, const struct spot *spot)
{
	size_t count = MIN(spot->size / WORD, DESCRIBED_WORDS);
	uint64_t words[DESCRIBED_WORDS];
	const char *best = NULL;
	int best_score = 0;

	if (spot->kind != SPOT_OBJECT && spot->kind != SPOT_PAGES)
		return spot->name;
	memory_read(atlas->memory, spot->start, words, count * WORD);
	for (size_t i = 0; i < count; i++) {
		struct spot target = {};
		int score;

		if (memory_pfn_at(atlas->memory, words[i]) >=
		    pages_end(&atlas->memory->pages))
			target = atlas_locate(atlas, words[i]);
		score = target.kind ? how_telling(&target, words[i]) : 0;
		if (score > best_score) {
			best_score = score;
			best = target.name;
		}
	}
	if (!best)
		return name_in_full(atlas, spot);
	return profile_adopt(atlas->names,
			     alloc_printf("%s (%s)", name_in_full(atlas, spot),
					  best));
}
