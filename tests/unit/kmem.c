// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Allocator statistics: parsing, merging, sorting and printing.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/log.h"
#include "kernel/kmem.h"
#include "output/kmem.h"
#include "support/capture.h"

struct fixture {
	char *text;
	struct kmem kmem;
};

static int set_up(void **state)
{
	struct fixture *f = calloc(1, sizeof(*f));
	FILE *file = fopen(TEST_DATA "/allocations.txt", "r");
	size_t size = 0;

	assert_true(getdelim(&f->text, &size, '\0', file) > 0);
	fclose(file);
	*state = f;
	return kmem_parse(f->text, "test", &f->kmem);
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	kmem_clear(&f->kmem);
	free(f->text);
	free(f);
	return 0;
}

static void sort_by(struct kmem *kmem, const char *keys)
{
	struct kmem_order order = {};

	if (keys)
		assert_int_equal(kmem_order_parse(keys, &order), 0);
	kmem_sort(kmem, &order);
}

static void assert_printed(const struct kmem *kmem, struct kmem_view view,
			   const char *part)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	kmem_print_text(out, kmem, &view);
	fclose(out);
	if (!strstr(text, part))
		fail_msg("no '%s' in:\n%s", part, text);
	free(text);
}

static void sites_of_one_caller_merge(void **state)
{
	struct kmem *kmem = &((struct fixture *)*state)->kmem;
	const struct kmem_row *row = kmem->slab.callers.rows;

	sort_by(kmem, "hit");
	/* Another module at the same address is another caller. */
	assert_int_equal(kmem->slab.callers.count, 3);
	assert_int_equal(row->hits, 15);
	assert_int_equal(row->bytes, 1920);
	assert_int_equal(row->asked_bytes, 1500);
	assert_int_equal(row->cross_cpu_frees, 5);

	assert_int_equal(kmem->pages.ever.callers.count, 2);
	assert_int_equal(kmem->pages.live.callers.count, 1);
	assert_int_equal(kmem->pages.live.callers.rows->bytes, 32768);
	assert_int_equal(kmem_hits_of(kmem, &kmem->pages.ever.callers, 2, 0),
			 5);
}

static void each_key_puts_the_largest_first(void **state)
{
	static const struct {
		const char *keys;
		uint64_t slab_bytes, object_bytes, page_bytes;
	} cases[] = {
		{ NULL, 64, 384, 81920 },
		{ "bytes", 8192, 384, 81920 },
		{ "hit", 1920, 384, 28672 },
		{ "pingpong,order", 1920, 384, 81920 },
		{ "ptr,migtype", 64, 128, 28672 },
		{ "gfp,callsite,bytes", 64, 384, 81920 },
	};
	struct kmem *kmem = &((struct fixture *)*state)->kmem;

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		sort_by(kmem, cases[i].keys);
		assert_int_equal(kmem->slab.callers.rows->bytes,
				 cases[i].slab_bytes);
		assert_int_equal(kmem->slab.addresses.rows->bytes,
				 cases[i].object_bytes);
		assert_int_equal(kmem->pages.ever.callers.rows->bytes,
				 cases[i].page_bytes);
	}
}

static void bad_keys_are_refused(void **state)
{
	struct kmem_order order = {};

	assert_int_equal(kmem_order_parse("size", &order), -1);
	assert_int_equal(kmem_order_parse("hit,", &order), -1);
	assert_int_equal(kmem_order_parse("hits", &order), -1);
	for (int i = 0; i < 2 * KMEM_KEYS; i++)
		assert_int_equal(kmem_order_parse("hit,gfp", &order), 0);
	assert_int_equal(order.count, 2);
	assert_int_equal(kmem_order_check(&order, true, false), -1);
	assert_int_equal(kmem_order_check(&order, false, true), 0);
}

static void the_text_has_perfs_columns(void **state)
{
	struct kmem *kmem = &((struct fixture *)*state)->kmem;
	struct kmem_view view = { .slab = true,
				  .pages = true,
				  .callers = true };

	sort_by(kmem, NULL);
	assert_printed(
		kmem, view,
		"|       1920/128    |       1500/100    |       15 |         5 | 21.875%\n");
	assert_printed(kmem, view, " bar\\x1b[2J+0x34 [bar, unloaded] ");
	assert_printed(
		kmem, view,
		"80 |         5 |     2 | Unmovable   | GFP_KERNEL|__GFP_ZERO    | foo_fill+0x8 [foo]\n");
	assert_printed(kmem, view, "internal fragmentation: 451\n");
	assert_printed(kmem, view,
		       "\n    0             .             7             .\n");
	assert_printed(kmem, view, "Lost events: 3.\n  address_rows: 3\n");
	view.lines = 1;
	view.raw_ip = true;
	assert_printed(kmem, view, "\n 0xffffffffc0001034 ");
	assert_printed(kmem, view, "%\n ... 2 more\n");
}

static void callers_stay_apart_without_addresses(void **state)
{
	struct fixture *f = *state;

	kmem_hide_ips(f->text);
	assert_null(strstr(f->text, "0xffffffffc"));
	kmem_clear(&f->kmem);
	assert_int_equal(kmem_parse(f->text, "test", &f->kmem), 0);
	assert_int_equal(f->kmem.slab.callers.count, 3);
}

static void assert_in_json(const struct kmem *kmem, const char *part)
{
	char text[4096];
	FILE *out = fmemopen(text, sizeof(text), "w");

	kmem_print_json(out, kmem, &(struct kmem_view){});
	fclose(out);
	assert_contains(text, part);
}

static void losses_and_blind_spots_are_shown(void **state)
{
	static const char text[] = "allocations abi=1.1 slab=1\n"
				   "blind name=some_call reason=not\\x20here\n"
				   "loss name=missed_calls count=2 bytes=96\n"
				   "end rows=3\n";
	struct kmem *kmem = &((struct fixture *)*state)->kmem;
	struct kmem_view view = { .slab = true };

	kmem_clear(kmem);
	assert_int_equal(kmem_parse(text, "test", kmem), 0);
	assert_printed(kmem, view, "\nBlind spot: some_call: not here\n");
	assert_printed(kmem, view, "Lost events: 2.\n  missed_calls: 2\n");
	assert_in_json(kmem, "\"reason\": \"not here\"");
	assert_in_json(kmem, "\"missed_calls\": 2");
	assert_in_json(kmem, "\"bytes\": 96");
}

static void older_text_has_no_blind_spots(void **state)
{
	struct kmem *kmem = &((struct fixture *)*state)->kmem;

	assert_printed(kmem, (struct kmem_view){ .slab = true },
		       "\n\nCounted for 1.5 s.");
	assert_in_json(kmem, "\"address_rows\": 3");
}

static void damaged_text_is_refused(void **state)
{
	static const char *const damage[][2] = {
		{ "order=2 m", "order=99 " },
		{ "migrate_type=1", "migrate_type=7" },
		{ "migrate_type id=1", "migrate_type id=5" },
		{ "4096 site=5", "4096 site=9" },
		{ "4096 site=5", "4096 site=1" },
		{ "end rows", "xnd rows" },
	};
	struct fixture *f = *state;

	for (size_t i = 0; i < sizeof(damage) / sizeof(*damage); i++) {
		char *text = strdup(f->text);

		memcpy(strstr(text, damage[i][0]), damage[i][1],
		       strlen(damage[i][1]));
		kmem_clear(&f->kmem);
		assert_int_equal(kmem_parse(text, "test", &f->kmem), -1);
		free(text);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(sites_of_one_caller_merge),
		TEST(each_key_puts_the_largest_first),
		TEST(bad_keys_are_refused),
		TEST(the_text_has_perfs_columns),
		TEST(callers_stay_apart_without_addresses),
		TEST(losses_and_blind_spots_are_shown),
		TEST(older_text_has_no_blind_spots),
		TEST(damaged_text_is_refused),
	};

	log_set_stream(fopen("/dev/null", "w"));
	return cmocka_run_group_tests_name("kmem", tests, NULL, NULL);
}
