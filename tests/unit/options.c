// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Command lines, their values, and the settings that they become.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/escape.h"
#include "base/units.h"
#include "kernel/session.h"
#include "run/stacks.h"
#include "support/capture.h"

static struct run_options options;

static char **parse(const char *text)
{
	static char copy[256], *argv[32] = { "memalloc" };
	const struct option_group groups[] = {
		{ run_output_options, &options },
		{ run_subject_options, &options },
		{ run_grouping_options, &options },
		{ pid_options, &options.tracking },
		{ tracking_options(), &options.tracking },
		{},
	};
	const struct command_line line = { .usage = "", .groups = groups };
	char *rest = copy, **operands;
	int argc = 1;

	options = (struct run_options){};
	snprintf(copy, sizeof(copy), "%s", text);
	while ((argv[argc] = strsep(&rest, " ")))
		argc++;
	operands = options_parse(&line, argc, argv);
	return tracking_options_check(&options.tracking) ? NULL : operands;
}

static void test_sizes(void **state)
{
	static const char *const good[] = { "4096", "4096B", "4K",
					    "4k",   "4KB",   "4KiB" };
	static const char *const bad[] = {
		"",	     "K",    "-1",   "+1",   " 1",
		"4Ki",	     "4KBB", "1.5K", "0x10", "18446744073709551616",
		"16777216T",
	};
	uint64_t bytes;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_true(units_parse_size(good[i], &bytes));
		assert_int_equal(bytes, 4096);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(units_parse_size(bad[i], &bytes));
}

static void test_printed_units(void **state)
{
	assert_string_equal(units_size(1023).text, "1023 B");
	assert_string_equal(units_size(MIB - 1).text, "1.0 MiB");
	assert_string_equal(units_size(UINT64_MAX).text, "16.0 EiB");
	assert_string_equal(units_change(INT64_MIN).text, "-8.0 EiB");
	assert_string_equal(units_size_class(0).text, "1B-2B");
	assert_string_equal(units_size_class(9).text, "512B-1KB");
	assert_string_equal(units_size_class(20).text, "1MB-2MB");
}

static void test_names_cannot_drive_a_terminal(void **state)
{
	char text[128];
	FILE *out = fmemopen(text, sizeof(text), "w");

	escape_print(out, "é \033[2J\\\xc2\x9b\xed\xa0\x80\xe2\x94");
	fclose(out);
	assert_string_equal(
		text, "é \\x1b[2J\\x5c\\xc2\\x9b\\xed\\xa0\\x80\\xe2\\x94");
}

static void test_a_workload_keeps_its_options(void **state)
{
	char **operands = parse("-t3 --min-age 2s -p -1 ls -t 9");

	assert_int_equal(options.top, 3);
	assert_int_equal(options.tracking.min_age_ms, 2000);
	assert_int_equal(options.tracking.pid, 0);
	assert_string_equal(operands[0], "ls");
	assert_string_equal(operands[1], "-t");
	assert_string_equal(parse("-- -t")[0], "-t");
}

static void test_refusals(void **state)
{
	static const char *const cases[][2] = {
		{ "-t 0", "--top must be from 1 to 1000, not 0" },
		{ "-t 5x", "--top takes a whole number, not '5x'" },
		{ "-t", "--top needs a value" },
		{ "-z 0", "--min-size must be at least 1 B" },
		{ "-Z 1", "--max-size must be at least 2 B" },
		{ "-z 8K -Z 4K", "(8192) must not be above --max-size (4096)" },
		{ "-l 4", "--log-level must be from 0 to 3" },
		{ "-p 0", "--pid takes a process id" },
		{ "-p 2147483648", "--pid takes a process id" },
		{ "--allocators slab,", "comma list" },
		{ "--allocators heap", "comma list" },
		{ "--cache a --allocators page", "--cache needs slab" },
		{ "--by colour", "not 'colour'" },
		{ "--comm=", "--comm needs a value" },
		{ "--kernel=1", "--kernel takes no value" },
		{ "--min-age 99999d", "--min-age takes a time" },
		{ "--colour", "unknown option '--colour'" },
		{ "-x", "unknown option '-x'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		capture_begin();
		assert_null(parse(cases[i][0]));
		assert_contains(capture_end(), cases[i][1]);
	}
}

static void test_only_given_settings_are_sent(void **state)
{
	char *command;

	assert_non_null(parse("-z 1K --max-memory 1G --module m --min-age 5"));
	options.tracking.comm = "a pid=1";
	command = session_start_command(&options.tracking);
	assert_string_equal(
		command,
		"start min_size=1024 comm=a\\x20pid=1 max_memory_mb=1024");
	free(command);
}

static void test_strict_tracking_sends_the_defaults(void **state)
{
	struct tracking tracking = { .strict = true,
				     .no_user_pages = true,
				     .yield = true };
	char *command = session_start_command(&tracking);

	assert_string_equal(
		command,
		"start yield=1 pid=-1 min_size=0 max_size=0 allocators=slab,page,vmalloc,percpu cache= cgroup= comm= user_pages=0 sample_bytes=0");
	free(command);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_sizes),
		cmocka_unit_test(test_printed_units),
		cmocka_unit_test(test_names_cannot_drive_a_terminal),
		cmocka_unit_test(test_a_workload_keeps_its_options),
		cmocka_unit_test(test_refusals),
		cmocka_unit_test(test_only_given_settings_are_sent),
		cmocka_unit_test(test_strict_tracking_sends_the_defaults),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
