// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the reader learns of a host that is short of memory, or unsafe to read.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include <sys/stat.h>

#include "base/alloc.h"
#include "base/units.h"
#include "host/available.h"
#include "host/oom_kills.h"
#include "host/protection.h"
#include "support/scratch.h"

#define V2 "sys/fs/cgroup/"
#define V1 V2 "memory/"

/* With the folders above it. */
static void put(const char *path, const char *text)
{
	char *folder = alloc_string(path);
	FILE *file;

	for (char *end = folder; (end = strchr(end, '/')); *end++ = '/') {
		*end = '\0';
		mkdir(folder, 0700);
	}
	free(folder);
	file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static void test_the_tightest_ancestor_decides(void **state)
{
	put("proc/meminfo", "MemFree: 1 kB\nMemAvailable:    1000 kB\n");
	assert_int_equal(available_bytes("."), 1000 * KIB);

	put("proc/self/cgroup", "0::/pod/box\n");
	put(V2 "pod/box/memory.max", "max\n");
	put(V2 "pod/box/memory.current", "100\n");
	assert_int_equal(available_bytes("."), 1000 * KIB);
	put(V2 "pod/memory.max", "9000\n");
	put(V2 "pod/memory.current", "8000\n");
	put(V2 "pod/memory.stat",
	    "file 7000\nshmem 6500\ninactive_file 300\nactive_file 200\n");
	assert_int_equal(available_bytes("."), 1500);
	put(V2 "pod/box/memory.high", "700\n");
	assert_int_equal(available_bytes("."), 600);
	put(V2 "pod/box/memory.current", "800\n");
	assert_int_equal(available_bytes("."), 0);
}

static void test_a_container_of_version_1_sees_only_its_own_level(void **state)
{
	put("proc/meminfo", "MemAvailable: 1000 kB\n");
	put("proc/self/cgroup", "12:pids:/docker/a\n11:memory:/docker/a\n");
	put(V1 "memory.limit_in_bytes", "9223372036854771712\n");
	put(V1 "memory.usage_in_bytes", "8000\n");
	assert_int_equal(available_bytes("."), 1000 * KIB);
	put(V1 "memory.limit_in_bytes", "9000\n");
	put(V1 "memory.stat", "inactive_file 1\ntotal_inactive_file 40\n");
	assert_int_equal(available_bytes("."), 1040);
}

static void assert_described(const struct oom_kills *kills, const char *wanted)
{
	char *text = oom_kills_describe(kills);

	assert_string_equal(text, wanted);
	free(text);
}

static void test_only_the_kernel_names_a_victim(void **state)
{
	struct oom_kills kills = { .count = 1 };

	oom_kills_parse(&kills,
			"11,1,5,-;Killed process 1 (init) total-vm:4kB\n");
	assert_described(
		&kills,
		"the OOM killer ended 1 process during the watch; for the names, see the kernel's log");
	kills.count = 3;
	oom_kills_parse(
		&kills,
		"3,2,6,-;Out of memory: Killed process 41 (a) b) total-vm:8kB\n");
	oom_kills_parse(
		&kills,
		"3,3,7,-;Memory cgroup out of memory: Killed process 42 (db) total-vm:8kB\n");
	assert_described(
		&kills,
		"the OOM killer ended 3 processes during the watch: pid 41 (a) b), pid 42 (db) at its cgroup's limit; for the others, see the kernel's log");
	oom_kills_close(&kills);
}

static void test_a_cgroups_kill_comes_with_its_charges(void **state)
{
	static const char *const records[] = {
		"4,1,1,-;db invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0\n",
		"6,2,1,-;memory: usage 65536kB, limit 65536kB, failcnt 38\n",
		"6,3,1,-;anon 50331648\\x0afile 12582912\\x0akernel 1\n",
		"6,4,1,-;shmem 8388608\n",
		"6,5,1,-;oom-kill:constraint=CONSTRAINT_MEMCG,oom_memcg=/a,task_memcg=/a/b\\x5cc,task=db,pid=42\n",
		"3,6,1,-;Memory cgroup out of memory: Killed process 42 (db) total-vm:8kB, anon-rss:2048kB, file-rss:4kB, shmem-rss:1024kB\n",
		"3,7,1,-;Memory cgroup out of memory: Killed process 43 (x) total-vm:8kB, anon-rss:1024kB\n",
	};
	static const char *const wanted[] = {
		"Cgroup /a reached its limit of 64.0 MiB, with 48.0 MiB anonymous, 8.0 MiB in tmpfs or shared, and 4.0 MiB in the kernel. The OOM killer ended db (pid 42) in /a/b\\c, which had 2.0 MiB of anonymous memory and 1.0 MiB of shared.",
		"A cgroup reached its limit. The OOM killer ended x (pid 43), which had 1.0 MiB of anonymous memory.",
	};
	struct oom_kills kills = {};

	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		oom_kills_parse(&kills, records[i]);
	assert_int_equal(kills.named_count, ARRAY_SIZE(wanted));
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		char *text = incident_describe(&kills.named[i]);

		assert_string_equal(text, wanted[i]);
		free(text);
	}
	oom_kills_close(&kills);
}

struct leaf {
	uint32_t number;
	struct cpuid_answer answer;
};

static const struct leaf *leaves;

static struct cpuid_answer fake_cpuid(uint32_t number)
{
	for (const struct leaf *leaf = leaves; leaf->number != UINT32_MAX;
	     leaf++) {
		if (leaf->number == number)
			return leaf->answer;
	}
	return (struct cpuid_answer){};
}

#define IS_ENCRYPTED(...)                                               \
	(leaves = (const struct leaf[]){ __VA_ARGS__, { UINT32_MAX } }, \
	 protection_is_encrypted(fake_cpuid))

static void test_encrypted_guests_are_known_by_cpuid(void **state)
{
	const struct leaf guest = { 1, { .ecx = 1U << 31 } };
	const struct leaf extended = { 0x80000000, { 0x80000021 } };
	const struct leaf sev = { 0x8000001f, { 2 } };
	const struct leaf hyperv = { 0x40000000, { 0x4000000c, 0x7263694d } };

	assert_true(IS_ENCRYPTED(guest, extended, sev));
	assert_false(IS_ENCRYPTED(extended, sev));
	assert_false(IS_ENCRYPTED(guest, sev));
	assert_false(IS_ENCRYPTED(guest, extended, { 0x8000001f, { 1 } }));
	assert_true(IS_ENCRYPTED(guest, { 0, { 0x21 } },
				 { 0x21, { 0, 0x65746e49 } }));
	assert_true(IS_ENCRYPTED(guest, hyperv, { 0x4000000c, { 1, 2 } }));
	assert_false(IS_ENCRYPTED(guest, hyperv, { 0x4000000c, { 0, 1 } }));
}

static void test_protected_kvm_is_known_in_each_spelling(void **state)
{
	assert_true(protection_has_pkvm("ro kvm-arm.mode=protected"));
	assert_true(protection_has_pkvm("kvm_arm.mode=\"protected\" ro"));
	assert_false(protection_has_pkvm("kvm-arm.mode=nvhe"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_the_tightest_ancestor_decides),
		scratch_test(
			test_a_container_of_version_1_sees_only_its_own_level),
		cmocka_unit_test(test_only_the_kernel_names_a_victim),
		cmocka_unit_test(test_a_cgroups_kill_comes_with_its_charges),
		cmocka_unit_test(test_encrypted_guests_are_known_by_cpuid),
		cmocka_unit_test(test_protected_kvm_is_known_in_each_spelling),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
