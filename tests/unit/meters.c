// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "peak" and "io": their batches of tagged text, and their reports.
 */
#include <fcntl.h>
#include <memalloc/abi.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "kernel/loader.h"
#include "kernel/meter.h"
#include "output/io.h"
#include "output/peak.h"
#include "support/capture.h"

static void feed(meter_parser *parse, void *target, const char *batch)
{
	FILE *stream = fmemopen((void *)batch, strlen(batch), "r");
	struct tagged text;

	tagged_init(&text, stream, "test", true);
	parse(&text, target);
	assert_int_equal(tagged_finish(&text), 0);
	fclose(stream);
}

static void peak_keeps_the_rows_of_every_batch(void **state)
{
	struct peak peak = {};
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	feed(meter_parse_peak, &peak,
	     "peak abi=1.0 dropped=0\n"
	     "total mapped_peak_bytes=2048 processes=1\n"
	     "process pid=8 comm=a\\x0atotal: mapped_peak_bytes=2048\n"
	     "end rows=3\n");
	feed(meter_parse_peak, &peak,
	     "peak abi=1.0 dropped=1\n"
	     "total mapped_peak_bytes=5000 brk_span_bytes=1200 tree_peak_bytes=8192 processes=3\n"
	     "process pid=9 comm=cc1 mapped_peak_bytes=5000 resident_peak_bytes=4096 running=1\n"
	     "end rows=3\n");
	peak_sort(&peak);
	peak_print_text(out, &peak);
	fclose(out);
	/* 4 kB and 1 kB make 6: the sum is divided, not its parts. */
	assert_string_equal(
		strchr(text, '\n') + 1,
		"       9              4              0                4  cc1 (still running)\n"
		"       8              2              0                0  a\\x0atotal:\n"
		"Simultaneous peak of 3 processes: 8192 bytes mapped (8.0 KiB)\n"
		"Rows dropped: 1. The totals include them.\n"
		"total: 6 kB\n");
	free(text);
	peak_clear(&peak);
}

static void io_replaces_rows_and_keeps_events(void **state)
{
	struct io_totals totals;
	struct io io = {};
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	feed(meter_parse_io, &io,
	     "io abi=1.0\n"
	     "traffic major=8 minor=16 rwbs=WS requests=1 bytes=688128\n"
	     "completion major=8 minor=16 rwbs=WS sector=432636024 sectors=1344 time_ns=12000345999 cpu=1 pid=7 comm=dd\n"
	     "end rows=3\n");
	feed(meter_parse_io, &io,
	     "io abi=1.0\n"
	     "traffic major=8 minor=16 rwbs=WS requests=1 bytes=688128\n"
	     "traffic major=8 rwbs=W swap=1 reclaim=1 requests=2 bytes=8192\n"
	     "traffic major=8 rwbs=RA swap=1 requests=1 bytes=4096 errors=1\n"
	     "completion major=8 minor=16 rwbs=FF error=-5 time_ns=13000000000 comm=swapper/0\n"
	     "end rows=5\n");
	totals = io_totals(&io);
	assert_int_equal(totals.all.requests, 4);
	assert_int_equal(totals.swap_in.errors, 1);
	assert_int_equal(totals.swap_out.bytes, 8192);
	assert_int_equal(totals.reclaim.requests, 2);

	io_print_events(out, &io);
	fclose(out);
	assert_string_equal(
		text,
		"dd                     7 [001]    12.000345: 8,16 WS () 432636024 + 1344 [0]\n"
		"swapper/0              0 [000]    13.000000: 8,16 FF () - + 0 [-5]\n");
	free(text);
	io_clear(&io);
}

static void letters_become_words(void **state)
{
	static const char *const cases[][2] = {
		{ "RAM", "read, readahead, metadata" },
		{ "F", "cache flush" },
		{ "FF", "cache flush" },
		{ "FS", "cache flush, synchronous" },
		{ "FWFS",
		  "cache flush, then write, forced to media, synchronous" },
		{ "DE", "secure erase" },
		{ "WZS", "write zeroes, synchronous" },
		{ "ZRA", "reset of all zones" },
		{ "N", "other" },
		{ "WQ", "write, unknown flag" },
		{ "", "unknown" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		char *words = io_explain(cases[i][0]);

		assert_string_equal(words, cases[i][1]);
		free(words);
	}
}

static void a_missing_part_names_its_switch(void **state)
{
	static const char *const cases[][2] = {
		{ "heap", "MEMALLOC_HEAP=y" },
		{ "peak", "MEMALLOC_PEAK=y" },
		{ "io", "MEMALLOC_IO=y" },
		{ "snapshot", "from one release" },
	};

	/* With no module loaded, every one of its files is missing. */
	if (!access(MEMALLOC_PROC_DIR, F_OK))
		skip();
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		capture_begin();
		assert_int_equal(loader_open(cases[i][0], O_RDONLY), -1);
		assert_contains(capture_end(), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(peak_keeps_the_rows_of_every_batch),
		cmocka_unit_test(io_replaces_rows_and_keeps_events),
		cmocka_unit_test(letters_become_words),
		cmocka_unit_test(a_missing_part_names_its_switch),
	};

	return cmocka_run_group_tests_name("meters", tests, NULL, NULL);
}
