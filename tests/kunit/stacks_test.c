// SPDX-License-Identifier: GPL-2.0
/* The stack table, and the labels. */
#include "fixture.h"

#define PATHS 1024

static struct memalloc_stack *intern(struct kunit *test,
				     const unsigned long *frames,
				     unsigned int depth, unsigned int kind)
{
	const struct memalloc_trace trace = { frames, depth, kind };
	unsigned long flags = memalloc_guard_take();
	struct memalloc_stack *stack;

	stack = memalloc_stacks_intern(&fixture_ledger(test)->stacks, &trace);
	memalloc_guard_drop(flags);
	return stack;
}

/* A path's bits, below its top one, spell frames; so paths vary in length. */
static void matches_a_model(struct kunit *test)
{
	u32 *ids = kunit_kcalloc(test, PATHS, sizeof(*ids), GFP_KERNEL);
	unsigned int step, path, depth, known = 0;
	unsigned long frames[ilog2(PATHS)];
	struct memalloc_stack *stack;

	KUNIT_ASSERT_NOT_NULL(test, ids);
	for (step = 0; step < 5000; step++) {
		path = 2 + fixture_random(test, PATHS - 2);
		for (depth = 0; depth < ilog2(path); depth++)
			frames[depth] = 0x1000 + (path >> depth & 1);
		stack = intern(test, frames, depth, 0);
		KUNIT_ASSERT_NOT_NULL(test, stack);
		if (!ids[path])
			ids[path] = ++known;
		KUNIT_ASSERT_EQ(test, stack->id, ids[path]);
		KUNIT_ASSERT_MEMEQ(test, stack->frames, frames,
				   depth * sizeof(long));
	}
}

static void tells_equal_hashes_apart(struct kunit *test)
{
	const unsigned long one[] = { 1, 5 };
	const unsigned long other[] = { 2, memalloc_hash_mix(1, 5) -
						   memalloc_hash_mix(2, 0) };
	struct memalloc_stack *first = intern(test, one, 2, 0);
	struct memalloc_stack *second = intern(test, other, 2, 0);

	KUNIT_ASSERT_EQ(test, first->node.key, second->node.key);
	KUNIT_EXPECT_PTR_NE(test, first, second);
	KUNIT_EXPECT_PTR_EQ(test, intern(test, one, 2, 0), first);
	KUNIT_EXPECT_PTR_NE(
		test, intern(test, one, 2, MEMALLOC_STACK_INTERRUPT), first);
}

static void keeps_to_its_limit(struct kunit *test)
{
	struct memalloc_stacks *stacks = &fixture_ledger(test)->stacks;

	stacks->limit = 2;
	KUNIT_EXPECT_EQ(test, fixture_stack(test, 1)->shown->id, 1);
	KUNIT_EXPECT_EQ(test, fixture_stack(test, 2)->shown->id, 2);
	KUNIT_EXPECT_PTR_EQ(test, fixture_stack(test, 3)->shown,
			    stacks->unknown);
	KUNIT_EXPECT_EQ(test, fixture_stack(test, 3)->depth, 2);
	KUNIT_EXPECT_EQ(test, fixture_stack(test, 1)->shown->id, 1);
}

static void shows_only_the_depth_asked_for(struct kunit *test)
{
	const unsigned long one[] = { 1, 2, 3 }, other[] = { 1, 2, 4 };
	struct memalloc_stack *first, *second;

	fixture_ledger(test)->stacks.shown_depth = 2;
	first = intern(test, one, 3, 0);
	second = intern(test, other, 3, 0);
	KUNIT_EXPECT_PTR_NE(test, first, second);
	KUNIT_EXPECT_PTR_EQ(test, first->shown, second->shown);
	KUNIT_EXPECT_EQ(test, first->shown->depth, 2);
}

static void retires_a_departing_modules_stacks(struct kunit *test)
{
	const unsigned long frames[] = { (unsigned long)fixture_init + 1 };
	struct memalloc_stack *old = intern(test, frames, 1, 0), *new;
	struct memalloc_ledger *ledger = fixture_ledger(test);
	struct memalloc_symbol before, after;

	KUNIT_ASSERT_TRUE(test, memalloc_names_follow_module(
					&ledger->names, &ledger->stacks,
					THIS_MODULE, MODULE_STATE_GOING));
	new = intern(test, frames, 1, 0);
	KUNIT_ASSERT_PTR_NE(test, new, old);

	mutex_lock(&ledger->names.lock);
	memalloc_names_get(&ledger->names, new, 0, &after);
	memalloc_names_get(&ledger->names, old, 0, &before);
	mutex_unlock(&ledger->names.lock);
	KUNIT_EXPECT_STREQ(test, before.name, "fixture_init");
	KUNIT_EXPECT_TRUE(test, before.unloaded);
	KUNIT_EXPECT_FALSE(test, after.unloaded);
}

static void keeps_one_copy_of_a_label(struct kunit *test)
{
	struct memalloc_labels *labels = &fixture_ledger(test)->labels;
	unsigned long flags = memalloc_guard_take();
	const char *first = memalloc_labels_intern(labels, "dentry");
	const char *prefix = memalloc_labels_intern(labels, "dent");
	const char *again = memalloc_labels_intern(labels, "dentry");

	memalloc_guard_drop(flags);
	KUNIT_EXPECT_PTR_EQ(test, again, first);
	KUNIT_EXPECT_STREQ(test, first, "dentry");
	KUNIT_EXPECT_STREQ(test, prefix, "dent");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(matches_a_model),
	KUNIT_CASE(tells_equal_hashes_apart),
	KUNIT_CASE(keeps_to_its_limit),
	KUNIT_CASE(shows_only_the_depth_asked_for),
	KUNIT_CASE(retires_a_departing_modules_stacks),
	KUNIT_CASE(keeps_one_copy_of_a_label),
	{}
};

FIXTURE_SUITE(stacks, cases);
