// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * From the module's text to the model, and on to the report for people.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "kernel/snapshot.h"
#include "kernel/tagged.h"
#include "output/text.h"
#include "support/capture.h"

#define HEADER "memalloc abi=1.0 generation=3 state=tracking sites=4\n"
#define STACK(id, address, unloaded)                                      \
	"stack id=" #id " depth=2 owner=1 module=foo_bar\n"               \
	"frame address=0xffffffff81333188 symbol=kmem_cache_alloc"        \
	" offset=0x188 module=kernel unloaded=0\n"                        \
	"frame address=" #address " symbol=foo_submit.isra.0 offset=0x34" \
	" module=foo_bar unloaded=" #unloaded "\n"

static const char first[] = HEADER STACK(
	7, 0xffffffffc036fd94,
	0) "stack id=0 depth=0 owner=0 module=kernel\n"
	   "site id=0 stack=7 allocator=slab class=other size_class=8 cache=a comm=x\\x0ay\n"
	   "site id=1 stack=7 allocator=slab class=other size_class=16 cache=b comm=z\n"
	   "site id=2 stack=0 allocator=page class=backing size_class=12\n"
	   "site id=3 stack=0 allocator=page class=page_cache size_class=12\n"
	   "count site=0 bytes=292352 objects=1142 allocs=2000 alloc_bytes=512000\n"
	   "count site=1 bytes=65536 objects=1 allocs=1 alloc_bytes=65536\n"
	   "count site=2 bytes=1048576 objects=256 allocs=256 alloc_bytes=1048576\n"
	   "count site=3 bytes=4096 objects=1 allocs=1 alloc_bytes=4096\n";

static struct profile *profile;
static struct snapshot_state snapshot_state;

static int parse_bytes(const char *text, size_t length)
{
	FILE *stream = fmemopen((char *)text, length, "r");
	int err = snapshot_parse(stream, "test", SNAPSHOT_WHOLE, profile,
				 &snapshot_state);

	fclose(stream);
	return err;
}

static char *with_end(const char *records, const char *more)
{
	int rows = 0;

	for (const char *c = records; *c; c++)
		rows += *c == '\n';
	for (const char *c = more; *c; c++)
		rows += *c == '\n';
	return alloc_printf("%s%send rows=%d\n", records, more, rows);
}

static int parse(const char *records, const char *more)
{
	char *text = with_end(records, more);
	int err = parse_bytes(text, strlen(text));

	free(text);
	return err;
}

static void begin(const char *more)
{
	profile_free(profile);
	profile = profile_new();
	snapshot_state = (struct snapshot_state){};
	assert_int_equal(parse(first, more), 0);
}

static const char *report(enum grouping grouping, size_t top)
{
	static char text[8192];
	FILE *out = fmemopen(text, sizeof(text), "w");

	text_report(out, profile, (struct text_view){ grouping, .top = top });
	fclose(out);
	return text;
}

static void test_header_alone(void **state)
{
	FILE *stream = fmemopen((char *)first, strlen(first), "r");
	struct snapshot_state header = {};
	struct profile *own = profile_new();

	assert_int_equal(snapshot_parse(stream, "test", SNAPSHOT_HEADER, own,
					&header),
			 0);
	assert_int_equal(header.generation, 3);
	assert_int_equal(own->stack_count, 0);
	profile_free(own);
	fclose(stream);
}

static void test_layout(void **state)
{
	begin("");
	assert_string_equal(
		report(BY_STACK, 1),
		"Top 1 stacks with outstanding allocations:\n\n"
		"Top 1 stack\n"
		"─────────────────────────────────────────────────────────────────\n"
		"stack_name          kmem_cache_alloc+0x188 [kernel]\n"
		"stack_id            7\n"
		"allocator           slab\n"
		"owner               foo_submit.isra.0+0x34 [foo_bar]\n"
		"alloc_size          357888B\n"
		"alloc_count         1143\n"
		"alloc_distribution  256B-512B  1142\n"
		"                    64KB-128KB  1\n"
		"stack_info:\n"
		"    0xffffffff81333188 kmem_cache_alloc+0x188 [kernel]\n"
		"    0xffffffffc036fd94 foo_submit.isra.0+0x34 [foo_bar]\n\n"
		"Backing: 1.0 MiB of pages under other objects, not counted again.\n"
		"Outstanding: 353.5 KiB in 1144 allocations from 2 stacks. Lost events: 0.\n");
	assert_contains(report(BY_STACK, 9), "Top 9 stacks with");
	assert_contains(report(BY_STACK, 9),
			"stack_name          unknown stack\n");
	assert_contains(report(BY_STACK, 9),
			"class               page_cache\n");
}

static void test_owner_names_stay_text(void **state)
{
	begin("");
	assert_contains(
		report(BY_COMMAND, 5),
		"       292352B         1142             0B  x\\x0ay\n");
	assert_contains(report(BY_COMMAND, 5), "4096B  (none)\n");
}

#define IN_INTERRUPT                                      \
	"stack id=9 depth=0 module=kernel interrupt=1\n"  \
	"site id=4 stack=9 allocator=slab size_class=6\n" \
	"count site=4 bytes=64 objects=1 allocs=1\n"

static void test_owners_are_named_as_the_module_names_them(void **state)
{
	begin("setting name=owners value=cgroup,command\n" IN_INTERRUPT);
	assert_contains(report(BY_COMMAND, 5), " 0B  (interrupt)\n");
	assert_contains(report(BY_CGROUP, 5), " 0B  (interrupt)\n");
	assert_contains(report(BY_COMMAND, 5), "4096B  (other)\n");
	/* A slab whose cache has no name, and a page, which has no cache. */
	assert_contains(report(BY_CACHE, 5), " 0B  (other)\n");
	assert_contains(report(BY_CACHE, 5), "4096B  (none)\n");

	begin("setting name=owners value=cgroup\n" IN_INTERRUPT);
	assert_contains(report(BY_COMMAND, 5), " 0B  (interrupt)\n");
	assert_contains(report(BY_COMMAND, 5), "4096B  (not kept)\n");
	assert_contains(report(BY_CGROUP, 5), "4096B  (other)\n");
}

static void test_losses_are_loud(void **state)
{
	begin("loss name=stacks count=2 bytes=0\nblind name=f reason=not\\x20here\n");
	assert_contains(report(BY_STACK, 1), "Blind spot: f: not here\n");
	assert_contains(report(BY_STACK, 1), "\nOutstanding: 353.5 KiB");
	begin("loss name=stacks count=2\nloss name=objects count=3 bytes=96\n");
	assert_contains(
		report(BY_STACK, 1),
		"WARNING: 3 events were dropped (objects), of 96 bytes: those allocations found no room, and are in no figure.\n");
	assert_contains(report(BY_STACK, 1),
			"\nOutstanding: at least 353.5 KiB");
	assert_contains(report(BY_STACK, 1), "Lost events: 5.\n");
}

static void test_errors_add_as_squares(void **state)
{
	begin("");
	assert_int_equal(
		parse("memalloc abi=1.9 generation=3 sampled=1 new=1\n",
		      "count site=0 bytes=900 objects=9 error_bytes=30\n"
		      "new_tag key=value\n"
		      "count site=1 bytes=100 objects=1 error_bytes=40\n"),
		0);
	assert_contains(report(BY_STACK, 1), "sampling_error      50B\n");
	assert_contains(report(BY_STACK, 1), "Outstanding: 1000 B in 10 ");
}

static void test_a_new_generation_forgets(void **state)
{
	begin("");
	assert_int_equal(parse("memalloc abi=1.0 generation=4\n", ""), 0);
	assert_int_equal(profile->epoch, 1);
	assert_int_equal(profile->site_count + profile->stack_count, 0);
}

static void test_reloads_merge_by_identity(void **state)
{
	begin(STACK(7, 0xffffffffc036fd94, 1) STACK(
		8, 0xffffffffc0400034,
		0) "site id=4 stack=8 allocator=slab class=other size_class=5\n"
		   "count site=4 bytes=32 objects=1 allocs=1 alloc_bytes=32\n");
	assert_true(stack_owner(profile_find_stack(profile, 7))->unloaded);
	assert_contains(report(BY_STACK, 1), "alloc_count         1144\n");
	assert_contains(report(BY_STACK, 1), "stack_id            8\n");
}

static void test_module_and_function_names(void **state)
{
	begin("freed stack=7 by=0 objects=800 bytes=204800\n"
	      "freed stack=7 by=0 objects=58 bytes=14848\n");
	profile_keep_module(profile, "foo-bar");
	assert_contains(report(BY_STACK, 1), "1143 allocations from 1 stacks");
	assert_contains(report(BY_STACK, 1), "freed_count         858\n");
	assert_true(stack_has_function(profile->stacks[0], "foo_submit"));
	assert_false(stack_has_function(profile->stacks[0], "foo_sub"));
}

static void test_bad_text_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "memalloc abi=2.0\n", "interface 2.0 and this reader 1." },
		{ "session abi=1.0\n", "not a snapshot" },
		{ "", "gives no abi" },
		{ HEADER "count site=9\n", "line 2: site 9 was never" },
		{ HEADER "site id=9 stack=9\n", "stack 9 was never" },
		{ HEADER "count site=0 bytes=-1\n", "bytes is not a number" },
		{ HEADER "stack id=4294967296\n", "id is not a number" },
		{ HEADER "stack id=1 depth=129\n", "too deep" },
		{ HEADER "stack id=1 depth=1\n", "frames are missing" },
		{ HEADER "frame offset=1\n", "belongs to no stack" },
		{ HEADER "blind name=\\x4\n", "broken escape" },
		{ HEADER "blind name\n", "not key=value" },
		{ HEADER "end rows=7\n", "rows are missing" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin("");
		capture_begin();
		assert_int_equal(parse(cases[i][0], ""), -1);
		assert_contains(capture_end(), cases[i][1]);
	}
}

static void test_every_cut_is_noticed(void **state)
{
	char *text = with_end(first, "");

	begin("");
	for (size_t length = 1; length < strlen(text); length++) {
		capture_begin();
		assert_int_equal(parse_bytes(text, length), -1);
		assert_contains(capture_end(), "cut off");
	}
	free(text);
}

static void test_damage_is_refused_or_reported(void **state)
{
	unsigned int seed = 1;

	for (int round = 0; round < 2000; round++) {
		char *text = with_end(first, "");
		size_t length = strlen(text);
		int err;

		begin("");
		for (int i = 0; i < 3; i++)
			text[rand_r(&seed) % length] =
				"019 =\\\n-x\xff"[rand_r(&seed) % 11];
		capture_begin();
		err = parse_bytes(text, length);
		assert_int_equal(err, *capture_end() ? -1 : 0);
		assert_contains(report(BY_STACK, 0), "Outstanding: ");
		free(text);
	}
}

static void test_every_byte_survives_escaping(void **state)
{
	char value[256] = "", line[2048];
	FILE *stream = fmemopen(line, sizeof(line), "w+");
	struct tagged text;

	for (int i = 1; i < 256; i++)
		value[i - 1] = (char)i;
	fputs("tag abi=1.0", stream);
	tagged_write_field(stream, "key", value);
	fputc('\n', stream);
	rewind(stream);
	tagged_init(&text, stream, "test", false);
	assert_true(tagged_next(&text));
	assert_string_equal(tagged_text(&text, "key"), value);
	assert_int_equal(tagged_finish(&text), 0);
	fclose(stream);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_header_alone),
		cmocka_unit_test(test_layout),
		cmocka_unit_test(test_owner_names_stay_text),
		cmocka_unit_test(
			test_owners_are_named_as_the_module_names_them),
		cmocka_unit_test(test_losses_are_loud),
		cmocka_unit_test(test_errors_add_as_squares),
		cmocka_unit_test(test_a_new_generation_forgets),
		cmocka_unit_test(test_reloads_merge_by_identity),
		cmocka_unit_test(test_module_and_function_names),
		cmocka_unit_test(test_bad_text_is_refused),
		cmocka_unit_test(test_every_cut_is_noticed),
		cmocka_unit_test(test_damage_is_refused_or_reported),
		cmocka_unit_test(test_every_byte_survives_escaping),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
