// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes a census of a small, made-up kernel and scans it, also full of noise.
 */
#include <byteswap.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "inspect/shapes.h"
#include "inspect/stack_samples.h"
#include "output/census.h"
#include "support/capture.h"

#define PAGE 4096
#define FRAMES 256
#define DIRECT_MAP 0xffff888000000000ULL
#define PAGE_STRUCTS 0xffffea0000000000ULL
#define IMAGE 0xffffffff81000000ULL
#define VMALLOC 0xffffc90000000000ULL
#define SLOT 128
#define SLOTS (PAGE / SLOT)
#define SECRET 0x0123456789abcdefULL

struct fake_page {
	uint64_t cache, freelist;
	uint32_t inuse, objects, frozen, references;
};

struct fake_cache {
	uint64_t list[2], name, random;
	uint32_t size, object_size, offset, oo;
};

/* A vmap_area and its vm_struct. */
struct fake_area {
	uint64_t start, vm;
};

struct fake_vm {
	uint64_t address, size, pages, page_count;
};

struct fake_inode {
	uint64_t before[12], links, host;
};

/* The image is the first page. Each variable takes 256 bytes. */
enum variable {
	CACHE,
	CACHE_NAME,
	QUEUE,
	TABLE,
	OPERATIONS,
	OTHER_OPERATIONS,
	VARIABLES
};

static const char *const variable_names[VARIABLES] = {
	"cache", "name", "queue", "table", "queue_ops", "lost_ops"
};

static struct {
	struct memory memory;
	uint8_t bytes[FRAMES * PAGE];
	struct fake_page pages[FRAMES];
	unsigned int used_slots, looks_left, passes;
	struct dangling dangling;
	/* A tracked object of a site that the report hides, if it has a size. */
	struct memalloc_live_record hidden;
	/* Of the latest scan. */
	char holder[64];
} kernel;

static size_t bytes_read;

static uint64_t variable(enum variable which)
{
	return IMAGE + 256 * which;
}

static void *at(uint64_t address, size_t size)
{
	if (address - IMAGE <= PAGE - size && size <= PAGE)
		return kernel.bytes + (address - IMAGE);
	if (address - DIRECT_MAP <= sizeof(kernel.bytes) - size)
		return kernel.bytes + (address - DIRECT_MAP);
	if (size <= sizeof(kernel.pages) &&
	    address - PAGE_STRUCTS <= sizeof(kernel.pages) - size)
		return (char *)kernel.pages + (address - PAGE_STRUCTS);
	return NULL;
}

static void put(uint64_t address, uint64_t word)
{
	memcpy(at(address, WORD), &word, WORD);
}

static bool read_memory(struct memory *memory, uint64_t address, void *buffer,
			size_t size)
{
	__atomic_fetch_add(&bytes_read, size, __ATOMIC_RELAXED);
	return at(address, size) && memcpy(buffer, at(address, size), size);
}

#define MEMBER(path, type, name)                                        \
	{                                                               \
		path,                                                   \
		{                                                       \
			offsetof(type, name), sizeof(((type *)0)->name) \
		}                                                       \
	}

static struct field find_field(struct memory *memory, const char *path)
{
	static const struct {
		const char *path;
		struct field field;
	} fields[] = {
		MEMBER("slab.slab_cache", struct fake_page, cache),
		MEMBER("slab.freelist", struct fake_page, freelist),
		MEMBER("slab.inuse", struct fake_page, inuse),
		MEMBER("slab.objects", struct fake_page, objects),
		MEMBER("slab.frozen", struct fake_page, frozen),
		MEMBER("page._refcount", struct fake_page, references),
		MEMBER("kmem_cache.list", struct fake_cache, list),
		MEMBER("kmem_cache.name", struct fake_cache, name),
		MEMBER("kmem_cache.random", struct fake_cache, random),
		MEMBER("kmem_cache.size", struct fake_cache, size),
		MEMBER("kmem_cache.object_size", struct fake_cache,
		       object_size),
		MEMBER("kmem_cache.offset", struct fake_cache, offset),
		MEMBER("kmem_cache.oo", struct fake_cache, oo),
		MEMBER("vmap_area.va_start", struct fake_area, start),
		MEMBER("vmap_area.vm", struct fake_area, vm),
		MEMBER("vm_struct.addr", struct fake_vm, address),
		MEMBER("vm_struct.size", struct fake_vm, size),
		MEMBER("vm_struct.pages", struct fake_vm, pages),
		MEMBER("vm_struct.nr_pages", struct fake_vm, page_count),
		MEMBER("inode.i_nlink", struct fake_inode, links),
		MEMBER("inode.i_data.host", struct fake_inode, host),
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (!strcmp(fields[i].path, path))
			return fields[i].field;
	}
	return (struct field){};
}

static bool find_symbol(struct memory *memory, uint64_t address,
			uint64_t not_below, struct symbol *symbol)
{
	if ((address - IMAGE) / 256 >= VARIABLES)
		return false;
	*symbol = (struct symbol){ .offset = address % 256 };
	snprintf(symbol->name, sizeof(symbol->name), "%s",
		 variable_names[(address - IMAGE) / 256]);
	return true;
}

static bool goes_on(struct memory *memory, const char *what, double done)
{
	return !strstr(what, "Scanning") || kernel.looks_left--;
}

static void read_kinds(struct memory *memory, uint64_t pfn, uint8_t *kinds)
{
	for (int i = 0; i < MEMORY_SLAB_PAGES && pfn + i < FRAMES; i++)
		kinds[i] = kernel.pages[pfn + i].cache ? PAGE_SLAB : PAGE_OTHER;
}

static struct member find_member(struct memory *memory, const char *type,
				 uint64_t offset)
{
	return (struct member){};
}

static const struct memory_ops operations = {
	.read = read_memory,
	.field = find_field,
	.member = find_member,
	.symbol = find_symbol,
	.goes_on = goes_on,
	.read_kinds = read_kinds,
};

static uint64_t slot_address(unsigned int slot)
{
	return DIRECT_MAP + PAGE + (uint64_t)slot * SLOT;
}

static uint64_t new_object(void)
{
	unsigned int pfn = 1 + kernel.used_slots / SLOTS;

	kernel.memory.pages.chunks[0][pfn] = PAGE_SLAB;
	kernel.pages[pfn] =
		(struct fake_page){ variable(CACHE), 0, SLOTS, SLOTS };
	return slot_address(kernel.used_slots++);
}

static void free_object(uint64_t object)
{
	struct fake_page *page = &kernel.pages[(object - DIRECT_MAP) / PAGE];
	uint64_t link = object + SLOT / 2;

	put(link, page->freelist ^ SECRET ^ bswap_64(link));
	page->freelist = object;
	page->inuse--;
}

static void add_to_list(uint64_t head, uint64_t link)
{
	uint64_t next = *(uint64_t *)at(head, WORD);

	put(link, next);
	put(link + WORD, head);
	put(next + WORD, link);
	put(head, link);
}

/* 1600 on a list, 960 lost, 320 in a lost ring, and 320 in a table on a page. */
static int boot(void **state)
{
	uint64_t table = DIRECT_MAP + (FRAMES - 1) * PAGE, ring = 0;

	memset(&kernel, 0, sizeof(kernel));
	kernel.looks_left = UINT32_MAX;
	kernel.memory = (struct memory){
		&operations,  .page_size = PAGE,	DIRECT_MAP,
		PAGE_STRUCTS, sizeof(struct fake_page), IMAGE,
		PAGE
	};
	kernel.memory.index_bytes = 65536;
	kernel.memory.pages.counts[PAGE_SLAB] = FRAMES;
	*ARRAY_APPEND(kernel.memory.pages.chunks,
		      kernel.memory.pages.chunk_count) =
		alloc_zeroed(PAGES_CHUNK, 1);
	kernel.memory.pages.chunks[0][0] = PAGE_RESERVED;
	kernel.memory.pages.chunks[0][FRAMES - 1] = PAGE_OTHER;
	kernel.pages[FRAMES - 1].references = 1;
	*(struct fake_cache *)at(variable(CACHE), WORD) =
		(struct fake_cache){ { variable(CACHE), variable(CACHE) },
				     variable(CACHE_NAME),
				     SECRET,
				     SLOT,
				     SLOT,
				     SLOT / 2 };
	memcpy(at(variable(CACHE_NAME), WORD), "things", sizeof("things"));
	put(variable(QUEUE), variable(QUEUE));
	put(variable(TABLE), table);

	for (int i = 0; i < 320; i++) {
		uint64_t object, stale;

		for (int j = 0; j < 5; j++) {
			object = new_object();
			put(object, variable(OPERATIONS));
			add_to_list(variable(QUEUE), object + 2 * WORD);
		}
		/* A free slot still points to one that is lost. */
		stale = new_object();
		for (int j = 0; j < 3; j++) {
			object = new_object();
			put(object, variable(OTHER_OPERATIONS));
		}
		put(stale, object);
		object = new_object() + 4 * WORD;
		ring = ring ?: object;
		put(object, object);
		add_to_list(ring, object);
		put(table + i * WORD, new_object());
	}
	for (int i = 0; i < 320; i++)
		free_object(slot_address(11 * i + 5));
	return 0;
}

static int halt(void **state)
{
	pages_free(&kernel.memory.pages);
	dangling_free(&kernel.dangling);
	return 0;
}

static const char *take_census(void)
{
	static char text[65536];
	struct census census = { profile_new() };
	FILE *out = fmemopen(text, sizeof(text), "w");
	struct sampling sampling = {};
	struct address_map map;

	assert_int_equal(address_map_open(&map, &kernel.memory, census.profile),
			 0);
	sampling_of_cache(&sampling, &map, "things");
	shapes_find(&census, &map, &sampling);
	assert_int_equal(census.passes, 1);
	fputc('\n', out);
	for (size_t i = 0; i < census.shape_count; i++)
		fprintf(out, "%.0f%% %zu %s\n", 100 * census.shapes[i].share,
			(size_t)census.shapes[i].bytes,
			census.shapes[i].held_by[0].way);
	census_print_text(out, &census, 5);
	fclose(out);
	free(sampling.items);
	address_map_close(&map);
	census_free(&census);
	profile_free(census.profile);
	return text;
}

static void test_shares_and_holders(void **state)
{
	const char *text = take_census();

	assert_contains(text,
			"\n50% 204800 queue [kernel]\n30% 122880 nothing\n");
	assert_contains(text, "\n10% 40960 nothing\n");
	assert_contains(text, "\n10% 40960 table [kernel] > pages\n");
	assert_contains(text, "points_to           +0 queue_ops [kernel]\n"
			      "                    +16 list of the same\n");
}

static void test_threads_give_the_same(void **state)
{
	kernel.memory.thread_count = 4;
	test_shares_and_holders(state);
}

static void test_a_full_index_gives_the_same_and_reads_more(void **state)
{
	size_t with_room;

	bytes_read = 0;
	take_census();
	with_room = bytes_read;
	bytes_read = 0;
	kernel.memory.index_bytes = 64;
	test_shares_and_holders(state);
	assert_true(bytes_read > with_room + kernel.used_slots * SLOT / 2);
}

/* Every third member of the queue has its link at another place. */
static void test_a_list_of_several_kinds_has_its_head(void **state)
{
	put(variable(QUEUE), variable(QUEUE));
	for (int i = 0; i < 1600; i++) {
		uint64_t object = slot_address(i / 5 * 11 + i % 5);

		memset(at(object + 2 * WORD, 2 * WORD), 0, 2 * WORD);
		add_to_list(variable(QUEUE), object + (i % 3 ? 2 : 10) * WORD);
	}
	assert_null(strstr(take_census(), "unknown"));
	assert_null(strstr(take_census(), "> things"));
}

/* The table points to every fifth member, which is the neighbour of two others. */
static void test_a_neighbour_is_no_holder(void **state)
{
	for (int i = 0; i < 320; i++)
		put(DIRECT_MAP + (FRAMES - 1) * PAGE + i * WORD,
		    slot_address(11 * i + 2));
	assert_contains(take_census(), "\n40% 163840 queue [kernel]\n");
	assert_null(strstr(take_census(), "> things"));
}

/* The queue's members point to themselves just where an inode does. */
static void test_an_inode_has_a_super_block(void **state)
{
	for (int i = 0; i < 1600; i++) {
		uint64_t object = slot_address(i / 5 * 11 + i % 5);

		put(object + offsetof(struct fake_inode, links), 1);
		put(object + offsetof(struct fake_inode, host), object);
	}
	assert_contains(take_census(), "\n50% 204800 queue [kernel]\n");
}

/* The newest objects, next to the head, lie in pages that were not slabs yet. */
static void test_a_list_that_has_grown_since_the_survey(void **state)
{
	uint8_t *last =
		&kernel.memory.pages.chunks[0][kernel.used_slots / SLOTS];

	last[0] = PAGE_OTHER;
	assert_contains(take_census(), " queue [kernel]\n30%");
	last[0] = PAGE_VMALLOC;
	assert_contains(take_census(), " queue [kernel]\n30%");
	memset(last - 1, PAGE_FREE, 2);
	assert_contains(take_census(), " queue [kernel]\n30%");
}

/* They lie in a page that was the tail of a slab which has been freed since. */
static void test_a_list_that_has_grown_into_a_reused_slab(void **state)
{
	uint64_t object;

	kernel.used_slots += SLOTS;
	object = new_object();
	add_to_list(variable(QUEUE), object + 2 * WORD);
	pages_set(&kernel.memory.pages, memory_pfn_at(&kernel.memory, object),
		  PAGE_SLAB | PAGE_TAIL);
	assert_contains(take_census(), " queue [kernel]\n30%");
}

/* Relinks the queue's members into a singly linked list, and returns the first. */
static uint64_t make_chain(void)
{
	uint64_t head = 0;

	for (int i = 1599; i >= 0; i--) {
		uint64_t object = slot_address(i / 5 * 11 + i % 5);

		put(object + 2 * WORD, head);
		put(object + 3 * WORD, 0);
		head = object;
	}
	put(variable(QUEUE), head);
	put(variable(QUEUE) + WORD, 0);
	return head;
}

static void test_a_stale_variable_is_not_a_chains_head(void **state)
{
	make_chain();
	put(variable(CACHE_NAME) + 8 * WORD, slot_address(11 * 100));
	/* Another leads there through an object that is not on the chain. */
	put(variable(OTHER_OPERATIONS) + WORD, slot_address(10));
	put(slot_address(10), slot_address(11 * 200));
	assert_contains(take_census(), " queue [kernel]\n30%");
}

/* A chain's newest objects lie in a page that was the tail of another slab. */
static void test_a_chain_that_has_grown_into_a_reused_slab(void **state)
{
	uint64_t head = make_chain();

	assert_contains(take_census(), " queue [kernel]\n30%");
	pages_set(&kernel.memory.pages, memory_pfn_at(&kernel.memory, head),
		  PAGE_SLAB | PAGE_TAIL);
	assert_contains(take_census(), " queue [kernel]\n30%");
}

static void test_an_interrupted_pass_calls_nothing_lost(void **state)
{
	kernel.looks_left = 1;
	assert_null(strstr(take_census(), "held_by             nothing"));
}

/* All slabs of a small cache can be frozen when it is counted, and not a moment later. */
static void test_objects_that_appear_after_the_count(void **state)
{
	struct draw draw;

	draw_start(&draw, 0, SAMPLES_WANTED);
	assert_true(draw_pass(&draw, 5));
	assert_int_equal(draw.next, 5);
}

/* They were freed after they were sampled, and the table has kept their addresses. */
static void test_what_is_freed_meanwhile_has_no_holder(void **state)
{
	struct profile *names = profile_new();
	struct group group = {};
	struct address_map map;
	struct holders holders;
	struct index index;

	assert_int_equal(address_map_open(&map, &kernel.memory, names), 0);
	index_open(&index, kernel.memory.index_bytes);
	holders_open(&holders, &map, &index, &kernel.dangling);
	for (int i = 0; i < 12; i++) {
		struct location loc =
			address_map_locate(&map, slot_address(11 * i + 5));

		put(DIRECT_MAP + (FRAMES - 1) * PAGE + i * WORD, loc.start);
		*ARRAY_APPEND(group.nodes.items, group.nodes.count) =
			holders_node(&holders, &loc);
	}
	groups_trace(&holders, &group, 1);
	assert_int_equal(group.root_kind, ROOT_FREED);
	assert_int_equal(group.way_count, 0);
	/* Pinned pages outlive the mappings that stand for them. */
	group.is_of_pages = true;
	groups_trace(&holders, &group, 1);
	assert_int_equal(group.root_kind, ROOT_OTHER);
	group_free(&group);
	holders_close(&holders);
	index_close(&index);
	address_map_close(&map);
	profile_free(names);
}

static bool is_free_slot(unsigned int slot)
{
	return slot % 11 == 5;
}

/* Every object is of one stack. The meddler runs after the first pass. */
static struct counts scan(void (*meddle)(void))
{
	static const struct frame frame = { .symbol = "make" };
	struct unreferenced set = { .profile = profile_new(),
				    .dangling = &kernel.dangling };
	struct stack_samples *sampled = alloc_zeroed(1, sizeof(*sampled));
	struct index index;
	static uint64_t offset;
	struct memalloc_live_record *records =
		alloc_zeroed(kernel.used_slots + 1, sizeof(*records));
	struct site *site = profile_add_site(
		set.profile,
		&(struct site){ .stack = profile_add_stack(
					set.profile,
					&(struct stack){ .depth = 1 },
					&frame) });
	struct counts counts;
	struct address_map map;

	for (unsigned int i = 0; i < kernel.used_slots; i++) {
		if (!is_free_slot(i))
			records[site->counts.objects++] =
				(struct memalloc_live_record){ slot_address(i),
							       .size = SLOT };
	}
	site->counts.bytes = site->counts.objects * SLOT;
	sampled->stacks[sampled->count++].identity = site->stack->identity;
	kernel.memory.cpu_offsets = &offset;
	kernel.memory.cpu_count = 1;
	assert_int_equal(address_map_open(&map, &kernel.memory, set.profile),
			 0);
	stack_samples_draw(sampled, set.profile, &kernel.memory, records,
			   site->counts.objects);
	profile_add_site(set.profile,
			 &(struct site){ .id = 1, .stack = site->stack });
	records[site->counts.objects] = kernel.hidden;
	unreferenced_load(&set, &kernel.memory, records,
			  site->counts.objects + !!kernel.hidden.size, 1);
	index_open(&index, kernel.memory.index_bytes);
	set.scan.index = &index;
	assert_true(unreferenced_mark(&set, &map));
	unreferenced_drop_decided(&set);
	stack_samples_trace(sampled, &map, &index, set.dangling,
			    &set.scan.targets);
	set.scan.index = NULL;
	index_close(&index);
	unreferenced_review(&set, &map);
	unreferenced_drop_decided(&set);
	if (meddle)
		meddle();
	if (set.scan.targets.count) {
		assert_true(unreferenced_mark(&set, &map));
		unreferenced_review(&set, &map);
	}
	snprintf(kernel.holder, sizeof(kernel.holder), "%s",
		 sampled->groups->ways->way ?: "");
	stack_samples_free(sampled);
	free(sampled);
	unreferenced_conclude(&set, 0);
	counts = site->counts;
	kernel.passes = set.passes;
	address_map_close(&map);
	profile_free(set.profile);
	unreferenced_free(&set);
	return counts;
}

static void test_a_scan_finds_the_lost_and_the_ring(void **state)
{
	struct counts counts = scan(NULL);

	assert_int_equal(counts.lost_objects, 960 + 320);
	assert_int_equal(counts.lost_bytes, (960 + 320) * SLOT);
	assert_int_equal(counts.doubtful_objects, 0);
	assert_int_equal(counts.probable_objects, 0);
	assert_string_equal(kernel.holder, "queue [kernel]");
}

/* Without the list, the table's 320 are all that is held of 3200. */
static void test_where_most_are_lost_the_rest_probably_are(void **state)
{
	struct counts counts;

	memset(at(variable(QUEUE), 2 * WORD), 0, 2 * WORD);
	counts = scan(NULL);
	assert_int_equal(counts.lost_objects, 3200 - 320);
	assert_int_equal(counts.probable_objects, 320);
	assert_int_equal(counts.probable_bytes, 320 * SLOT);
}

/* The table's objects are freed, and allocated again once its words have been noted. */
static void reuse_the_tables_objects(void)
{
	struct profile *names = profile_new();
	struct fake_page *pages = alloc_zeroed(1, sizeof(kernel.pages));
	void *bytes = alloc_zeroed(1, sizeof(kernel.bytes));
	struct address_map map;

	memcpy(pages, kernel.pages, sizeof(kernel.pages));
	memcpy(bytes, kernel.bytes, sizeof(kernel.bytes));
	for (int i = 0; i < 100; i++)
		free_object(slot_address(11 * i + 10));
	assert_int_equal(address_map_open(&map, &kernel.memory, names), 0);
	dangling_find(&kernel.dangling, &map, 65536);
	address_map_close(&map);
	profile_free(names);
	memcpy(kernel.pages, pages, sizeof(kernel.pages));
	memcpy(kernel.bytes, bytes, sizeof(kernel.bytes));
	free(pages);
	free(bytes);
}

static void test_a_dangling_pointer_holds_nothing(void **state)
{
	struct counts counts;

	reuse_the_tables_objects();
	/* A new word holds one of them too. */
	put(variable(TABLE) + WORD, slot_address(10));

	counts = scan(NULL);
	assert_int_equal(counts.lost_objects, 960 + 320);
	assert_int_equal(counts.probable_objects, 99);
	assert_int_equal(counts.probable_bytes, 99 * SLOT);
}

/* The table is new too, so its words were stored after they had been noted. */
static void test_a_new_object_has_no_dangling_pointers(void **state)
{
	struct counts counts;

	reuse_the_tables_objects();
	kernel.hidden = (struct memalloc_live_record){
		*(uint64_t *)at(variable(TABLE), WORD), .size = 320 * WORD,
		.site = 1
	};
	counts = scan(NULL);
	assert_int_equal(counts.lost_objects, 960 + 320);
	assert_int_equal(counts.probable_objects, 0);
}

static void find_most_of_the_lost(void)
{
	uint64_t table = DIRECT_MAP + (FRAMES - 1) * PAGE + 320 * WORD;

	put(table, slot_address(9));
	for (int i = 0; i < 160; i++) {
		put(table + (i + 1) * WORD, slot_address(11 * i + 6));
		put(slot_address(11 * i + 6) + WORD, slot_address(11 * i + 7));
	}
}

/* The first pass has missed as many as are left, so those may have escaped both. */
static void test_moving_pointers_prove_nothing(void **state)
{
	struct counts counts = scan(find_most_of_the_lost);

	assert_int_equal(counts.lost_objects, 0);
	assert_int_equal(counts.doubtful_objects, 640);
}

static void show_signs_of_life(void)
{
	put(slot_address(6) + WORD, 1);
	put(slot_address(5) + WORD, slot_address(7));
	put(variable(TABLE) + WORD, slot_address(9));
}

/* One is written to, one has its address copied, and the ring is found after all. */
static void test_what_lives_is_not_lost(void **state)
{
	struct counts counts = scan(show_signs_of_life);

	assert_int_equal(counts.lost_objects, 960 - 2);
	assert_int_equal(counts.doubtful_objects, 2);
}

static void test_more_pointers_than_there_is_room_for(void **state)
{
	for (unsigned int i = 0; i < kernel.used_slots; i++) {
		for (unsigned int word = 0;
		     !is_free_slot(i) && word < SLOT / WORD; word++)
			put(slot_address(i) + word * WORD,
			    slot_address((i + word + 1) % kernel.used_slots));
	}
	/* Its one root comes last in memory, and leads to the first object alone. */
	memset(at(variable(QUEUE), 2 * WORD), 0, 2 * WORD);
	memset(at(DIRECT_MAP + (FRAMES - 1) * PAGE, PAGE), 0, PAGE);
	assert_int_equal(scan(NULL).lost_objects, 3200);
	put(DIRECT_MAP + (FRAMES - 1) * PAGE, slot_address(0));
	assert_int_equal(scan(NULL).lost_objects, 0);
	assert_int_equal(kernel.passes, 1);
}

/* Memory changes as it is read, so any word may be any pointer. */
static void test_noise_ends(void **state)
{
	unsigned int seed = 1;

	for (int round = 0; round < 8; round++) {
		for (int i = 0; i < 2000; i++)
			put(slot_address(0) +
				    rand_r(&seed) %
					    (kernel.used_slots * SLOT / WORD) *
					    WORD,
			    DIRECT_MAP + rand_r(&seed) % (FRAMES * PAGE));
		((uint8_t *)kernel.pages)[rand_r(&seed) %
					  (100 * sizeof(struct fake_page))] =
			rand_r(&seed);
		assert_contains(take_census(), "Top 1 shape");
		assert_in_range(scan(NULL).lost_objects, 0, 3200);
	}
}

static void describe_area(uint64_t record, uint64_t vm, uint64_t start)
{
	*(struct fake_area *)at(record, SLOT) = (struct fake_area){ start, vm };
	*(struct fake_vm *)at(vm, SLOT) =
		(struct fake_vm){ start, 9 * PAGE, 0, 8 };
}

/* The freed area's vm_struct is intact, in a page that is no longer a slab. */
static void test_a_freed_area_does_not_split_its_successor(void **state)
{
	struct profile *names = profile_new();
	uint64_t live = new_object(), freed = new_object();
	struct address_map map;

	memcpy(at(variable(CACHE_NAME), WORD), "vmap_area",
	       sizeof("vmap_area"));
	describe_area(live, new_object(), VMALLOC);
	describe_area(freed, DIRECT_MAP + (FRAMES - 2) * PAGE, VMALLOC + PAGE);
	free_object(freed);
	kernel.memory.pages.chunks[0][FRAMES - 2] = PAGE_OTHER;
	assert_int_equal(address_map_open(&map, &kernel.memory, names), 0);
	assert_int_equal(
		memory_area_at(&kernel.memory, VMALLOC + 2 * PAGE)->start,
		VMALLOC);
	address_map_close(&map);
	profile_free(names);
	free(kernel.memory.areas);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, boot, halt)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_shares_and_holders),
		TEST(test_a_list_that_has_grown_since_the_survey),
		TEST(test_a_list_that_has_grown_into_a_reused_slab),
		TEST(test_a_stale_variable_is_not_a_chains_head),
		TEST(test_a_chain_that_has_grown_into_a_reused_slab),
		TEST(test_an_interrupted_pass_calls_nothing_lost),
		TEST(test_a_scan_finds_the_lost_and_the_ring),
		TEST(test_what_lives_is_not_lost),
		TEST(test_more_pointers_than_there_is_room_for),
		TEST(test_noise_ends),
		TEST(test_objects_that_appear_after_the_count),
		TEST(test_a_list_of_several_kinds_has_its_head),
		TEST(test_a_neighbour_is_no_holder),
		TEST(test_an_inode_has_a_super_block),
		TEST(test_what_is_freed_meanwhile_has_no_holder),
		TEST(test_threads_give_the_same),
		TEST(test_a_full_index_gives_the_same_and_reads_more),
		TEST(test_where_most_are_lost_the_rest_probably_are),
		TEST(test_a_dangling_pointer_holds_nothing),
		TEST(test_a_new_object_has_no_dangling_pointers),
		TEST(test_a_freed_area_does_not_split_its_successor),
		TEST(test_moving_pointers_prove_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
