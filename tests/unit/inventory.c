// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whose each item is, what adds up to what, and what counts as growth.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "model/gains.h"

#define MB 1000000

static uint32_t process(struct inventory *inventory, const char *cgroup,
			pid_t pid)
{
	return inventory_process(inventory, inventory_cgroup(inventory, cgroup),
				 pid, "app");
}

static void claim(struct inventory *inventory, uint32_t holder,
		  struct claim what)
{
	inventory_claim(inventory, holder, holder, &what);
}

static void assert_text(char *text, const char *wanted)
{
	assert_string_equal(text, wanted);
	free(text);
}

static void test_an_item_goes_to_the_lowest_holder_of_all(void **state)
{
	const int64_t sizes[MEMORY_AREAS] = { [MEMORY_SHMEM] = 2000 };
	struct inventory all = {};
	uint32_t a = process(&all, "/pod/a", 1), b = process(&all, "/pod/a", 2);
	uint32_t c = process(&all, "/pod/c", 3);
	uint32_t pod = inventory_cgroup(&all, "/pod");
	const uint32_t others[] = { a, b, c, HOLDER_HOST };
	const struct holder *at = all.holders;

	for (int i = 0, bytes = 1; i < 4; i++, bytes *= 10) {
		struct claim file = { i + 1, .kind = HOLDING_MEMFDS };

		/* Only one of the claims need know the size. */
		claim(&all, others[i], file);
		file.bytes = bytes;
		claim(&all, a, file);
	}
	inventory_settle(&all);
	inventory_fit(&all, sizes);
	assert_int_equal(at[a].totals[FREED_BY_RESTART], 1);
	assert_int_equal(at[b].totals[FREED_BY_RESTART], 0);
	assert_int_equal(at[at[a].parent].totals[FREED_BY_RESTART], 11);
	assert_int_equal(at[pod].totals[FREED_BY_RESTART], 111);
	assert_int_equal(at->totals[FREED_BY_RESTART], 111);
	assert_int_equal(at->totals[FREED_BY_NOTHING], 2000 - 111);
	assert_int_equal(at->holdings[HOLDING_HIDDEN_SHMEM].bytes, 2000 - 1111);
	inventory_free(&all);
}

static void test_a_deleted_file_leaves_its_mount_once(void **state)
{
	struct claim file = { 2, 1, 30, 1, HOLDING_DELETED_FILES };
	struct inventory all = {};
	uint32_t a = process(&all, "/", 1);

	claim(&all, HOLDER_HOST, (struct claim){ 1, 0, 100, 0, HOLDING_TMPFS });
	claim(&all, a, file);
	claim(&all, a, file);
	inventory_enlarge(&all, &(struct claim){ 3, .bytes = 7 });
	inventory_settle(&all);
	assert_int_equal(inventory_sum(&all, HOLDING_TMPFS), 70);
	assert_int_equal(inventory_sum(&all, HOLDING_DELETED_FILES), 30);
	assert_int_equal(all.holders[a].holdings[file.kind].count, 1);
	inventory_free(&all);
}

static void test_no_more_is_promised_than_is_used(void **state)
{
	const int64_t sizes[MEMORY_AREAS] = { [MEMORY_KERNEL] = 50 };
	struct inventory all = {};
	uint32_t a = process(&all, "/", 1), b = process(&all, "/", 2);

	claim(&all, a, (struct claim){ .bytes = 10, .kind = HOLDING_PIPES });
	claim(&all, a,
	      (struct claim){ .bytes = 300, .kind = HOLDING_DMA_BUFS });
	claim(&all, b,
	      (struct claim){ .bytes = 100, .kind = HOLDING_DMA_BUFS });
	inventory_fit(&all, sizes);
	assert_int_equal(all.holders[a].totals[FREED_BY_RESTART], 10 + 30);
	assert_int_equal(all.holders[b].totals[FREED_BY_RESTART], 10);
	assert_int_equal(all.holders->totals[FREED_BY_NOTHING], 0);
	inventory_free(&all);
}

struct level {
	int64_t count, bytes;
};

/* Returns the growth in bytes, or -1 for none. */
static int64_t growth_of(const struct level rows[3])
{
	struct holding_entry entry = { .kind = HOLDING_PIPES };
	struct inventory all[3] = {};
	bool grew;

	for (int i = 0; i < 3; i++) {
		uint32_t at;

		/* Its index differs from one inventory to the next. */
		for (int other = 0; other < i; other++)
			process(&all[i], "/", 100 + other);
		at = process(&all[i], "/", 1);
		claim(&all[i], at,
		      (struct claim){ 0, 0, rows[i].bytes, rows[i].count,
				      entry.kind });
		entry.holder = &all[i].holders[at];
	}
	grew = inventory_grew(&all[0], &all[1], &entry);
	for (int i = 0; i < 3; i++)
		inventory_free(&all[i]);
	return grew ? entry.growth_bytes : -1;
}

#define GROWTH(...) growth_of((const struct level[]){ __VA_ARGS__ })

static void test_growth_is_steady_and_above_noise(void **state)
{
	assert_int_equal(GROWTH({ 1, MB }, { 1, MB + 1 }, { 1, MB + MB }), MB);
	assert_int_equal(GROWTH({ 1, MB }, { 1, MB }, { 9, MB + MB }), -1);
	assert_int_equal(GROWTH({ 1, 10 }, { 2, 20 }, { 3, 30 }), -1);
	assert_int_equal(GROWTH({ 1, 10 }, { 3, 30 }, { 5, 50 }), 40);
	/* Only the last inventory has measured them. */
	assert_int_equal(GROWTH({ 90, 0 }, { 95, 0 }, { 100, 1000 }), 100);
}

/* How many holdings grow, of a process whose count is @count_at() its time. */
static size_t gains_of(enum holding_kind kind, uint64_t duration_ms,
		       uint32_t (*count_at)(uint64_t ms))
{
	struct gains gains = {};
	size_t count;

	for (uint64_t ms = 0; ms <= duration_ms; ms += 125) {
		struct inventory one = {};

		if (!gains_is_due(&gains, ms))
			continue;
		claim(&one, process(&one, "/", 7),
		      (struct claim){ .count = count_at(ms), .kind = kind });
		gains_add(&gains, &one, ms);
	}
	gains_find(&gains);
	count = gains.count;
	gains_free(&gains);
	return count;
}

static uint32_t two_a_second(uint64_t ms)
{
	return ms / 500;
}

static uint32_t start_up(uint64_t ms)
{
	return ms < 2000 ? ms : 2000;
}

static uint32_t at_random(uint64_t ms)
{
	static unsigned int seed = 1;

	return rand_r(&seed) % 100;
}

static void test_a_process_gains_only_if_it_goes_on(void **state)
{
	size_t false_alarms = 0;

	for (uint64_t ms = 4000; ms < 400000; ms += ms / 4) {
		assert_int_equal(gains_of(HOLDING_ZOMBIES, ms, two_a_second),
				 1);
		assert_int_equal(gains_of(HOLDING_DESCRIPTORS, ms, start_up),
				 0);
	}
	assert_int_equal(gains_of(HOLDING_DESCRIPTORS, 1900, start_up), 0);
	assert_int_equal(gains_of(HOLDING_MAPPINGS, 30000, two_a_second), 0);
	for (int i = 0; i < 1000; i++)
		false_alarms += gains_of(HOLDING_SOCKETS, 30000, at_random);
	assert_in_range(false_alarms, 0, 10);
}

static void test_words_and_commands(void **state)
{
	struct inventory all = {};
	uint32_t at = process(&all, "/user.slice", 412);
	struct holding_entry entry = { &all.holders[at], HOLDING_DESCRIPTORS };

	claim(&all, at, (struct claim){ .count = 99, .kind = entry.kind });
	assert_text(holder_describe(&all, entry.holder),
		    "app (pid 412) in /user.slice");
	assert_text(holding_describe(&all, &entry), "99 descriptors");

	entry.kind = HOLDING_TMPFS;
	claim(&all, at, (struct claim){ 0, 0, 1, 0, entry.kind, "/data" });
	assert_text(holding_command(&all, &entry),
		    "du -ahx -d 1 /proc/412/root/data/");
	claim(&all, at, (struct claim){ 0, 0, 2, 0, entry.kind, "/a;reboot" });
	assert_null(holding_command(&all, &entry));
	inventory_free(&all);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_an_item_goes_to_the_lowest_holder_of_all),
		cmocka_unit_test(test_a_deleted_file_leaves_its_mount_once),
		cmocka_unit_test(test_no_more_is_promised_than_is_used),
		cmocka_unit_test(test_growth_is_steady_and_above_noise),
		cmocka_unit_test(test_a_process_gains_only_if_it_goes_on),
		cmocka_unit_test(test_words_and_commands),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
