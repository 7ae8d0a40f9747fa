// SPDX-License-Identifier: GPL-2.0
/* Runs of pages, against an array that names each page's stack. */
#include <linux/sizes.h>

#include "base/budget.h"
#include "fixture.h"

#define PAGES 256
#define STACKS 4

/* Any page frames will do: none is touched. */
static unsigned long first_pfn(void)
{
	return MAX_ORDER_NR_PAGES;
}

static void allocate(struct kunit *test, unsigned int stack, unsigned long page,
		     unsigned long count)
{
	fixture_allocate(test, MEMALLOC_PAGE, fixture_stack(test, stack),
			 first_pfn() + page, count << PAGE_SHIFT);
}

static void expect_held(struct kunit *test, unsigned int stack, s64 pages,
			s64 runs)
{
	struct memalloc_totals held =
		fixture_held(test, fixture_stack(test, stack));

	KUNIT_EXPECT_EQ(test, held.bytes, pages << PAGE_SHIFT);
	KUNIT_EXPECT_EQ(test, held.objects, runs);
}

static void check_model(struct kunit *test, const u8 *model)
{
	unsigned int stack, page;
	s64 bytes;

	for (stack = 1; stack <= STACKS; stack++) {
		for (bytes = 0, page = 0; page < PAGES; page++)
			bytes += model[page] == stack ? PAGE_SIZE : 0;
		KUNIT_ASSERT_EQ(
			test,
			fixture_held(test, fixture_stack(test, stack)).bytes,
			bytes);
	}
}

static void matches_a_model(struct kunit *test)
{
	unsigned int step, count, page, to, stack;
	u8 model[PAGES] = {};

	for (step = 1; step <= 10000; step++) {
		count = BIT(fixture_random(test, 8));
		page = round_down(fixture_random(test, PAGES), count);
		to = round_down(fixture_random(test, PAGES), count);
		stack = fixture_random(test, 2 * STACKS + 2);
		if (stack >= 1 && stack <= STACKS) {
			allocate(test, stack, page, count);
			memset(model + page, stack, count);
		} else if (stack || to == page) {
			memalloc_tracker_pages_freed(first_pfn() + page,
						     ilog2(count));
			memset(model + page, 0, count);
		} else {
			memalloc_tracker_moved(first_pfn() + page,
					       first_pfn() + to, count);
			memcpy(model + to, model + page, count);
			memset(model + page, 0, count);
		}
		if (step % 100 == 0)
			check_model(test, model);
	}
	memalloc_tracker_pages_freed(first_pfn(), ilog2(PAGES));
	for (stack = 1; stack <= STACKS; stack++)
		expect_held(test, stack, 0, 0);
}

static void a_hole_makes_two_runs(struct kunit *test)
{
	allocate(test, 1, 0, 8);
	memalloc_tracker_pages_freed(first_pfn() + 7, 0);
	expect_held(test, 1, 7, 1);
	memalloc_tracker_pages_freed(first_pfn() + 2, 1);
	expect_held(test, 1, 5, 2);
	KUNIT_EXPECT_EQ(test, fixture_held(test, fixture_stack(test, 1)).allocs,
			1);
}

static void one_free_takes_many_runs(struct kunit *test)
{
	allocate(test, 1, 0, 1);
	allocate(test, 2, 2, 2);
	memalloc_tracker_pages_freed(first_pfn(), 2);
	expect_held(test, 1, 0, 0);
	expect_held(test, 2, 0, 0);
	KUNIT_EXPECT_EQ(test, fixture_losses(test).untracked_page_free_bytes,
			PAGE_SIZE);
}

static void a_move_replaces_the_movers_record(struct kunit *test)
{
	allocate(test, 1, 0, 1);
	allocate(test, 2, 9, 1);
	memalloc_tracker_moved(first_pfn(), first_pfn() + 9, 1);
	memalloc_tracker_pages_freed(first_pfn(), 0);
	expect_held(test, 1, 1, 1);
	expect_held(test, 2, 0, 0);
}

static void an_overlap_is_a_missed_free(struct kunit *test)
{
	allocate(test, 1, 0, 4);
	allocate(test, 2, 1, 1);
	expect_held(test, 1, 3, 2);
	KUNIT_EXPECT_EQ(
		test,
		fixture_losses(test).lost_bytes[MEMALLOC_LOST_MISSED_FREES],
		PAGE_SIZE);
}

/* Samples from all over 4 TB, and one from where a GPU's memory would be. */
static void costs_the_same_on_any_host(struct kunit *test)
{
	const unsigned long samples = 4096, step = (SZ_4G >> PAGE_SHIFT) / 4;
	size_t before = memalloc_budget_used(&memalloc_budget);
	unsigned long i;

	for (i = 0; i < samples; i++)
		allocate(test, 1, i * step, 1);
	allocate(test, 1, BIT(40), 2);
	expect_held(test, 1, samples + 2, samples + 1);
	KUNIT_EXPECT_LT(test, memalloc_budget_used(&memalloc_budget),
			before + SZ_1M);
	for (i = 0; i < samples; i++)
		memalloc_tracker_pages_freed(first_pfn() + i * step, 0);
	expect_held(test, 1, 2, 1);
}

static void a_full_map_loses_a_whole_run(struct kunit *test)
{
	struct memalloc_objects *map = &fixture_ledger(test)->pages.map;
	unsigned long groups = memalloc_pool_capacity(&map->pool), i;

	memalloc_budget_set_cap(&memalloc_budget,
				memalloc_budget_used(&memalloc_budget));
	/* One CPU, so that no record is left in another's magazine. */
	migrate_disable();
	for (i = 1; i < groups; i++)
		allocate(test, 1, PAGES + (i << MEMALLOC_GROUP_ORDER), 1);
	allocate(test, 2, 0, 128);
	allocate(test, 3, 0, 64);
	migrate_enable();
	expect_held(test, 2, 0, 0);
	expect_held(test, 3, 64, 1);
	KUNIT_EXPECT_EQ(test,
			fixture_losses(test).lost_bytes[MEMALLOC_LOST_OBJECTS],
			128 * PAGE_SIZE);
}

static struct kunit_case cases[] = { KUNIT_CASE(matches_a_model),
				     KUNIT_CASE(a_hole_makes_two_runs),
				     KUNIT_CASE(one_free_takes_many_runs),
				     KUNIT_CASE(
					     a_move_replaces_the_movers_record),
				     KUNIT_CASE(an_overlap_is_a_missed_free),
				     KUNIT_CASE(costs_the_same_on_any_host),
				     KUNIT_CASE(a_full_map_loses_a_whole_run),
				     {} };

FIXTURE_SUITE(pages, cases);
