// SPDX-License-Identifier: GPL-2.0
/* The event path, from an event to a stack's totals. */
#include "base/budget.h"
#include "fixture.h"

#define KEYS 2048

/* More sites than a CPU's counter cache has slots. */
#define STACKS 80

struct modelled {
	u32 stack;
	u32 size;
};

static void allocate(struct kunit *test, unsigned int stack, unsigned long key,
		     size_t size)
{
	fixture_allocate(test, MEMALLOC_VMALLOC, fixture_stack(test, stack),
			 8 * key, size);
}

static s64 held_bytes(struct kunit *test, unsigned int stack)
{
	return fixture_held(test, fixture_stack(test, stack)).bytes;
}

static void matches_a_model(struct kunit *test)
{
	struct modelled *model;
	s64 bytes[STACKS] = {};
	unsigned int step, i;

	model = kunit_kcalloc(test, KEYS, sizeof(*model), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, model);
	for (step = 0; step < 20000; step++) {
		i = fixture_random(test, KEYS);
		if (model[i].size) {
			memalloc_tracker_freed(8 * i, NULL);
			bytes[model[i].stack] -= model[i].size;
			model[i].size = 0;
			continue;
		}
		model[i].stack = fixture_random(test, STACKS);
		model[i].size = 1 + fixture_random(test, BIT(1 + step % 16));
		allocate(test, model[i].stack, i, model[i].size);
		bytes[model[i].stack] += model[i].size;
	}
	for (i = 0; i < STACKS; i++)
		KUNIT_EXPECT_EQ(test, held_bytes(test, i), bytes[i]);
	for (i = 0; i < MEMALLOC_LOSSES; i++)
		KUNIT_EXPECT_EQ(test, fixture_losses(test).lost_count[i], 0);
}

static void filters_never_gate_frees(struct kunit *test)
{
	allocate(test, 1, 1, 64);
	fixture_set(test, "min_size", "128");
	allocate(test, 1, 2, 64);
	KUNIT_EXPECT_EQ(test, held_bytes(test, 1), 64);
	memalloc_tracker_freed(8, NULL);
	KUNIT_EXPECT_EQ(test, held_bytes(test, 1), 0);
}

static void a_reused_key_is_a_missed_free(struct kunit *test)
{
	allocate(test, 1, 1, 64);
	allocate(test, 2, 1, 32);
	KUNIT_EXPECT_EQ(test, held_bytes(test, 1), 0);
	KUNIT_EXPECT_EQ(test, held_bytes(test, 2), 32);
	KUNIT_EXPECT_EQ(
		test,
		fixture_losses(test).lost_bytes[MEMALLOC_LOST_MISSED_FREES],
		64);
}

/* Holding the guard is what an NMI that lands in the tracker finds. */
static void a_nested_event_is_counted(struct kunit *test)
{
	struct memalloc_stack *stack = fixture_stack(test, 1);
	unsigned long flags;

	allocate(test, 1, 1, 64);
	flags = memalloc_guard_take();
	fixture_allocate(test, MEMALLOC_VMALLOC, stack, 16, 32);
	memalloc_tracker_freed(8, NULL);
	memalloc_guard_drop(flags);
	KUNIT_EXPECT_EQ(test,
			fixture_losses(test).lost_bytes[MEMALLOC_LOST_OBJECTS],
			32);
	KUNIT_EXPECT_EQ(
		test,
		fixture_losses(test).lost_count[MEMALLOC_LOST_MISSED_FREES], 1);
}

static void a_call_from_before_a_reset_is_dropped(struct kunit *test)
{
	const struct memalloc_saved_stack stale = { .stack = ERR_PTR(-EFAULT) };
	struct memalloc_event event = { .key = 8, .size = 8, .saved = &stale };

	memalloc_tracker_allocated(MEMALLOC_VMALLOC, &event);
	KUNIT_EXPECT_EQ(test, memalloc_tracker_recorded(8), 0);
}

/* As when the rate changes between a hook's look at it and the tracker's. */
static void a_sample_weighs_what_it_was_drawn_at(struct kunit *test)
{
	const struct memalloc_saved_stack saved =
		fixture_saved_stack(test, fixture_stack(test, 1));
	struct memalloc_event event = {
		.key = 8, .size = 64, .saved = &saved, .weight = 3
	};

	fixture_set(test, "sample_bytes", "1048576");
	memalloc_tracker_allocated(MEMALLOC_VMALLOC, &event);
	KUNIT_EXPECT_EQ(test, held_bytes(test, 1), 3 * 64);
}

static void shrinking_keeps_the_stack(struct kunit *test)
{
	allocate(test, 1, 1, 65536);
	memalloc_tracker_shrunk(8, 4096);
	KUNIT_EXPECT_EQ(test, held_bytes(test, 1), 4096);
	memalloc_tracker_freed(8, NULL);
	KUNIT_EXPECT_EQ(test, held_bytes(test, 1), 0);
}

/* Each new stack needs a new site, and none can be added. */
static void bytes_outlast_owners_and_stacks(struct kunit *test)
{
	struct memalloc_ledger *ledger = ((struct fixture *)test->priv)->ledger;
	u32 count = ledger->sites.capacity + 100, i;
	struct memalloc_losses losses;

	memalloc_budget_set_cap(&memalloc_budget,
				memalloc_budget_used(&memalloc_budget));
	for (i = 0; i < count; i++)
		allocate(test, i, i, 8);
	losses = fixture_losses(test);
	KUNIT_EXPECT_GT(test, losses.lost_count[MEMALLOC_LOST_OWNERS], 0);
	KUNIT_EXPECT_GT(test, losses.lost_count[MEMALLOC_LOST_STACKS], 0);
	KUNIT_EXPECT_EQ(test, losses.lost_count[MEMALLOC_LOST_OBJECTS], 0);
	KUNIT_EXPECT_EQ(test, fixture_held(test, ledger->stacks.unknown).bytes,
			losses.lost_bytes[MEMALLOC_LOST_STACKS]);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(matches_a_model),
	KUNIT_CASE(filters_never_gate_frees),
	KUNIT_CASE(a_reused_key_is_a_missed_free),
	KUNIT_CASE(a_nested_event_is_counted),
	KUNIT_CASE(a_call_from_before_a_reset_is_dropped),
	KUNIT_CASE(a_sample_weighs_what_it_was_drawn_at),
	KUNIT_CASE(shrinking_keeps_the_stack),
	KUNIT_CASE(bytes_outlast_owners_and_stacks),
	{}
};

FIXTURE_SUITE(tracker, cases);
