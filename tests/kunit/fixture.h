/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_KUNIT_FIXTURE_H
#define MEMALLOC_KUNIT_FIXTURE_H

#include <kunit/test.h>
#include <linux/prandom.h>

#include "settings/settings.h"
#include "tables/guard.h"
#include "tracker/tracker.h"

/* An empty ledger behind the tracker, default settings and a seeded generator. */
struct fixture {
	struct memalloc_ledger *ledger;
	struct memalloc_settings *settings;
	struct rnd_state random;
};

int fixture_init(struct kunit *test);
void fixture_exit(struct kunit *test);

u32 fixture_random(struct kunit *test, u32 below);
struct memalloc_stack *fixture_stack(struct kunit *test, unsigned long number);
struct memalloc_saved_stack fixture_saved_stack(struct kunit *test,
						struct memalloc_stack *stack);
void fixture_allocate(struct kunit *test, enum memalloc_allocator allocator,
		      struct memalloc_stack *stack, unsigned long key,
		      size_t size);
struct memalloc_totals fixture_held(struct kunit *test,
				    const struct memalloc_stack *stack);
struct memalloc_losses fixture_losses(struct kunit *test);
void fixture_set(struct kunit *test, const char *name, const char *value);

static inline struct memalloc_ledger *fixture_ledger(struct kunit *test)
{
	return ((struct fixture *)test->priv)->ledger;
}

#define FIXTURE_SUITE(title, cases)                 \
	static struct kunit_suite title##_suite = { \
		.name = "memalloc_" #title,         \
		.init = fixture_init,               \
		.exit = fixture_exit,               \
		.test_cases = (cases),              \
	};                                          \
	kunit_test_suite(title##_suite)

#endif /* MEMALLOC_KUNIT_FIXTURE_H */
