// SPDX-License-Identifier: GPL-2.0
/* The object table and its pool, against a plain array. */
#include <linux/kthread.h>

#include "base/budget.h"
#include "fixture.h"
#include "tables/compaction.h"

#define KEYS 4096

static struct memalloc_objects *table_of(struct kunit *test)
{
	return &((struct fixture *)test->priv)->ledger->objects;
}

static bool add(struct memalloc_objects *objects, unsigned long key, u64 what,
		u64 *stale)
{
	unsigned long flags = memalloc_guard_take();
	bool added = memalloc_objects_add(
		objects, key, (struct memalloc_record){ .what = what }, stale);

	memalloc_guard_drop(flags);
	return added;
}

static u64 take(struct memalloc_objects *objects, unsigned long key,
		size_t size)
{
	unsigned long flags = memalloc_guard_take();
	u64 what = memalloc_objects_take(objects, key, size).what;

	memalloc_guard_drop(flags);
	return what;
}

static void sum_record(void *sum, unsigned long key,
		       struct memalloc_record record)
{
	*(u64 *)sum += record.what;
}

static void widen(struct memalloc_objects *objects, unsigned int times)
{
	while (times--)
		memalloc_hash_fit(
			&objects->hash,
			2UL << (BITS_PER_LONG -
				rcu_dereference_raw(objects->hash.buckets)
					->shift));
}

static void matches_a_model(struct kunit *test)
{
	u64 *model = kunit_kcalloc(test, KEYS, sizeof(*model), GFP_KERNEL);
	struct memalloc_objects *objects = table_of(test);
	u64 step, stale, expected = 0, walked = 0;
	unsigned long i;

	KUNIT_ASSERT_NOT_NULL(test, model);
	for (step = 1; step <= 30000; step++) {
		i = fixture_random(test, KEYS);
		if (fixture_random(test, 2)) {
			KUNIT_ASSERT_TRUE(test,
					  add(objects, 8 * i, step, &stale));
			KUNIT_ASSERT_EQ(test, stale, model[i]);
			model[i] = step;
		} else {
			KUNIT_ASSERT_EQ(test, take(objects, 8 * i, 0),
					model[i]);
			model[i] = 0;
		}
		if (step == 15000)
			widen(objects, 1);
	}
	for (i = 0; i < KEYS; i++)
		expected += model[i];
	memalloc_pool_walk(&objects->pool, sum_record, &walked);
	KUNIT_EXPECT_EQ(test, walked, expected);
}

static void leaves_another_size(struct kunit *test)
{
	u64 what = memalloc_record_what(64, 3), stale;

	KUNIT_ASSERT_TRUE(test, add(table_of(test), 8, what, &stale));
	KUNIT_EXPECT_EQ(test, take(table_of(test), 8, 32), 0);
	KUNIT_EXPECT_EQ(test, take(table_of(test), 8, 64), what);
}

static void refuses_when_full_and_recovers(struct kunit *test)
{
	struct memalloc_objects *objects = table_of(test);
	unsigned long count = 0;
	u64 stale;

	memalloc_budget_set_cap(&memalloc_budget,
				memalloc_budget_used(&memalloc_budget));
	/* One CPU, so that no record is left in another's magazine. */
	migrate_disable();
	while (add(objects, 8 * count, 1, &stale))
		count++;
	KUNIT_EXPECT_EQ(test, count, memalloc_pool_capacity(&objects->pool));
	KUNIT_EXPECT_EQ(test, take(objects, 0, 0), 1);
	KUNIT_EXPECT_TRUE(test, add(objects, 8 * count, 1, &stale));
	migrate_enable();
}

struct churn {
	struct memalloc_objects *objects;
	struct completion started;
	unsigned long wrong;
};

static int churn_keys(void *data)
{
	struct churn *churn = data;
	unsigned long i;
	u64 stale;

	complete(&churn->started);
	do {
		for (i = 0; i < KEYS; i++)
			churn->wrong +=
				!add(churn->objects, 8 * i, i + 1, &stale) ||
				stale;
		for (i = 0; i < KEYS; i++)
			churn->wrong += take(churn->objects, 8 * i, 0) != i + 1;
		cond_resched();
	} while (!kthread_should_stop());
	return 0;
}

static void loses_nothing_while_it_grows(struct kunit *test)
{
	struct churn churn = { .objects = table_of(test) };
	struct task_struct *thread;

	init_completion(&churn.started);
	thread = kthread_run(churn_keys, &churn, "memalloc_churn");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);
	wait_for_completion(&churn.started);
	widen(churn.objects, 2);
	kthread_stop(thread);
	KUNIT_EXPECT_EQ(test, churn.wrong, 0);
}

/* One record in a thousand outlives the burst, so nearly every block has one. */
static void gives_a_burst_back_while_in_use(struct kunit *test)
{
	const unsigned long burst = 400000, first = 8 * KEYS;
	struct churn churn = { .objects = table_of(test) };
	struct memalloc_objects *objects = churn.objects;
	size_t before = memalloc_pool_capacity(&objects->pool);
	struct task_struct *thread;
	unsigned long i, wrong = 0;
	u64 stale;

	/* This test is the only refill, so that it never runs out. */
	objects->pool.growth = NULL;
	for (i = 0; i < burst; i++) {
		wrong += !add(objects, first + 8 * i, i + 1, &stale);
		if (i % KEYS == 0)
			memalloc_pool_refill(&objects->pool);
	}
	for (i = 0; i < burst; i++) {
		if (i % 1000)
			take(objects, first + 8 * i, 0);
	}
	KUNIT_EXPECT_GT(test, memalloc_pool_capacity(&objects->pool), burst);

	init_completion(&churn.started);
	thread = kthread_run(churn_keys, &churn, "memalloc_churn");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);
	wait_for_completion(&churn.started);
	memalloc_objects_rehash(objects);
	memalloc_compact(objects);
	memalloc_hash_fit(&objects->hash, 0);
	kthread_stop(thread);

	for (i = 0; i < burst; i += 1000)
		wrong += take(objects, first + 8 * i, 0) != i + 1;
	KUNIT_EXPECT_EQ(test, wrong + churn.wrong, 0);
	KUNIT_EXPECT_LT(test, memalloc_pool_capacity(&objects->pool),
			2 * before);
}

static void packs_records(struct kunit *test)
{
	struct memalloc_record record = {
		memalloc_record_what(MEMALLOC_SIZE_MAX, MEMALLOC_SITES_MAX - 1),
		1000UL << 16 | 8191,
	};

	KUNIT_EXPECT_EQ(test, memalloc_record_size(record), MEMALLOC_SIZE_MAX);
	KUNIT_EXPECT_EQ(test, memalloc_record_site(record),
			MEMALLOC_SITES_MAX - 1);
	KUNIT_EXPECT_EQ(test, memalloc_record_cpu(record), 8191);
	KUNIT_EXPECT_EQ(test, memalloc_record_age(record, 1250), 250);
	KUNIT_EXPECT_EQ(test, memalloc_record_age(record, 999), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(matches_a_model),
	KUNIT_CASE(leaves_another_size),
	KUNIT_CASE(refuses_when_full_and_recovers),
	KUNIT_CASE(loses_nothing_while_it_grows),
	KUNIT_CASE(gives_a_burst_back_while_in_use),
	KUNIT_CASE(packs_records),
	{},
};

FIXTURE_SUITE(objects, cases);
