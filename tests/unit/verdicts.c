// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the page makes of a series of readings.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "model/judgement.h"

#define POINTS 21

/* Readings a second apart. */
static enum verdict verdict_in(enum memory_class class,
			       uint64_t (*bytes_at)(uint64_t second),
			       double share_freed)
{
	struct row row = { &(struct stack){}, .classes = 1U << class };
	uint64_t bytes[POINTS];

	for (int i = 0; i < POINTS; i++)
		bytes[i] = bytes_at(i);
	row.counts.bytes = bytes[POINTS - 1];
	row.counts.objects = row.counts.bytes / 32;
	row.counts.alloc_bytes = (double)row.counts.bytes / (1 - share_freed);
	return judgement_of_totals(&row, bytes, POINTS);
}

#define verdict_of(...) verdict_in(CLASS_OTHER, __VA_ARGS__)

static uint64_t steady(uint64_t second)
{
	return 1000 * second;
}

static uint64_t slow(uint64_t second)
{
	return 32 * (second / 5);
}

static uint64_t after_a_burst(uint64_t second)
{
	return second ? 1000000 + 32 * second : 0;
}

static uint64_t levelling(uint64_t second)
{
	return steady(second < 14 ? second : 14);
}

static uint64_t sawtooth(uint64_t second)
{
	return steady(second % 7);
}

static uint64_t one_late_step(uint64_t second)
{
	return second > 18 ? 4096 : 0;
}

static uint64_t in_flight(uint64_t second)
{
	return second ? 900000 + second % 3 * 50000 : 0;
}

static uint64_t under_noise(uint64_t second)
{
	return steady(second) + second % 2 * 3000;
}

static void test_leaks_grow(void **state)
{
	assert_int_equal(verdict_of(steady, 0.75), VERDICT_GROWING);
	assert_int_equal(verdict_of(under_noise, 0.9), VERDICT_GROWING);
	assert_int_equal(verdict_of(slow, 0.999), VERDICT_GROWING);
	assert_int_equal(verdict_of(after_a_burst, 0), VERDICT_GROWING);
}

static void test_lookalikes_do_not(void **state)
{
	assert_int_equal(verdict_in(CLASS_RECLAIMABLE, steady, 0),
			 VERDICT_NONE);
	assert_int_equal(verdict_of(levelling, 0), VERDICT_LEVELLED_OFF);
	assert_int_equal(verdict_of(one_late_step, 0), VERDICT_LEVELLED_OFF);
	assert_int_not_equal(verdict_of(sawtooth, 0.7), VERDICT_GROWING);
	assert_int_equal(verdict_of(in_flight, 0.99), VERDICT_CHURN);
}

static uint64_t at_random(uint64_t second)
{
	static unsigned int seed = 1;

	return second ? 64 * (1 + rand_r(&seed) % 100) : 0;
}

static void test_noise_never_grows(void **state)
{
	for (int i = 0; i < 10000; i++)
		assert_int_equal(verdict_of(at_random, 0.99), VERDICT_CHURN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_leaks_grow),
		cmocka_unit_test(test_lookalikes_do_not),
		cmocka_unit_test(test_noise_never_grows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
