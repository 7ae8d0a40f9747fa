// SPDX-License-Identifier: GPL-2.0
/* What every suite starts from, and checks when it ends. */
#include <linux/module.h>
#include <linux/sizes.h>

#include "base/budget.h"
#include "fixture.h"

#define SEED 20261225

int fixture_init(struct kunit *test)
{
	struct fixture *fixture =
		kunit_kzalloc(test, sizeof(*fixture), GFP_KERNEL);

	if (!fixture)
		return -ENOMEM;
	test->priv = fixture;
	prandom_seed_state(&fixture->random, SEED);
	memalloc_filter_seed(SEED);
	memalloc_budget_set_cap(&memalloc_budget, SZ_64M);
	fixture->settings = memalloc_settings_defaults(NULL);
	fixture->ledger = memalloc_ledger_create(32);
	if (!fixture->settings || !fixture->ledger)
		return -ENOMEM;
	rcu_assign_pointer(memalloc_tracker.filter, &fixture->settings->filter);
	rcu_assign_pointer(memalloc_tracker.ledger, fixture->ledger);
	return 0;
}

void fixture_exit(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	if (!fixture)
		return;
	RCU_INIT_POINTER(memalloc_tracker.ledger, NULL);
	if (fixture->ledger)
		memalloc_ledger_retire(fixture->ledger);
	memalloc_settings_put(fixture->settings);
	KUNIT_EXPECT_EQ(test, memalloc_budget_used(&memalloc_budget), 0);
}

u32 fixture_random(struct kunit *test, u32 below)
{
	struct fixture *fixture = test->priv;

	return prandom_u32_state(&fixture->random) % below;
}

/* A made-up stack, the same for the same number. */
struct memalloc_stack *fixture_stack(struct kunit *test, unsigned long number)
{
	const unsigned long frames[] = { 0x1000, 0x2000 + number };
	const struct memalloc_trace trace = { frames, ARRAY_SIZE(frames) };
	struct fixture *fixture = test->priv;
	unsigned long flags = memalloc_guard_take();
	struct memalloc_stack *stack;

	stack = memalloc_stacks_intern(&fixture->ledger->stacks, &trace) ?:
			memalloc_stacks_stub(&fixture->ledger->stacks, &trace);
	memalloc_guard_drop(flags);
	return stack;
}

struct memalloc_saved_stack fixture_saved_stack(struct kunit *test,
						struct memalloc_stack *stack)
{
	const struct memalloc_ledger *ledger = fixture_ledger(test);

	return (struct memalloc_saved_stack){ stack, ledger->generation,
					      ledger->stack_sweeps,
					      stack->node.key, stack->id };
}

void fixture_allocate(struct kunit *test, enum memalloc_allocator allocator,
		      struct memalloc_stack *stack, unsigned long key,
		      size_t size)
{
	const struct memalloc_saved_stack saved =
		fixture_saved_stack(test, stack);
	struct memalloc_event event = { .key = key,
					.size = size,
					.saved = &saved };

	memalloc_tracker_allocated(allocator, &event);
}

/* What a stack holds, scaled by weight. */
struct memalloc_totals fixture_held(struct kunit *test,
				    const struct memalloc_stack *stack)
{
	struct memalloc_ledger *ledger = fixture_ledger(test);
	struct memalloc_totals sum = {}, part;
	struct memalloc_site *site;
	u32 slot;

	memalloc_counters_flush(&ledger->counters);
	memalloc_for_each_site(site, &ledger->sites, slot, MEMALLOC_NO_SITE) {
		if (site->key.stack->shown != stack)
			continue;
		part = memalloc_counters_read(site);
		sum.bytes += part.bytes * site->key.weight;
		sum.objects += part.objects * site->key.weight;
		sum.allocs += part.allocs * site->key.weight;
	}
	return sum;
}

struct memalloc_losses fixture_losses(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	struct memalloc_losses losses;

	memalloc_losses_sum(fixture->ledger->losses, &losses);
	return losses;
}

/* No hook is attached, so the settings can change in place. */
void fixture_set(struct kunit *test, const char *name, const char *value)
{
	struct memalloc_settings *settings =
		((struct fixture *)test->priv)->settings;
	struct memalloc_error error;

	KUNIT_ASSERT_EQ(test,
			memalloc_settings_change(settings, name, value, &error),
			0);
	KUNIT_ASSERT_EQ(test, memalloc_settings_seal(settings, &error), 0);
}

MODULE_DESCRIPTION("KUnit suites for memalloc");
MODULE_LICENSE("GPL");
