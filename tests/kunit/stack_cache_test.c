// SPDX-License-Identifier: GPL-2.0
/* Remembered stacks, on an array that stands in for the kernel's stack. */
#include "fixture.h"

#define FRAMES 8
#define PATHS BIT(FRAMES)
#define WORDS (3 * FRAMES)

static struct memalloc_stack_cache *cache_of(struct kunit *test)
{
	return &((struct fixture *)test->priv)->ledger->unwinder.cache;
}

/* Each bit is a return address, whose frame is two or three words long. */
static void lay_out(unsigned long *words, struct memalloc_check *checks,
		    unsigned int path)
{
	unsigned int slot = 0, i, bit;

	for (i = 0; i < FRAMES; i++) {
		bit = path >> i & 1;
		words[slot] = 0x1000 + bit;
		checks[i] = (struct memalloc_check){ words[slot],
						     slot * sizeof(long),
						     MEMALLOC_CHECK_SLOT };
		slot += 2 + bit;
	}
}

/* Returns the stack that was remembered; or remembers @stack, and returns NULL. */
static struct memalloc_stack *recall_or_add(struct kunit *test,
					    const void *base,
					    const struct memalloc_check *checks,
					    unsigned int count,
					    struct memalloc_stack *stack)
{
	unsigned long flags = memalloc_guard_take();
	struct memalloc_branch branch = {};
	const struct memalloc_cached_stack *cached;

	cached = memalloc_stack_cache_lookup(cache_of(test), base, &branch);
	if (!cached)
		memalloc_stack_cache_add(cache_of(test), &branch, checks, count,
					 stack);
	memalloc_guard_drop(flags);
	return cached ? cached->stack : NULL;
}

/* The words between slots keep what earlier stacks left there. */
static void matches_a_model(struct kunit *test)
{
	struct memalloc_check checks[FRAMES];
	unsigned long words[WORDS] = {};
	struct memalloc_stack *stack;
	bool seen[PATHS] = {};
	unsigned int step, path;

	for (step = 0; step < 3000; step++) {
		path = fixture_random(test, PATHS);
		stack = fixture_stack(test, path);
		lay_out(words, checks, path);
		KUNIT_ASSERT_PTR_EQ(
			test, recall_or_add(test, words, checks, FRAMES, stack),
			seen[path] ? stack : NULL);
		seen[path] = true;
	}
	memalloc_stack_cache_clear(cache_of(test));
	KUNIT_EXPECT_NULL(test,
			  recall_or_add(test, words, checks, FRAMES, stack));
}

static void a_pointer_is_relative_to_the_base(struct kunit *test)
{
	static const struct memalloc_check checks[] = {
		{ 0x1000, 0, MEMALLOC_CHECK_SLOT },
		{ 32, sizeof(long), MEMALLOC_CHECK_POINTER },
	};
	unsigned long here[] = { 0x1000, (unsigned long)here + 32 };
	unsigned long there[] = { 0x1000, (unsigned long)there + 32 };
	struct memalloc_stack *stack = fixture_stack(test, 1);

	KUNIT_EXPECT_NULL(test, recall_or_add(test, here, checks, 2, stack));
	KUNIT_EXPECT_PTR_EQ(test, recall_or_add(test, there, checks, 2, stack),
			    stack);
	there[1] += 16;
	KUNIT_EXPECT_NULL(test, recall_or_add(test, there, checks, 2, stack));
	/* Those checks did not describe it, so it was not added either. */
	KUNIT_EXPECT_NULL(test, recall_or_add(test, there, checks, 2, stack));
}

#define STACK_WORDS (THREAD_SIZE / sizeof(long))

/* Returns the address that a walk finds after a record at the top with that link. */
static unsigned long follow(unsigned long *stack, unsigned long link)
{
	struct memalloc_records_walk walk;

	stack[STACK_WORDS - 8] = link;
	walk = memalloc_records_start(stack + STACK_WORDS - 8);
	memalloc_records_step(&walk);
	return walk.address;
}

static void a_walk_stays_on_the_live_stack(struct kunit *test)
{
	unsigned long *stack = kunit_kmalloc(test, THREAD_SIZE, GFP_KERNEL);
	unsigned long top = (unsigned long)stack + THREAD_SIZE;
	const unsigned long address = -0x1000UL, end = MEMALLOC_RECORDS_END;

	KUNIT_ASSERT_NOT_NULL(test, stack);
	memset_l(stack, address, STACK_WORDS);
	KUNIT_EXPECT_EQ(test, follow(stack, top - 48), address);
	KUNIT_EXPECT_EQ(test, follow(stack, top - 16), address);
	KUNIT_EXPECT_EQ(test, follow(stack, top - 8), end);
	KUNIT_EXPECT_EQ(test, follow(stack, top - 47), end);
	KUNIT_EXPECT_EQ(test, follow(stack, top - 72), end);
	KUNIT_EXPECT_EQ(test, follow(stack, 0), end);
}

/* An interrupt's stack is not aligned to its size, so a record can straddle a multiple. */
static void a_walk_ends_at_a_multiple_of_the_stack_size(struct kunit *test)
{
	unsigned long *stack = kunit_kzalloc(test, 2 * THREAD_SIZE, GFP_KERNEL);
	struct memalloc_records_walk walk;

	KUNIT_ASSERT_NOT_NULL(test, stack);
	stack[STACK_WORDS - 1] = (unsigned long)stack;
	stack[1] = -0x1000UL;
	walk = memalloc_records_start(stack + STACK_WORDS - 1);
	memalloc_records_step(&walk);
	KUNIT_EXPECT_EQ(test, walk.address, MEMALLOC_RECORDS_END);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(matches_a_model),
	KUNIT_CASE(a_pointer_is_relative_to_the_base),
	KUNIT_CASE(a_walk_stays_on_the_live_stack),
	KUNIT_CASE(a_walk_ends_at_a_multiple_of_the_stack_size),
	{}
};

FIXTURE_SUITE(stack_cache, cases);
