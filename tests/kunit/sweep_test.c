// SPDX-License-Identifier: GPL-2.0
/* What a sweep takes, and what it must leave. */
#include <linux/delay.h>
#include <linux/kthread.h>

#include "fixture.h"
#include "tracker/sweep.h"

#define BYTES 64
#define KEY(n) MEMALLOC_KEY_PERCPU(8 * (n) + 8)

static void allocate(struct kunit *test, unsigned long stack, unsigned long n)
{
	fixture_allocate(test, MEMALLOC_PERCPU, fixture_stack(test, stack),
			 KEY(n), BYTES);
}

static void allocate_as(struct kunit *test, unsigned long task, unsigned long n)
{
	snprintf(current->comm, sizeof(current->comm), "task%lu", task);
	allocate(test, 1, n);
}

/* The first finds out what is idle, and the second takes it. */
static void sweep_twice(struct kunit *test, bool short_of_room)
{
	memalloc_sweep(fixture_ledger(test), short_of_room);
	memalloc_sweep(fixture_ledger(test), short_of_room);
}

static void expect_sites(struct kunit *test, u32 count)
{
	KUNIT_EXPECT_EQ(test,
			memalloc_sites_count(&fixture_ledger(test)->sites),
			count);
}

static void keeps_the_held_and_the_past(struct kunit *test)
{
	struct memalloc_totals totals;
	unsigned long i;

	for (i = 0; i < 100; i++)
		allocate_as(test, i, i);
	for (i = 1; i < 100; i++)
		memalloc_tracker_freed(KEY(i), NULL);
	expect_sites(test, 100);
	sweep_twice(test, false);

	expect_sites(test, 2); /* The live one, and retired totals. */
	totals = fixture_held(test, fixture_stack(test, 1));
	KUNIT_EXPECT_EQ(test, totals.bytes, BYTES);
	KUNIT_EXPECT_EQ(test, totals.allocs, 100);
}

static void uses_slots_again_but_no_id(struct kunit *test)
{
	struct memalloc_sites *sites = &fixture_ledger(test)->sites;
	struct memalloc_site *site;
	unsigned long i;
	u32 slot = 1;

	sites->next_id = U32_MAX;
	for (i = 0; i < 10; i++) {
		allocate_as(test, i, 0);
		memalloc_tracker_freed(KEY(0), NULL);
	}
	sweep_twice(test, false);
	allocate_as(test, 5, 0);
	site = memalloc_sites_next(sites, &slot, MEMALLOC_NO_SITE);
	KUNIT_ASSERT_NOT_NULL(test, site);
	KUNIT_EXPECT_LT(test, site->slot, 10);
	KUNIT_EXPECT_EQ(test, site->id, U32_MAX + 11ULL);
}

static void leaves_what_a_report_has_open(struct kunit *test)
{
	struct memalloc_ledger *ledger = fixture_ledger(test);
	struct memalloc_view view;
	unsigned long i;

	for (i = 0; i < 10; i++) {
		if (i == 4)
			memalloc_view_open(&view, &ledger->views,
					   &ledger->sites);
		allocate_as(test, i, 0);
		memalloc_tracker_freed(KEY(0), NULL);
	}
	sweep_twice(test, true);
	expect_sites(test, 4 + 1);
	memalloc_view_close(&view);
	sweep_twice(test, false);
	expect_sites(test, 1);
}

static void takes_live_stacks_only_for_room(struct kunit *test)
{
	struct memalloc_stacks *stacks = &fixture_ledger(test)->stacks;
	unsigned long i;

	for (i = 1; i <= 10; i++)
		allocate(test, i, i);
	for (i = 2; i <= 10; i++)
		memalloc_tracker_freed(KEY(i), NULL);
	fixture_stack(test, 2)->retired = true;
	sweep_twice(test, false);
	KUNIT_EXPECT_EQ(test, stacks->count, 9);

	sweep_twice(test, true);
	/* The one that holds, and the newest. */
	KUNIT_EXPECT_EQ(test, stacks->count, 2);
	KUNIT_EXPECT_EQ(test, fixture_stack(test, 1)->id, 1);
	KUNIT_EXPECT_EQ(test, fixture_stack(test, 3)->id, 11);
}

static void a_saved_stack_can_be_swept(struct kunit *test)
{
	struct memalloc_saved_stack gone =
		fixture_saved_stack(test, fixture_stack(test, 1));
	struct memalloc_saved_stack kept =
		fixture_saved_stack(test, fixture_stack(test, 2));
	struct memalloc_event event = { .key = KEY(1),
					.size = BYTES,
					.saved = &gone };

	allocate(test, 2, 0);
	sweep_twice(test, true);
	fixture_stack(test, 3); /* It takes the room of the first. */
	memalloc_tracker_allocated(MEMALLOC_PERCPU, &event);
	event.key = KEY(2);
	event.saved = &kept;
	memalloc_tracker_allocated(MEMALLOC_PERCPU, &event);

	KUNIT_EXPECT_EQ(test,
			fixture_losses(test).lost_bytes[MEMALLOC_LOST_STACKS],
			BYTES);
	KUNIT_EXPECT_EQ(test, fixture_held(test, fixture_stack(test, 2)).bytes,
			2 * BYTES);
	KUNIT_EXPECT_EQ(test, fixture_held(test, fixture_stack(test, 3)).bytes,
			0);
}

static void gives_the_room_of_labels_back(struct kunit *test)
{
	struct memalloc_labels *labels = &fixture_ledger(test)->labels;
	unsigned long flags, i;
	char text[32];

	for (i = 0; i < 1000; i++) {
		snprintf(text, sizeof(text), "/pod%lu", i);
		flags = memalloc_guard_take();
		memalloc_labels_intern(labels, text);
		memalloc_guard_drop(flags);
	}
	KUNIT_EXPECT_EQ(test, atomic_read(&labels->count), 1000);
	sweep_twice(test, false);
	KUNIT_EXPECT_EQ(test, memalloc_arena_used(&labels->arena), 0);
}

struct visitor {
	struct kunit *test;
	unsigned long allocs;
};

/* Each site rests for a while of its own, so some are in use again when unhashed. */
static int visit_sites(void *data)
{
	struct visitor *visitor = data;

	while (!kthread_should_stop()) {
		allocate_as(visitor->test, fixture_random(visitor->test, 64),
			    0);
		visitor->allocs++;
		usleep_range(500, 1000);
		memalloc_tracker_freed(KEY(0), NULL);
	}
	return 0;
}

static void counts_exactly_beside_a_hook(struct kunit *test)
{
	struct visitor visitor = { test };
	struct memalloc_totals totals;
	struct task_struct *thread;
	unsigned int i;

	thread = kthread_run(visit_sites, &visitor, "memalloc_visit");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);
	for (i = 0; i < 60; i++)
		memalloc_sweep(fixture_ledger(test), false);
	kthread_stop(thread);
	sweep_twice(test, false);

	expect_sites(test, 1);
	totals = fixture_held(test, fixture_stack(test, 1));
	KUNIT_EXPECT_EQ(test, totals.objects, 0);
	KUNIT_EXPECT_EQ(test, totals.allocs, visitor.allocs);
}

static struct kunit_case cases[] = { KUNIT_CASE(keeps_the_held_and_the_past),
				     KUNIT_CASE(uses_slots_again_but_no_id),
				     KUNIT_CASE(leaves_what_a_report_has_open),
				     KUNIT_CASE(
					     takes_live_stacks_only_for_room),
				     KUNIT_CASE(a_saved_stack_can_be_swept),
				     KUNIT_CASE(gives_the_room_of_labels_back),
				     KUNIT_CASE(counts_exactly_beside_a_hook),
				     {} };

FIXTURE_SUITE(sweep, cases);
