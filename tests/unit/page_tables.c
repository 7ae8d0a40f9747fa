// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows made-up page tables, as VMCOREINFO describes them.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "host/vmcoreinfo.h"

#define FRAME 0x10000ULL
#define FRAMES 8
#define NX (1ULL << 63)
#define SME (1ULL << 47)
#define DIRECT_MAP 0xffff888000000000ULL

/* Each has its top table in frame 1. */
#define X86(totals_5)                                            \
	"PAGESIZE=4096\nSYMBOL(init_top_pgt)=ffffffff80020000\n" \
	"NUMBER(phys_base)=-65536\n"                             \
	"NUMBER(pgtable_l5_enabled)=" #totals_5 "\n"
#define ARM64(page, bits, unused)                                       \
	"PAGESIZE=" #page "\nSYMBOL(swapper_pg_dir)=ffff800000010000\n" \
	"NUMBER(kimage_voffset)=0xffff800000000000\n"                   \
	"NUMBER(VA_BITS)=" #bits "\n"                                   \
	"NUMBER(TCR_EL1_T1SZ)=" #unused "\n"

static uint64_t ram[FRAMES][FRAME / sizeof(uint64_t)];

static bool read_ram(void *context, uint64_t physical, void *buffer,
		     size_t size)
{
	if (physical >= sizeof(ram))
		return false;
	memcpy(buffer, (char *)ram + physical, size);
	return true;
}

static struct page_tables describe(const char *text)
{
	struct page_tables tables;

	memset(ram, 0, sizeof(ram));
	assert_true(vmcoreinfo_page_tables(text, &tables));
	tables.read = read_ram;
	return tables;
}

/* The last page of all, through the last entry of each level. */
static void each_layout_has_its_levels(void **state)
{
	static const struct {
		const char *text;
		int levels, top_entries, entries;
		uint64_t leaf, physical;
	} layouts[] = {
		{ X86(0), 4, 512, 512, NX | 0x5081, 0x5000 },
		{ X86(1), 5, 512, 512, 0x5001, 0x5000 },
		{ X86(0) "NUMBER(sme_mask)=140737488355328\n", 4, 512, 512,
		  SME | 0x5001, 0x5000 },
		{ ARM64(4096, 39, 25), 3, 512, 512, 0x5303, 0x5000 },
		{ ARM64(4096, 52, 16), 4, 512, 512, 0x5303, 0x5000 },
		{ ARM64(4096, 52, 12), 5, 16, 512, 0x5103, 0x4000000005000 },
		{ ARM64(16384, 48, 16), 4, 2, 2048, 0x4003, 0x4000 },
		{ ARM64(16384, 52, 17), 3, 2048, 2048, 0x4003, 0x4000 },
		{ ARM64(65536, 42, 22), 2, 8192, 8192, 0x50003, 0x50000 },
		{ ARM64(65536, 52, 16), 3, 1024, 8192, 0x51003,
		  0x1000000050000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		struct page_tables tables = describe(layouts[i].text);
		struct mapping page;

		ram[1][layouts[i].top_entries - 1] = 2 * FRAME | 3;
		for (int at = 2; at <= layouts[i].levels; at++)
			ram[at][layouts[i].entries - 1] =
				at < layouts[i].levels ? (at + 1) * FRAME | 3 :
							 layouts[i].leaf;
		assert_true(page_tables_translate(&tables, UINT64_MAX, &page));
		assert_int_equal(page.physical, layouts[i].physical);
		assert_int_equal(page.size, layouts[i].entries * 8);
		assert_int_equal(page.start, -page.size);
		assert_false(
			page_tables_translate(&tables, page.start - 1, &page));
		assert_false(
			page_tables_translate(&tables, UINT64_MAX >> 8, &page));
	}
}

struct seen {
	struct mapping items[2048];
	size_t count;
	bool skips;
};

static bool note(void *context, const struct mapping *mapping)
{
	struct seen *seen = context;

	assert_true(seen->count < ARRAY_SIZE(seen->items));
	seen->items[seen->count++] = *mapping;
	return !seen->skips;
}

static void a_walk_gives_tables_and_pages(void **state)
{
	struct page_tables tables = describe(X86(0));
	static struct seen all, part, top = { .skips = true };

	ram[1][0x111] = 2 * FRAME | 1;
	ram[2][0] = 3 * FRAME | 1;
	/* The bit for the cache's mode, and then a table that is not in RAM. */
	ram[3][1] = NX | 0x401081;
	ram[3][2] = FRAMES * FRAME | 1;
	page_tables_walk(&tables, 0, UINT64_MAX, note, &all);
	assert_int_equal(all.count, 4);
	assert_true(all.items[1].is_table && !all.items[2].is_table);
	assert_int_equal(all.items[1].size, 1 << 30);
	assert_int_equal(all.items[2].start, DIRECT_MAP + 0x200000);
	assert_int_equal(all.items[2].physical, 0x400000);

	page_tables_walk(&tables, DIRECT_MAP + 0x300000, DIRECT_MAP + 0x3fffff,
			 note, &part);
	assert_int_equal(part.count, 3);
	page_tables_walk(&tables, 0, UINT64_MAX, note, &top);
	assert_int_equal(top.count, 1);
}

static void a_table_of_itself_has_an_end(void **state)
{
	struct page_tables tables = describe(X86(1));
	static struct seen seen;

	for (int i = 0; i < 512; i++)
		ram[1][i] = FRAME | 1;
	page_tables_walk(&tables, 0, UINT64_MAX, note, &seen);
	assert_int_equal(seen.count, 4 + 512);
}

static void other_machines_are_refused(void **state)
{
	struct page_tables tables;

	assert_false(vmcoreinfo_page_tables(
		"PAGESIZE=4096\nSYMBOL(swapper_pg_dir)=1000\n", &tables));
	assert_false(vmcoreinfo_page_tables(ARM64(4096, 48, 60), &tables));
	assert_false(vmcoreinfo_page_tables(ARM64(0, 48, 16), &tables));
}

static void the_text_is_found_among_notes(void **state)
{
	static const char notes[] =
		"\5\0\0\0\1\0\0\0\1\0\0\0CORE\0\0\0\0x\0\0\0"
		"\13\0\0\0\11\0\0\0\0\0\0\0VMCOREINFO\0\0"
		"AB=1\nB=2\n";
	char *text = vmcoreinfo_from_notes(notes, sizeof(notes) - 1);

	assert_int_equal(vmcoreinfo_number(text, "B"), 2);
	assert_null(vmcoreinfo_find(text, "A"));
	assert_null(vmcoreinfo_from_notes(notes, sizeof(notes) - 2));
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_layout_has_its_levels),
		cmocka_unit_test(a_walk_gives_tables_and_pages),
		cmocka_unit_test(a_table_of_itself_has_an_end),
		cmocka_unit_test(other_machines_are_refused),
		cmocka_unit_test(the_text_is_found_among_notes),
	};

	return cmocka_run_group_tests_name("page_tables", tests, NULL, NULL);
}
