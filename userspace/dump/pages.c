// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Classifies a dump's pages by their struct pages, into the kinds that /proc/kpageflags
 * gives on a running kernel. The mem_section table says which ranges of RAM exist.
 */
#include <string.h>
#include <sys/param.h>

#include "dump/dump.h"

#define SECTION_IS_ONLINE 0x4
#define SECTION_FLAGS 0xfffULL
#define ORDER_MAX 20
#define CACHES_MAX 1000000
#define TYPE_SHIFT 24
#define TYPE_BASE 0x80000000U
/* The bit for page tables, which VMCOREINFO lacks. It moved in 5.11. */
#define TYPE_BIT_TABLE 0x200
#define TYPE_BIT_TABLE_OLD 0x400

/* A page is of a type if these bits of its page_type have this value. */
struct page_type {
	uint32_t mask, value;
};

struct classifier {
	struct dump *dump;
	struct memory *memory;
	/* The offsets of members. */
	uint32_t flags, link, mapping, private, type;
	/* Masks for the flags, or 0 where this kernel has none. */
	uint64_t head, poisoned, slab, reserved, swap_backed, user_page;
	struct page_type buddy, offline, table, slab_type, hugetlb;
	/* Before 6.9, the second page of a hugetlb page has one of these. */
	uint64_t hugetlb_flag, hugetlb_destructor;
	struct field destructor;
	/*
	 * @slabs only supplies the offsets of members. @caches has each cache's index
	 * in the dump.
	 */
	struct slabs slabs;
	struct map caches;

	/* The kind of the current block; and if it is free, the frame at which it ends. */
	enum page_kind kind;
	uint64_t free_end;
	/* The first extent that ends after the last page. */
	const struct extent *extent;
	/* The struct pages of one chunk, and the one after them. */
	char *batch;
};

static uint64_t flag(const struct dump *dump, const char *name)
{
	uint64_t bit = types_constant(dump->types, "pageflags", name);

	return bit < 64 ? 1ULL << bit : 0;
}

/* From 6.12 the top byte names the type. Before that, each type clears one bit. */
static struct page_type type_of(uint32_t value)
{
	if (!value)
		return (struct page_type){ 0, 1 };
	if (value % (1 << TYPE_SHIFT))
		return (struct page_type){ TYPE_BASE | ~value, TYPE_BASE };
	return (struct page_type){ ~0U << TYPE_SHIFT, value };
}

static struct page_type table_type(const struct dump *dump)
{
	int64_t number = types_constant(dump->types, "pagetype", "PGTY_table");
	int64_t bit = types_constant(dump->types, "pagetype", "PG_table");

	if (number >= 0)
		return type_of(number << TYPE_SHIFT);
	if (bit < 0)
		bit = types_field(dump->types, "page.memcg_data").size ?
			      TYPE_BIT_TABLE :
			      TYPE_BIT_TABLE_OLD;
	return type_of(~bit);
}

static struct page_type listed_type(const struct dump *dump, const char *name)
{
	char key[64];

	snprintf(key, sizeof(key), "NUMBER(PAGE_%s_MAPCOUNT_VALUE)", name);
	return type_of(dump_number(dump, key));
}

static void learn_layout(struct classifier *classifier, struct dump *dump)
{
	uint64_t hugetlb_bit = dump_number(dump, "NUMBER(PG_hugetlb)");
	struct types *types = dump->types;

	*classifier = (struct classifier){
		.dump = dump,
		.memory = dump->memory,
		.flags = types_field(types, "page.flags").offset,
		.link = types_field(types, "page.lru").offset,
		.mapping = types_field(types, "page.mapping").offset,
		.private = types_field(types, "page.private").offset,
		.type = types_field(types, "page._mapcount").offset,
		.head = flag(dump, "PG_head"),
		.poisoned = flag(dump, "PG_hwpoison"),
		.slab = flag(dump, "PG_slab"),
		.reserved = flag(dump, "PG_reserved"),
		.swap_backed = flag(dump, "PG_swapbacked"),
		/* A new user page is not on the LRU yet, so test two more flags. */
		.user_page = flag(dump, "PG_lru") | flag(dump, "PG_uptodate") |
			     flag(dump, "PG_swapbacked"),
		.buddy = listed_type(dump, "BUDDY"),
		.offline = listed_type(dump, "OFFLINE"),
		.slab_type = listed_type(dump, "SLAB"),
		.hugetlb = listed_type(dump, "HUGETLB"),
		.table = table_type(dump),
		.hugetlb_flag = hugetlb_bit ? 1ULL << hugetlb_bit % 64 : 0,
		.hugetlb_destructor =
			dump_number(dump, "NUMBER(HUGETLB_PAGE_DTOR)"),
		.destructor = types_field(types, "page.compound_dtor"),
		.extent = dump->file.extents,
	};
}

static uint64_t word_at(const char *page, uint32_t offset)
{
	uint64_t word;

	memcpy(&word, page + offset, sizeof(word));
	return word;
}

static bool is_type(uint32_t value, struct page_type type)
{
	return (value & type.mask) == type.value;
}

static bool is_old_hugetlb(const struct classifier *classifier,
			   const char *head)
{
	const char *second = head + classifier->memory->page_struct_size;

	return word_at(second, classifier->flags) & classifier->hugetlb_flag ||
	       (classifier->hugetlb_destructor &&
		field_value(second, classifier->destructor) ==
			classifier->hugetlb_destructor);
}

static enum page_kind kind_of(const struct classifier *classifier,
			      const char *page)
{
	uint64_t flags = word_at(page, classifier->flags);
	uint32_t type = word_at(page, classifier->type);

	if (flags & classifier->poisoned)
		return PAGE_POISONED;
	if (flags & classifier->slab || is_type(type, classifier->slab_type))
		return PAGE_SLAB;
	if (is_type(type, classifier->buddy))
		return PAGE_FREE;
	if (is_type(type, classifier->offline))
		return PAGE_OFFLINE;
	if (is_type(type, classifier->hugetlb) ||
	    (flags & classifier->head && is_old_hugetlb(classifier, page)))
		return PAGE_HUGETLB;
	if (is_type(type, classifier->table))
		return PAGE_TABLE;
	if (flags & classifier->reserved)
		return PAGE_RESERVED;
	if (!(flags & classifier->user_page))
		return PAGE_OTHER;
	if (word_at(page, classifier->mapping) & MAPPING_IS_ANONYMOUS)
		return PAGE_ANONYMOUS;
	return flags & classifier->swap_backed ? PAGE_SHMEM : PAGE_CACHE;
}

/* Only the first page of a free block is marked, and it has the block's order. */
static uint8_t classify_page(struct classifier *classifier, uint64_t pfn,
			     const char *page)
{
	if (pfn < classifier->free_end)
		return PAGE_FREE;
	if (word_at(page, classifier->link) & 1)
		return classifier->kind | PAGE_TAIL;
	classifier->kind = kind_of(classifier, page);
	if (classifier->kind == PAGE_FREE &&
	    word_at(page, classifier->private) <= ORDER_MAX)
		classifier->free_end =
			pfn + (1ULL << word_at(page, classifier->private));
	return classifier->kind;
}

static void count_slab(struct classifier *classifier, uint64_t pfn,
		       const char *page)
{
	uint64_t address = field_value(page, classifier->slabs.cache);
	uint32_t i = map_get(&classifier->caches, address);
	struct dump *dump = classifier->dump;

	if (i == MAP_NONE) {
		if (!is_kernel_address(address) ||
		    dump->cache_count == CACHES_MAX)
			return;
		i = dump->cache_count;
		map_set(&classifier->caches, address, i);
		*ARRAY_APPEND(dump->caches, dump->cache_count) =
			(struct dump_cache){ address, .pfn = pfn };
	}
	dump->caches[i].objects += field_value(page, classifier->slabs.in_use);
}

/* It must be called with rising frame numbers. */
static bool is_in_file(struct classifier *classifier, uint64_t pfn)
{
	uint64_t physical = pfn * classifier->memory->page_size;

	if (classifier->extent && classifier->extent->end <= physical)
		classifier->extent =
			dump_file_find(&classifier->dump->file, physical);
	return classifier->extent && classifier->extent->start <= physical;
}

/* The pages from @pfn up to @end are all in one chunk. */
static void classify_pages(struct classifier *classifier, uint64_t pfn,
			   uint64_t end)
{
	struct memory *memory = classifier->memory;
	uint64_t step = memory->page_struct_size, size = (end - pfn) * step;
	struct pages *pages = &memory->pages;
	uint64_t *unread = classifier->dump->unread;
	const char *page = classifier->batch;

	if (dump_read(classifier->dump, memory_struct_of(memory, pfn),
		      classifier->batch, size) != size) {
		unread[PAGE_ABSENT] += end - pfn;
		return;
	}
	for (; pfn < end; pfn++, page += step) {
		uint8_t marked = classify_page(classifier, pfn, page);
		enum page_kind kind = marked & ~PAGE_TAIL;
		bool is_missing = !is_in_file(classifier, pfn);

		/* These are holes in RAM, and the crash kernel's own memory. */
		if (is_missing && kind == PAGE_RESERVED)
			continue;
		unread[kind] += is_missing;
		pages->counts[kind]++;
		if (marked == PAGE_SLAB)
			count_slab(classifier, pfn, page);
		if (kind != PAGE_FREE || pages->chunks[pfn / PAGES_CHUNK])
			pages_set(pages, pfn, marked);
	}
}

static void classify_section(struct classifier *classifier, uint64_t pfn,
			     uint64_t end)
{
	struct pages *pages = &classifier->memory->pages;

	while (pages_end(pages) < end)
		ARRAY_APPEND(pages->chunks, pages->chunk_count);
	for (; pfn < end; pfn += PAGES_CHUNK)
		classify_pages(classifier, pfn, MIN(pfn + PAGES_CHUNK, end));
}

/* The table of sections is itself in the direct map, and so shows where that begins. */
static bool locate_direct_map(struct dump *dump)
{
	uint64_t table = dump_number(dump, "SYMBOL(mem_section)");
	struct mapping page;

	if (!page_tables_translate(&dump->memory->tables, table, &page))
		return false;
	dump->memory->direct_map = page.start - page.physical;
	return true;
}

/* Older kernels do not export SECTION_SIZE_BITS, and use these values. */
static uint64_t section_bits(const struct dump *dump)
{
	return dump_number(dump, "NUMBER(SECTION_SIZE_BITS)") ?:
		       (dump->memory->tables.format == PAGE_TABLES_ARM64 ? 30 :
									   27);
}

static void classify_sections(struct classifier *classifier, uint64_t bits)
{
	struct dump *dump = classifier->dump;
	struct memory *memory = dump->memory;
	uint64_t size = types_field(dump->types, "mem_section").size;
	uint64_t per_root = memory->page_size / size;
	uint64_t table = dump_number(dump, "SYMBOL(mem_section)");
	uint64_t roots = MIN(dump_number(dump, "LENGTH(mem_section)"),
			     (1ULL << (52 - bits)) / per_root);
	uint64_t frames = (1ULL << bits) / memory->page_size;
	uint64_t ram_end = dump_file_end(&dump->file);

	for (uint64_t root = 0; root < roots; root++) {
		uint64_t sections = dump_word(dump, table + root * WORD);

		for (uint64_t i = 0; sections && i < per_root; i++) {
			uint64_t pfn = (root * per_root + i) * frames;
			uint64_t word =
				dump_follow(dump, sections + i * size,
					    "mem_section.section_mem_map");

			if (!(word & SECTION_IS_ONLINE))
				continue;
			if (!memory->page_structs)
				memory->page_structs = word & ~SECTION_FLAGS;
			if (memory->page_structs == (word & ~SECTION_FLAGS) &&
			    memory_goes_on(memory, "Counting pages",
					   (double)(pfn * memory->page_size) /
						   (double)ram_end))
				classify_section(classifier, pfn, pfn + frames);
		}
	}
}

int dump_read_pages(struct dump *dump)
{
	uint64_t size = types_field(dump->types, "mem_section").size;
	struct memory *memory = dump->memory;
	uint64_t bits = section_bits(dump);
	struct classifier classifier;
	int err;

	if (!size || size > memory->page_size || bits < 24 || bits > 32 ||
	    memory->page_struct_size > PAGE_STRUCT_MAX ||
	    types_field(dump->types, "slab").size > memory->page_struct_size ||
	    !locate_direct_map(dump))
		return log_error(
			"the kernel in %s has a memory layout that memalloc does not support; it needs CONFIG_SPARSEMEM_VMEMMAP",
			dump->file.path);
	learn_layout(&classifier, dump);
	classifier.batch =
		alloc_zeroed(PAGES_CHUNK + 2, memory->page_struct_size);
	log_set_quiet(true);
	err = slabs_open(&classifier.slabs, memory, NULL);
	log_set_quiet(false);
	if (!err)
		classify_sections(&classifier, bits);
	slabs_close(&classifier.slabs);
	map_clear(&classifier.caches);
	free(classifier.batch);
	if (err)
		return log_error(
			"the slab allocator in %s is not SLUB, or not a version that memalloc supports",
			dump->file.path);
	/* An ELF file may leave out pages of zeroes. A compressed one lists those too. */
	memory->lacks_slabs = dump->unread[PAGE_SLAB] &&
			      dump->file.format == &dump_compressed;
	if (!dump->cache_count && !memory->was_interrupted)
		return dump_file_refuse_damaged(
			&dump->file, "its struct pages show no slab at all");
	return 0;
}
