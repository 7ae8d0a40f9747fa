// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads made-up kernels in the layouts that no guest of the tests has.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "inspect/stale.h"

#define PAGE 4096
#define FRAMES 16
#define DIRECT_MAP 0xffff888000000000ULL
#define PAGE_STRUCTS 0xffffea0000000000ULL
#define AREA 0xffffe8ffff000000ULL
#define PAGE_STRUCT 128
#define SLOT 128

/* Each structure takes one slot of the only slab. */
enum slot {
	CACHE,
	NAME,
	VMAP_AREA,
	VM_STRUCT,
	CHUNK,
	NODE,
	BARN,
	SHEAF,
	OBJECT,
	SLOTS
};

enum pfn {
	SLAB_FRAME = 1,
	PERCPU_FRAME,
	HEAD_FRAME = 8,
	TAIL_FRAME = 11
};

/* Every member is a word. These are their places, in words. */
static const struct {
	const char *path;
	unsigned int word;
} members[] = {
	{ "page.lru.next", 1 },
	{ "page.mapping", 3 },
	{ "page.index", 4 },
	{ "page.private", 5 },
	{ "page._mapcount", 6 },
	{ "page._refcount", 7 },
	{ "slab.slab_cache", 8 },
	{ "slab.objects", 9 },
	{ "slab.inuse", 10 },
	{ "kmem_cache.list", 0 },
	{ "kmem_cache.name", 2 },
	{ "kmem_cache.size", 3 },
	{ "kmem_cache.object_size", 4 },
	{ "kmem_cache.oo", 5 },
	{ "kmem_cache.node", 6 },
	{ "kmem_cache_node.barn", 1 },
	{ "node_barn.sheaves_full", 1 },
	{ "slab_sheaf.barn_list", 1 },
	{ "slab_sheaf.cache", 3 },
	{ "slab_sheaf.size", 4 },
	{ "slab_sheaf.objects", 5 },
	{ "vmap_area.va_start", 14 },
	{ "vmap_area.vm", 15 },
	{ "vm_struct.addr", 1 },
	{ "pcpu_chunk.base_addr", 1 },
};

static struct {
	struct memory memory;
	struct profile *names;
	struct address_map map;
	uint8_t bytes[FRAMES * PAGE], pages[PAGES_CHUNK * PAGE_STRUCT];
} kernel;

static void *at(uint64_t address, size_t size)
{
	if (address - DIRECT_MAP <= sizeof(kernel.bytes) - size)
		return kernel.bytes + (address - DIRECT_MAP);
	if (address - PAGE_STRUCTS <= sizeof(kernel.pages) - size)
		return kernel.pages + (address - PAGE_STRUCTS);
	return NULL;
}

static bool read_memory(struct memory *memory, uint64_t address, void *buffer,
			size_t size)
{
	return at(address, size) && memcpy(buffer, at(address, size), size);
}

static struct field find_field(struct memory *memory, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		if (!strcmp(members[i].path, path))
			return (struct field){ members[i].word * WORD, WORD };
	}
	return (struct field){};
}

static bool goes_on(struct memory *memory, const char *what, double done)
{
	return true;
}

static const struct memory_ops operations = { .read = read_memory,
					      .field = find_field,
					      .goes_on = goes_on };

static uint64_t slot(enum slot which)
{
	return DIRECT_MAP + SLAB_FRAME * PAGE + which * SLOT;
}

static uint64_t page(enum pfn frame)
{
	return PAGE_STRUCTS + frame * PAGE_STRUCT;
}

static uint64_t member(uint64_t base, const char *path)
{
	return base + find_field(NULL, path).offset;
}

static void set(uint64_t base, const char *path, uint64_t value)
{
	memcpy(at(member(base, path), WORD), &value, WORD);
}

static int boot(void **state)
{
	struct pages *pages = &kernel.memory.pages;

	memset(&kernel, 0, sizeof(kernel));
	kernel.names = profile_new();
	kernel.memory = (struct memory){ .ops = &operations,
					 .page_size = PAGE,
					 .direct_map = DIRECT_MAP,
					 .page_structs = PAGE_STRUCTS,
					 .page_struct_size = PAGE_STRUCT,
					 .node_count = 1 };
	*ARRAY_APPEND(pages->chunks, pages->chunk_count) = NULL;
	pages_set(pages, SLAB_FRAME, PAGE_SLAB);
	set(page(SLAB_FRAME), "slab.slab_cache", slot(CACHE));
	set(page(SLAB_FRAME), "slab.objects", SLOTS);
	set(page(SLAB_FRAME), "slab.inuse", SLOTS);
	set(slot(CACHE), "kmem_cache.list", slot(CACHE));
	set(slot(CACHE) + WORD, "kmem_cache.list", slot(CACHE));
	set(slot(CACHE), "kmem_cache.name", slot(NAME));
	set(slot(CACHE), "kmem_cache.size", SLOT);
	set(slot(CACHE), "kmem_cache.object_size", SLOT);
	memcpy(at(slot(NAME), SLOT), "vmap_area", sizeof("vmap_area"));
	return 0;
}

static int halt(void **state)
{
	address_map_close(&kernel.map);
	profile_free(kernel.names);
	pages_free(&kernel.memory.pages);
	return 0;
}

static void open_map(void)
{
	assert_int_equal(
		address_map_open(&kernel.map, &kernel.memory, kernel.names), 0);
}

/* From 6.13 to 6.15 a page still has an index, but its chunk is in private. */
static void test_a_percpu_page_that_has_an_unused_index(void **state)
{
	set(slot(VMAP_AREA), "vmap_area.va_start", AREA);
	set(slot(VMAP_AREA), "vmap_area.vm", slot(VM_STRUCT));
	set(slot(VM_STRUCT), "vm_struct.addr", AREA);
	set(slot(CHUNK), "pcpu_chunk.base_addr", AREA);
	pages_set(&kernel.memory.pages, PERCPU_FRAME, PAGE_OTHER);
	set(page(PERCPU_FRAME), "page._refcount", 1);
	set(page(PERCPU_FRAME), "page.private", slot(CHUNK));
	open_map();
	assert_int_equal(pages_kind(&kernel.memory.pages, PERCPU_FRAME),
			 PAGE_PERCPU);
}

/* From 6.18 to 7.0. */
static void test_a_barn_that_its_node_points_to(void **state)
{
	uint64_t head = member(slot(BARN), "node_barn.sheaves_full");
	struct free_slots free_slots;

	set(slot(CACHE), "kmem_cache.node", slot(NODE));
	set(slot(NODE), "kmem_cache_node.barn", slot(BARN));
	set(slot(BARN), "node_barn.sheaves_full",
	    member(slot(SHEAF), "slab_sheaf.barn_list"));
	set(slot(SHEAF), "slab_sheaf.barn_list", head);
	set(slot(SHEAF), "slab_sheaf.cache", slot(CACHE));
	set(slot(SHEAF), "slab_sheaf.size", 1);
	set(slot(SHEAF), "slab_sheaf.objects", slot(OBJECT));
	open_map();
	free_slots_open(&free_slots, &kernel.map.slabs);
	assert_true(free_slots_has(&free_slots, slot(OBJECT)));
	assert_false(free_slots_has(&free_slots, slot(CHUNK)));
	free_slots_close(&free_slots);
}

/* A block has become anonymous memory since it was classified, so its words hold nothing. */
static enum staleness judge_tail(uint64_t link)
{
	struct stale stale = {};
	enum staleness verdict;

	pages_set(&kernel.memory.pages, TAIL_FRAME, PAGE_OTHER);
	set(page(TAIL_FRAME), "page._refcount", 1);
	set(page(TAIL_FRAME), "page.lru.next", link);
	set(page(HEAD_FRAME), "page.mapping", slot(OBJECT) + 1);
	open_map();
	stale_open(&stale, &kernel.map);
	verdict = stale_word(&stale, DIRECT_MAP + TAIL_FRAME * PAGE,
			     slot(OBJECT));
	stale_close(&stale);
	return verdict;
}

static void test_a_tail_with_the_address_of_its_head(void **state)
{
	assert_int_equal(judge_tail(page(HEAD_FRAME) + 1), STALE_NOISE);
}

static void test_a_tail_with_a_mask(void **state)
{
	assert_int_equal(judge_tail(-(4ULL * PAGE_STRUCT) + 1), STALE_NOISE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			test_a_percpu_page_that_has_an_unused_index, boot,
			halt),
		cmocka_unit_test_setup_teardown(
			test_a_barn_that_its_node_points_to, boot, halt),
		cmocka_unit_test_setup_teardown(
			test_a_tail_with_the_address_of_its_head, boot, halt),
		cmocka_unit_test_setup_teardown(test_a_tail_with_a_mask, boot,
						halt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
