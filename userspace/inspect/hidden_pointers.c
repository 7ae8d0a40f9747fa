// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The lists of functions follow the kernel's own calls of kmemleak_not_leak() and
 * kmemleak_ignore(), and add the users of pages, which kmemleak does not track.
 */
#include "inspect/hidden_pointers.h"

#include <fnmatch.h>

#include "base/alloc.h"
#include "base/units.h"

#define ADDRESS_MASK ((1ULL << 48) - 1)
/* No machine has RAM above 46 bits, and some keep an encryption flag in the next bit. */
#define PHYSICAL_MASK ((1ULL << 46) - 1)
/* The low flag bits of a page table entry. */
#define ENTRY_FLAGS 0xfffULL
/* Most entries have these two bits set, on x86-64 and arm64 alike. */
#define ENTRY_USUAL_FLAGS 3
#define TABLE_WORDS 8
#define SERIES_WORDS 256
#define SEGMENT_MAX_BYTES (4 * MIB)

#define BY_NUMBER "it is known by a frame number or a physical address"

static const struct {
	const char *reason;
	const char *const *functions;
} known[] = {
	{ BY_NUMBER,
	  (const char *const[]){
		  "kimage_alloc_pages", "iommu_map", "__iommu_map",
		  "iommu_alloc_pages_node_sz", "alloc_pgtable_page",
		  "__arm_lpae_alloc_pages", "__arm_v7s_alloc_table",
		  "alloc_lv2entry", "alloc_pt", "msm_iommu_pagetable_alloc_pt",
		  "gicv5_irs_init_ist_linear", "gicv5_irs_iste_alloc",
		  "hsc_msg_alloc", NULL } },
	{ "a device or the firmware may have its address",
	  (const char *const[]){ "dma_alloc_attrs", "dma_alloc_pages",
				 "am65_cpsw_nuss_common_open",
				 "am65_cpsw_nuss_rx_packets",
				 "am65_cpsw_nuss_rx_poll", "optee_handle_rpc",
				 "efivarfs_create",
				 "acpi_ut_create_internal_object_dbg", NULL } },
	{ "its pointer is kept in an encoded form",
	  (const char *const[]){ "init_section_page_ext", "sparse_add_section",
				 "z3fold_zpool_malloc", "iova_magazine_alloc",
				 NULL } },
	{ "its pointer is kept in the page cache",
	  (const char *const[]){ "nfs_readdir_xdr_to_array",
				 "nfs_readdir_page_filler",
				 "nfs_readdir_folio_filler", NULL } },
};

const char *hidden_pointers_of_stack(const struct site *site)
{
	static const char *const forks[] = { "dup_task_struct", "copy_process",
					     NULL };

	if (site->allocator == ALLOCATOR_VMALLOC &&
	    stack_has_any(site->stack, forks))
		return "the kernel keeps the stacks of some tasks that have ended";
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (stack_has_any(site->stack, known[i].functions))
			return known[i].reason;
	}
	return site->stack->depth ? NULL : "its stack is not known";
}

const char *hidden_pointers_of_page(struct memory *memory, uint64_t address)
{
	uint64_t pfn = memory_pfn_at(memory, address);
	uint64_t page = memory_struct_of(memory, pfn);

	/*
	 * _mapcount shares a word with page_type. It is -1 if the page is unmapped and
	 * untyped.
	 */
	if (pages_kind(&memory->pages, pfn) == PAGE_TABLE ||
	    memory_follow(memory, page, "page._mapcount") != UINT32_MAX)
		return BY_NUMBER;
	return NULL;
}

bool hidden_pointers_is_in_use(struct stale *stale, const struct target *target,
			       enum allocator allocator)
{
	struct memory *memory = stale->map->memory;
	enum page_kind kind = memory_kind_at(memory, target->start);

	switch (allocator) {
	case ALLOCATOR_SLAB:
		return kind == PAGE_SLAB ? !free_slots_has(&stale->free_slots,
							   target->start) :
					   kind == PAGE_OTHER;
	case ALLOCATOR_PAGE:
		return kind == PAGE_OTHER || kind == PAGE_TABLE;
	case ALLOCATOR_VMALLOC:
		return memory_area_at(memory, target->start);
	default:
		return true;
	}
}

void hidden_pointers_want(const struct memory *memory, struct targets *targets,
			  const struct target *target)
{
	uint64_t pfn = memory_pfn_at(memory, target->start);

	targets_also_want(targets, target->start - memory->direct_map,
			  target->size >= memory->page_size ? ENTRY_FLAGS + 1 :
							      1);
	targets_also_want(
		targets,
		memory_struct_of(memory, pages_head(&memory->pages, pfn)), 1);
	targets_also_want(targets, memory_struct_of(memory, pfn), 1);
	if (target->size >= memory->page_size)
		targets_also_want(targets, pfn, 1);
}

static const struct target *find_start(const struct targets *targets,
				       uint64_t start, uint64_t least_size)
{
	const struct target *target = targets_find(targets, start);

	return target && target->start == start && target->size >= least_size ?
		       target :
		       NULL;
}

/* A scatterlist and a bio have a struct page, then an offset and a length in some order. */
static const struct target *find_segment(struct memory *memory,
					 const struct targets *targets,
					 uint64_t address, uint64_t pfn)
{
	uint64_t page = memory_address_of(memory, pfn);
	uint32_t halves[2];

	memory_read(memory, address + WORD, halves, sizeof(halves));
	for (int i = 0; i < 2; i++) {
		const struct target *target =
			targets_find(targets, page + halves[i]);

		if (target && halves[!i] && halves[!i] <= target->size &&
		    halves[i] < SEGMENT_MAX_BYTES)
			return target;
	}
	return NULL;
}

static bool may_be_entry(const struct memory *memory, uint64_t word)
{
	uint64_t pfn = (word & PHYSICAL_MASK) / memory->page_size;

	return !(word & PHYSICAL_MASK) ||
	       (word & ENTRY_FLAGS && pfn && pfn < pages_end(&memory->pages));
}

/*
 * Whether a word is plausibly a page table entry. With arbitrary flags too many numbers
 * would match, so it must have the usual flags, lie in a whole page, or have other
 * entries around it.
 */
static bool is_entry(struct memory *memory, uint64_t address, uint64_t word)
{
	uint64_t words[TABLE_WORDS];

	if ((word & ENTRY_USUAL_FLAGS) == ENTRY_USUAL_FLAGS ||
	    memory_kind_at(memory, address) == PAGE_OTHER)
		return true;
	memory_read(memory, address - address % sizeof(words), words,
		    sizeof(words));
	for (size_t i = 0; i < TABLE_WORDS; i++) {
		if (!may_be_entry(memory, words[i]))
			return false;
	}
	return true;
}

static const struct target *find_number(struct memory *memory,
					const struct targets *targets,
					uint64_t address, uint64_t word)
{
	uint64_t end = pages_end(&memory->pages);
	uint64_t physical = word & PHYSICAL_MASK;
	const struct target *target = NULL;

	if (word < end)
		target = find_start(targets, memory_address_of(memory, word),
				    memory->page_size);
	if (target || physical / memory->page_size >= end)
		return target;
	if (word == physical)
		target = find_start(targets, memory->direct_map + word, 0);
	if (target)
		return target;
	target = find_start(targets,
			    memory->direct_map + (physical & ~ENTRY_FLAGS),
			    memory->page_size);
	return target && is_entry(memory, address, word) ? target : NULL;
}

/*
 * Whether the word is in an arithmetic series, which matches frame numbers by chance. A
 * series that steps by the target's own size may be a real list of adjacent blocks.
 */
static bool is_in_series(struct memory *memory, uint64_t address,
			 const struct target *target)
{
	uint64_t words[SERIES_WORDS], step,
		pages = target->size / memory->page_size;

	memory_read(memory, address - address % sizeof(words), words,
		    sizeof(words));
	/* Either end may be a header or a link. */
	step = words[2] - words[1];
	for (size_t i = 3; i < SERIES_WORDS - 1; i++) {
		if (words[i] - words[i - 1] != step)
			return false;
	}
	return step && step != pages && step != -pages;
}

/* These caches are full of inode, process and block numbers, which look like frame numbers. */
static bool is_numbered(struct address_map *map, uint64_t address)
{
	static const char *const caches[] = { "*inode*", "kernfs_node_cache",
					      "task_struct", "buffer_head" };
	struct location loc = address_map_locate(map, address);

	for (size_t i = 0;
	     loc.kind == LOCATION_OBJECT && i < ARRAY_SIZE(caches); i++) {
		if (!fnmatch(caches[i], loc.name, 0))
			return true;
	}
	return false;
}

const struct target *hidden_pointers_find(struct address_map *map,
					  const struct targets *targets,
					  uint64_t address, uint64_t word,
					  const char **reason)
{
	struct memory *memory = map->memory;
	uint64_t end = pages_end(&memory->pages);
	const struct target *target = NULL;

	/* A struct page is full of small numbers, and of links to others. */
	if (memory_is_page_struct(memory, address))
		return NULL;
	if (memory_is_page_struct(memory, word))
		return find_segment(memory, targets, address,
				    memory_pfn_of_struct(memory, word));
	/* A pointer's top bits can carry a tag. On arm64, any small number would pass for one. */
	if (word > UINT32_MAX)
		target = targets_find(targets,
				      (word & ADDRESS_MASK) |
					      (memory_address_of(memory, end) &
					       ~ADDRESS_MASK));
	/*
	 * Ignore numbers in the kernel image: known[] lists the code that keeps frames
	 * there.
	 */
	if (target || memory_is_image(memory, address))
		return target;
	*reason = BY_NUMBER;
	target = find_number(memory, targets, address, word);
	if (target && word < end &&
	    (is_in_series(memory, address, target) ||
	     is_numbered(map, address)))
		return NULL;
	return target;
}
