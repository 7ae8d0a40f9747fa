// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the page makes of a series of readings, and check of a run's survivors.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "model/excuses.h"
#include "model/outline.h"
#include "model/survivors.h"

#define POINTS 21

/* Readings a second apart. */
static struct outline series(uint64_t (*bytes_at)(uint64_t second),
			     double share_freed)
{
	static uint64_t bytes[POINTS];
	uint64_t left = bytes_at(POINTS - 1);

	for (int i = 0; i < POINTS; i++)
		bytes[i] = bytes_at(i);
	return (struct outline){
		.bytes = bytes,
		.count = POINTS,
		.counts = { left, 10,
			    .alloc_bytes = (double)left / (1 - share_freed) },
	};
}

static enum verdict verdict_of(struct outline outline)
{
	return outline_judge(&outline);
}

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
	assert_int_equal(verdict_of(series(steady, 0.75)), VERDICT_GROWING);
	assert_int_equal(verdict_of(series(under_noise, 0.9)), VERDICT_GROWING);
	assert_int_equal(verdict_of(series(slow, 0.999)), VERDICT_GROWING);
	assert_int_equal(verdict_of(series(after_a_burst, 0)), VERDICT_GROWING);
}

static void test_lookalikes_do_not(void **state)
{
	struct outline outline = series(steady, 0);

	outline.class = CLASS_RECLAIMABLE;
	assert_int_equal(verdict_of(outline), VERDICT_RECLAIMABLE);
	outline.counts = (struct counts){};
	assert_int_equal(verdict_of(outline), VERDICT_CHURN);
	assert_int_equal(verdict_of(series(levelling, 0)),
			 VERDICT_LEVELLED_OFF);
	assert_int_equal(verdict_of(series(one_late_step, 0)),
			 VERDICT_LEVELLED_OFF);
	assert_int_not_equal(verdict_of(series(sawtooth, 0.7)),
			     VERDICT_GROWING);
	assert_int_equal(verdict_of(series(in_flight, 0.99)), VERDICT_CHURN);
}

static uint64_t at_random(uint64_t second)
{
	static unsigned int seed = 1;

	return second ? 64 * (1 + rand_r(&seed) % 100) : 0;
}

static void test_noise_never_grows(void **state)
{
	for (int i = 0; i < 10000; i++)
		assert_int_equal(verdict_of(series(at_random, 0.99)),
				 VERDICT_CHURN);
}

static struct profile *one_site(void)
{
	struct profile *profile = profile_new();
	struct site site = {
		.stack = profile_add_stack(profile, &(struct stack){}, NULL),
	};

	profile_add_site(profile, &site);
	return profile;
}

static void hold(struct profile *profile, struct ranking *ranking,
		 uint64_t objects)
{
	profile->sites[0]->counts =
		(struct counts){ 32 * objects, objects, .allocs = 1 };
	ranking_free(ranking);
	ranking_build(ranking, profile, BY_IDENTITY);
}

/* Each digit is what one batch left; the first is the warm-up's. */
static struct survival survive(const char *left)
{
	struct profile *profile = one_site();
	struct survivors survivors = { strlen(left) - 1, strlen(left) - 1 };
	struct ranking ranking = {};
	struct survival survival;
	uint64_t objects = 0;

	for (unsigned int batch = 0; left[batch]; batch++) {
		objects += left[batch] - '0';
		hold(profile, &ranking, objects);
		survivors_note(&survivors, batch, &ranking);
	}
	survival = survivors_judge(&survivors, &ranking.rows[0]);
	survivors_clear(&survivors);
	ranking_free(&ranking);
	profile_free(profile);
	return survival;
}

static void test_survivors(void **state)
{
	assert_int_equal(survive("91111111111").finding, FINDING_LEAK);
	assert_float_equal(survive("91111111111").trend.bytes_per_run, 32,
			   0.001);
	assert_int_equal(survive("01111021111").finding, FINDING_LEAK);
	assert_int_equal(survive("0111").finding, FINDING_LEAK);
	assert_int_equal(survive("0101").finding, FINDING_DOUBT);
	assert_int_equal(survive("01010101010").finding, FINDING_DOUBT);
	assert_int_equal(survive("00000000099").finding, FINDING_CLEAN);
	assert_int_equal(survive("99990000000").finding, FINDING_CLEAN);
	assert_int_equal(survive("0000").finding, FINDING_CLEAN);
}

static const char *excuse_for(const char *inner, const char *outer,
			      struct counts counts)
{
	const struct frame frames[] = { { .symbol = inner },
					{ .symbol = outer } };
	struct profile *profile = profile_new();
	const char *excuse = excuses_find(
		profile_add_stack(profile, &(struct stack){ .depth = 2 },
				  frames),
		&counts, 4);

	profile_free(profile);
	return excuse;
}

static void test_an_excuse_has_its_limit(void **state)
{
	struct counts few = { .objects = 8, .oldest_ms = 60000 };
	struct counts many = { .objects = 9, .oldest_ms = 90000 };

	assert_non_null(
		excuse_for("__vmalloc_node_range", "copy_process", few));
	assert_null(excuse_for("__vmalloc_node_range", "copy_process", many));
	assert_null(excuse_for("__vmalloc_node_range", "foo_probe", few));
	assert_non_null(excuse_for("inet_twsk_alloc", "tcp_time_wait", few));
	assert_null(excuse_for("inet_twsk_alloc", "tcp_time_wait", many));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_leaks_grow),
		cmocka_unit_test(test_lookalikes_do_not),
		cmocka_unit_test(test_noise_never_grows),
		cmocka_unit_test(test_survivors),
		cmocka_unit_test(test_an_excuse_has_its_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
