// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The reader's dealings with its host: output files, workloads, /proc and /sys.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/outfile.h"
#include "host/caches.h"
#include "host/diagnosis.h"
#include "host/process.h"
#include "host/usage.h"
#include "host/sysfile.h"
#include "run/waiter.h"
#include "run/workload.h"
#include "support/capture.h"
#include "support/scratch.h"

static void put(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static void test_outfile_replaces_only_when_whole(void **state)
{
	struct outfile file;
	struct stat status;

	put("real", "old");
	assert_int_equal(chmod("real", 0640) | symlink("real", "link"), 0);
	assert_int_equal(outfile_open(&file, "link"), 0);
	fputs("half", file.stream);
	outfile_discard(&file);
	assert_true(sysfile_is("real", "old"));

	assert_int_equal(outfile_open(&file, "link"), 0);
	fputs("new", file.stream);
	assert_int_equal(outfile_commit(&file), 0);
	assert_true(sysfile_is("real", "new"));
	assert_int_equal(stat("real", &status), 0);
	assert_int_equal(status.st_mode & 0777, 0640);
}

static void test_outfile_is_cut_back_to_its_checkpoint(void **state)
{
	struct rlimit before, small;
	struct outfile file;
	int err;

	assert_int_equal(outfile_open(&file, "report"), 0);
	fputs("whole", file.stream);
	assert_int_equal(outfile_checkpoint(&file), 0);
	fputs(" and more than fits", file.stream);

	getrlimit(RLIMIT_FSIZE, &before);
	small = (struct rlimit){ 10, before.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	capture_begin();
	setrlimit(RLIMIT_FSIZE, &small);
	err = outfile_checkpoint(&file);
	setrlimit(RLIMIT_FSIZE, &before);
	assert_contains(capture_end(), "File too large");
	assert_int_equal(err, -1);
	assert_true(sysfile_is("report", "whole"));
}

static void test_a_workload_waits_for_its_release(void **state)
{
	char *const argv[] = { "sh", "-c", "exit 7", NULL };
	struct workload workload;
	struct waiter waiter;

	assert_int_equal(waiter_open(&waiter), 0);
	assert_int_equal(workload_fork(&workload, argv, false), 0);
	assert_int_equal(waiter_watch(&waiter, workload.pid), 0);
	usleep(50000);
	assert_int_equal(waiter_wait(&waiter, 0, -1), WAKE_DEADLINE);
	assert_int_equal(workload_release(&workload, NULL), 0);
	assert_int_equal(waiter_wait(&waiter, WAIT_FOREVER, -1), WAKE_EXIT);
	assert_int_equal(workload_wait(&workload), 7);
	waiter_close(&waiter);
	waiter_restore_signals();
}

static void test_a_workload_that_cannot_run(void **state)
{
	char *const argv[] = { "/absent", NULL };
	struct workload workload;

	assert_int_equal(workload_fork(&workload, argv, false), 0);
	capture_begin();
	assert_int_equal(workload_release(&workload, NULL), -1);
	assert_int_equal(workload.exec_error, ENOENT);
	assert_contains(capture_end(), "cannot run /absent: No such file");
	assert_true(workload.ended);
}

static void test_a_child_is_listed_with_its_status(void **state)
{
	char *const argv[] = { "true", NULL };
	struct process_status status;
	struct workload workload;
	struct pids children;

	assert_int_equal(prctl(PR_SET_NAME, "a: b"), 0);
	assert_int_equal(workload_fork(&workload, argv, false), 0);
	children = process_list_descendants(getpid());
	assert_int_equal(children.count, 1);
	assert_int_equal(*children.items, workload.pid);
	free(children.items);

	status = process_read_status(workload.pid);
	assert_string_equal(status.name, "a: b");
	assert_int_equal(status.parent, getpid());
	assert_int_equal(status.threads, 1);
	assert_true(status.has_memory);
	assert_true(status.resident.anonymous >= sysconf(_SC_PAGESIZE));
	workload_end(&workload);
	assert_int_equal(process_read_status(workload.pid).threads, 0);
}

static void test_cache_aliases(void **state)
{
	struct profile *profile = profile_new();

	assert_int_equal(symlink(":64", "c") | symlink(":64", "a") |
				 symlink(":64", "b") | symlink(":96", "alone"),
			 0);
	caches_find_aliases(profile, ".");
	assert_string_equal(notes_find(&profile->cache_aliases, "b"), "a,c");
	assert_null(notes_find(&profile->cache_aliases, "alone"));
	profile_free(profile);
}

static void test_usage_finds_unaccounted_memory(void **state)
{
	int64_t free_page = sysconf(_SC_PAGESIZE);
	struct usage usage = {};

	assert_int_equal(mkdir("proc", 0700), 0);
	put("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 4000 kB\n"
			    "Active: 1500 kB\nActive(anon): 700 kB\n"
			    "Inactive: 500 kB\nSlab: 900 kB\nPercpu: 100 kB\n");
	put("proc/zoneinfo", "    cpu: 0\n       count: 1\n       high: 9\n");
	put("proc/slabinfo", "slabinfo - version: 2.1\n# name <active_objs>\n"
			     "twin 10 99 32 128 1\ntwin 1 9 8 512 1\n");
	assert_int_equal(usage_read_kernel(&usage, "."), 0);
	assert_int_equal(usage_find(&usage, GAUGE_DERIVED, USAGE_KERNEL)->value,
			 3000 * 1024 - free_page);
	assert_int_equal(
		usage_find(&usage, GAUGE_DERIVED, USAGE_UNACCOUNTED)->value,
		2000 * 1024 - free_page);
	assert_int_equal(usage_find(&usage, GAUGE_CACHE, "twin")->value, 328);
	usage_free(&usage);
}

static void test_usage_knows_newer_lines(void **state)
{
	/* The second balloon is too large to be a part of MemTotal. */
	static const int rows[][2] = { { 1000, 3500 }, { 6000, 4500 } };

	assert_int_equal(mkdir("proc", 0700), 0);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		char *text = alloc_printf(
			"MemTotal: 9000 kB\nMemFree: 4000 kB\n"
			"GPUActive: 300 kB\nGPUReclaim: 200 kB\nBalloon: %d kB\n",
			rows[i][0]);
		struct usage usage = {};

		put("proc/meminfo", text);
		assert_int_equal(usage_read_totals(&usage, "."), 0);
		assert_int_equal(usage_value(&usage, GAUGE_DERIVED,
					     USAGE_UNACCOUNTED),
				 rows[i][1] * 1024);
		usage_free(&usage);
		free(text);
	}
}

static void read_shmem(struct usage *usage, int kib)
{
	char text[32];

	snprintf(text, sizeof(text), "Shmem: %d kB\n", kib);
	put("proc/meminfo", text);
	assert_int_equal(usage_read_totals(usage, "."), 0);
}

static void test_one_step_is_no_steady_growth(void **state)
{
	/* In KiB: the rise in each half, and the growth. */
	static const int rows[][3] = { { 128, 2048, 2176 },
				       { 124, 2048, 0 },
				       { 2048, 4, 0 } };

	assert_int_equal(mkdir("proc", 0700), 0);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct diagnosis diagnosis = {};
		const struct gauge *gauge;

		for (int half = 0; half < DIAGNOSIS_HALVES; half++) {
			read_shmem(&diagnosis.starts[half], 1000);
			read_shmem(&diagnosis.ends[half], 1000 + rows[i][half]);
		}
		gauge = usage_find(diagnosis.ends, GAUGE_MEMINFO, "Shmem");
		assert_int_equal(diagnosis_growth(&diagnosis, gauge),
				 rows[i][2] * 1024);
		diagnosis_free(&diagnosis);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_outfile_replaces_only_when_whole),
		scratch_test(test_outfile_is_cut_back_to_its_checkpoint),
		cmocka_unit_test(test_a_workload_waits_for_its_release),
		cmocka_unit_test(test_a_workload_that_cannot_run),
		cmocka_unit_test(test_a_child_is_listed_with_its_status),
		scratch_test(test_cache_aliases),
		scratch_test(test_usage_finds_unaccounted_memory),
		scratch_test(test_usage_knows_newer_lines),
		scratch_test(test_one_step_is_no_steady_growth),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
