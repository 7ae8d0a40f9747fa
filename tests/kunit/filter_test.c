// SPDX-License-Identifier: GPL-2.0
/* Settings, filters and the sampler. */
#include "fixture.h"

static struct memalloc_settings *settings_of(struct kunit *test)
{
	return ((struct fixture *)test->priv)->settings;
}

static void reads_back_what_was_set(struct kunit *test)
{
	static const char *const rows[][3] = {
		{ "min_size", "4K", "4096" },
		{ "min_size", " 4kB ", "4096" },
		{ "max_size", "2MiB", "2097152" },
		{ "children", "Y", "1" },
		{ "allocators", "percpu, slab", "slab,percpu" },
		{ "owners", "none", "none" },
		{ "comm", "two words", "two words" },
		{ "module", "snd-hda", "snd_hda" },
		{ "frees_of", "7,9", "7,9" },
		{ "cgroup", "/sys/fs/cgroup", "/" },
	};
	const struct memalloc_setting *setting;
	char text[MEMALLOC_VALUE_MAX];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		fixture_set(test, rows[i][0], rows[i][1]);
		setting = memalloc_settings_find(rows[i][0]);
		setting->format(setting, settings_of(test), text);
		KUNIT_EXPECT_STREQ(test, text, rows[i][2]);
	}
}

static void refuses_with_a_reason(struct kunit *test)
{
	static const char *const rows[][2] = {
		{ "pid", "0" },
		{ "pid", "4194303" },
		{ "pid", "12x" },
		{ "min_size", "-1" },
		{ "min_size", "" },
		{ "min_size", "4Q" },
		{ "max_size", "99999999999999999999" },
		{ "max_size", "17000000T" },
		{ "allocators", "none" },
		{ "allocators", "slab,,page" },
		{ "depth", "129" },
		{ "comm", "sixteen_bytes_xx" },
		{ "comm", "a\tb" },
		{ "cgroup", "/no/such/group" },
		{ "frees_of", "1,0" },
		{ "no_such_setting", "1" },
	};
	struct memalloc_settings *copy;
	struct memalloc_error error;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		copy = memalloc_settings_copy(settings_of(test));
		KUNIT_ASSERT_NOT_NULL(test, copy);
		KUNIT_EXPECT_LT_MSG(test,
				    memalloc_settings_change(copy, rows[i][0],
							     rows[i][1],
							     &error),
				    0, "%s=%s", rows[i][0], rows[i][1]);
		KUNIT_EXPECT_NOT_NULL(test, strstr(error.text, rows[i][0]));
		memalloc_settings_put(copy);
	}
}

static void sizes_match_a_model(struct kunit *test)
{
	struct memalloc_filter *filter = &settings_of(test)->filter;
	unsigned int step;
	size_t size;

	for (step = 0; step < 2000; step++) {
		filter->min_size = fixture_random(test, 8);
		filter->max_size = fixture_random(test, 8);
		size = 1 + fixture_random(test, 8);
		KUNIT_ASSERT_EQ(test, memalloc_filter_wants_size(filter, size),
				size >= filter->min_size &&
					(!filter->max_size ||
					 size <= filter->max_size));
	}
}

static bool wants_current(struct kunit *test)
{
	bool wanted;

	preempt_disable();
	wanted = memalloc_filter_wants_task(&settings_of(test)->filter);
	preempt_enable();
	return wanted;
}

static void matches_tasks(struct kunit *test)
{
	char pid[16];

	fixture_set(test, "pid", "1");
	KUNIT_EXPECT_FALSE(test, wants_current(test));
	/* This thread descends from kthreadd. */
	fixture_set(test, "pid", "2");
	KUNIT_EXPECT_FALSE(test, wants_current(test));
	fixture_set(test, "children", "1");
	KUNIT_EXPECT_TRUE(test, wants_current(test));

	snprintf(pid, sizeof(pid), "%d", current->pid);
	fixture_set(test, "pid", pid);
	KUNIT_EXPECT_TRUE(test, wants_current(test));
	fixture_set(test, "comm", "another");
	KUNIT_EXPECT_FALSE(test, wants_current(test));
}

/* Sizes in a fixed cycle, which a sampler with a fixed stride would misjudge. */
static void samples_without_bias(struct kunit *test)
{
	static const u64 sizes[] = { 64, 192, 1000, 4096 };
	u64 estimates[ARRAY_SIZE(sizes)] = {}, weight;
	const u64 each = 50000;
	unsigned int step, i;

	preempt_disable();
	__this_cpu_write(memalloc_filter_random, 1);
	for (step = 0; step < each * ARRAY_SIZE(sizes); step++) {
		i = step % ARRAY_SIZE(sizes);
		weight = memalloc_filter_weight(4096, sizes[i]);
		estimates[i] += memalloc_filter_draw(weight) ? weight : 0;
	}
	preempt_enable();
	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		weight = 4096 / sizes[i];
		KUNIT_EXPECT_LE(test, abs((s64)(estimates[i] - each)),
				3 * int_sqrt(each * (weight - 1)));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(reads_back_what_was_set), KUNIT_CASE(refuses_with_a_reason),
	KUNIT_CASE(sizes_match_a_model),     KUNIT_CASE(matches_tasks),
	KUNIT_CASE(samples_without_bias),    {}
};

FIXTURE_SUITE(filter, cases);
