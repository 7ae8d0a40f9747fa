// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Watches made-up populations, whose truth is known, through the whole way from
 * readings to a report.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/units.h"
#include "model/explanations.h"
#include "model/trend.h"
#include "output/text.h"
#include "output/verdict.h"
#include "store/evidence.h"
#include "support/capture.h"
#include "support/evidence.h"

#define OBJECT_BYTES 64
#define FOR_EVER 0
#define HOUR_MS (3600 * MS_PER_SECOND)

/* Objects are born at even times, from the start of the tracking. */
struct population {
	const char *owner;
	uint64_t period_ms;
	uint64_t life_ms;
	uint64_t lose_one_in;
	/* 0 is no limit. */
	uint64_t from_ms, until_ms;
	/* It was there before the tracking too. */
	bool is_full;
	enum memory_class class;
	/* Of its call in the function "caller". */
	uint64_t offset;
	/* Each object is larger than the last; or series as long as it was late. */
	bool is_resized, is_backlog;
	const char *comm, *cgroup;
	/* Its old objects are freed by code that has nothing in common with it. */
	bool is_freed_elsewhere;
};

static struct profile *profile;
static struct watch watch;
static struct judgement judgement;
static struct ranking ranking;
/* What /proc shows beyond the stacks, for each second. */
static int64_t hidden_bytes;

static int forget(void **state)
{
	ranking_free(&ranking);
	judgement_free(&judgement);
	watch_free(&watch);
	profile_free(profile);
	profile = NULL;
	return 0;
}

static struct site *site_of(const struct population *population, uint32_t id)
{
	const struct frame frames[] = {
		{ .symbol = population->owner },
		{ .symbol = "caller", .offset = population->offset },
		{ .symbol = "worker", .offset = population->offset ? 0 : id },
	};
	struct stack stack = { .id = id,
			       .module = "kernel",
			       .depth = ARRAY_SIZE(frames) };

	return profile_add_site(
		profile,
		&(struct site){
			.id = id,
			.stack = profile_add_stack(profile, &stack, frames),
			.class = population->class,
			.cache = "things",
			.comm = population->comm,
			.cgroup = population->cgroup,
		});
}

static const struct stack *freer_of(const struct population *population,
				    const struct stack *allocating)
{
	const struct frame frames[] = {
		{ .symbol = population->is_freed_elsewhere ? "collect" :
							     population->owner,
		  .offset = 8 },
		*allocating->frames[1],
	};

	return profile_add_stack(profile,
				 &(struct stack){ .id = ~allocating->id - 1,
						  .depth = ARRAY_SIZE(frames) },
				 frames);
}

static void count(const struct population *population, struct site *site,
		  uint64_t now_ms)
{
	uint64_t born_ms = population->from_ms + population->period_ms / 2;
	uint64_t start_ms = watch.has_begun ? watch.start_ms : UINT64_MAX;
	uint64_t until_ms = population->until_ms ?: UINT64_MAX;
	struct counts *counts = &site->counts;

	for (; born_ms <= now_ms && born_ms < until_ms;
	     born_ms += population->period_ms) {
		bool is_lost = population->lose_one_in &&
			       !(counts->allocs % population->lose_one_in);
		uint64_t life_ms = population->is_backlog ? born_ms :
							    population->life_ms;

		counts->allocs++;
		if (!is_lost && life_ms && born_ms + life_ms <= now_ms)
			continue;
		counts->objects++;
		site_cohorts(site)->objects[memalloc_cohort(
			born_ms, start_ms, watch.is.step_ms)]++;
	}
	counts->bytes = counts->objects * OBJECT_BYTES;
	if (population->is_resized)
		counts->bytes *= counts->allocs;
	counts->alloc_bytes = counts->allocs * OBJECT_BYTES;
	if (population->is_full)
		*ARRAY_APPEND(profile->old_freed, profile->old_freed_count) =
			(struct old_freed){
				.cache = "things",
				.by = freer_of(population, site->stack),
				.objects = (now_ms < population->life_ms ?
						    now_ms :
						    population->life_ms) /
					   population->period_ms,
			};
}

static void take_reading(const struct population *populations, uint64_t now_ms)
{
	struct balance *balance = &watch.balances[BALANCE_KERNEL];

	watch_prepare(&watch, now_ms);
	profile_begin_reading(profile);
	profile->elapsed_ms = now_ms;
	for (uint32_t i = 0; populations[i].owner; i++)
		count(&populations[i], site_of(&populations[i], i), now_ms);
	watch_add(&watch, profile);
	balance->is_measured = true;
	balance->is_whole = true;
	watch_note(&watch, balance->used,
		   hidden_bytes * (int64_t)now_ms / 1000);
}

static enum status judge(void)
{
	watch_add_scan(&watch, profile);
	judgement_make(&judgement, &watch, judgement_rules);
	judgement_rank(&judgement, &ranking, profile);
	return judgement.status;
}

static enum status run_within(const struct population *populations,
			      uint64_t duration_ms, uint64_t window_ms)
{
	forget(NULL);
	profile = profile_new();
	profile->page_size = 4096;
	profile->has_old_frees = true;
	watch_init(&watch, window_ms ?: duration_ms, WATCH_STEP_MIN_MS);
	watch.step_max_ms = window_ms / (WATCH_STEPS - 1);
	for (uint64_t ms = 0; ms < duration_ms;
	     ms += watch.is.step_ms - watch.is.duration_ms % watch.is.step_ms)
		take_reading(populations, ms);
	take_reading(populations, duration_ms);
	return judge();
}

#define RUN(seconds, ...)                                    \
	run_within((struct population[]){ __VA_ARGS__, {} }, \
		   1000ULL * (seconds), 0)

static const struct trend *trend(size_t rank)
{
	return &ranking.rows[rank].stack->trend;
}

static const char *owner(size_t rank)
{
	return stack_owner(ranking.rows[rank].stack)->symbol;
}

static const char *summary(void)
{
	static char text[2048];
	FILE *out = fmemopen(text, sizeof(text), "w");

	judge();
	verdict_of_leaks(out, &(struct leaks_report){
				      &judgement, &(struct gauges){}, &ranking,
				      "it", .status = judgement.status });
	fclose(out);
	return text;
}

static void test_a_steady_leak(void **state)
{
	assert_int_equal(RUN(30, { "leak", 100 }), STATUS_LEAK);
	assert_int_equal(trend(0)->verdict, VERDICT_GROWING);
	assert_int_equal(trend(0)->growth_bytes, 300 * OBJECT_BYTES);
	assert_float_equal(trend(0)->bytes_per_second, 10 * OBJECT_BYTES,
			   0.001);
	assert_contains(
		summary(),
		"Leak: 37.5 KiB a minute, from leak+0x0 [unknown].\nConfidence: high; ");
	assert_int_equal(RUN(2, { "leak", 50 }), STATUS_LEAK);
	assert_int_equal(RUN(30, { "leak", 1, 3000, .lose_one_in = 1000 }),
			 STATUS_LEAK);
}

static void test_a_slow_leak_says_how_long_to_watch(void **state)
{
	uint64_t needed_ms;

	assert_int_equal(RUN(60, { "leak", 15000 }), STATUS_INCONCLUSIVE);
	assert_int_equal(trend(0)->confidence, CONFIDENCE_LOW);
	assert_contains(summary(), "at 4 separate times");
	assert_contains(summary(), "-d 4m.");
	needed_ms = judgement_needed_ms(&judgement);
	assert_int_equal(RUN(needed_ms / MS_PER_SECOND, { "leak", 15000 }),
			 STATUS_LEAK);
}

/* Wherever the report has not said that it cannot see. */
static void test_the_slowest_rate_that_is_claimed_is_found(void **state)
{
	for (uint64_t seconds = 2; seconds <= 300; seconds = seconds * 5 / 2) {
		uint64_t period_ms = seconds * 200;
		struct population pool = { "pool", seconds, 2000 * seconds,
					   .is_full = true };
		struct population churn = { "churn", period_ms / 100,
					    period_ms / 2 };
		char *claim = alloc_printf("one allocation in %s.\n",
					   units_time(period_ms).text);

		assert_int_equal(RUN(seconds, churn), STATUS_OK);
		assert_contains(summary(), claim);
		assert_null(strstr(summary(), "leaves out"));
		assert_int_equal(RUN(seconds, pool), STATUS_OK);
		assert_contains(summary(), "That leaves out 1 stack ");
		churn.lose_one_in = 100;
		assert_int_not_equal(RUN(seconds, churn), STATUS_OK);
		for (uint64_t ms = 0; ms < period_ms / 2;
		     ms += period_ms / 20) {
			struct population leak = { "leak", period_ms,
						   .from_ms = ms };

			for (int elsewhere = 0; elsewhere < 2; elsewhere++) {
				pool.is_freed_elsewhere = elsewhere;
				assert_int_not_equal(RUN(seconds, leak, pool),
						     STATUS_OK);
				assert_string_equal(owner(0), "leak");
			}
		}
		free(claim);
	}
}

/* As a scan would have it. */
static enum status traced_to(enum root_kind kind)
{
	profile_add_note(profile, &profile->scan, "result", "");
	ranking.rows->stack->trend.root_kind = kind;
	return judge();
}

static void test_only_its_objects_clear_a_cache(void **state)
{
	assert_int_equal(RUN(30, { "inodes", 100, .class = CLASS_RECLAIMABLE }),
			 STATUS_INCONCLUSIVE);
	assert_contains(summary(), "Next: add --reclaim");
	assert_int_equal(traced_to(ROOT_CACHE), STATUS_OK);
	assert_int_equal(trend(0)->verdict, VERDICT_RECLAIMABLE);
	assert_int_equal(traced_to(ROOT_OTHER), STATUS_INCONCLUSIVE);
	assert_int_equal(traced_to(ROOT_PINNED_FILE), STATUS_LEAK);
	watch.is.reclaimed = true;
	assert_int_equal(traced_to(ROOT_UNKNOWN), STATUS_LEAK);
}

static void test_a_process_gets_five_minutes(void **state)
{
	assert_int_equal(RUN(30, { "anything", 100 }), STATUS_LEAK);
	assert_int_equal(traced_to(ROOT_PROCESS), STATUS_INCONCLUSIVE);
	assert_int_equal(judgement_needed_ms(&judgement), 300000);
	RUN(300, { "anything", 100 });
	assert_int_equal(traced_to(ROOT_PROCESS), STATUS_LEAK);
	assert_int_equal(RUN(30, { "copy_process", 100 }), STATUS_INCONCLUSIVE);
	assert_int_equal(traced_to(ROOT_OTHER), STATUS_LEAK);
}

static void test_lookalikes(void **state)
{
	assert_int_equal(RUN(30, { "pool", 100, 12000 }), STATUS_OK);
	assert_int_equal(trend(0)->verdict, VERDICT_CHURN);
	assert_int_equal(
		RUN(30, { "burst", 1, .from_ms = 20000, .until_ms = 20900 }),
		STATUS_OK);
	assert_int_equal(RUN(30, { "cache", 100, .until_ms = 18000 }),
			 STATUS_OK);
	assert_int_equal(trend(0)->verdict, VERDICT_LEVELLED_OFF);
}

static void test_a_pool_that_outlives_the_watch(void **state)
{
	assert_int_equal(RUN(25, { "pool", 200, 40000, .is_full = true }),
			 STATUS_OK);
	assert_int_equal(trend(0)->verdict, VERDICT_LEVELLED_OFF);
	assert_contains(trend(0)->reason, "older objects");
	assert_int_equal(RUN(60, { "leak", 15000 },
			     { "bystander", 12000, 90000, .is_full = true,
			       .until_ms = 1 }),
			 STATUS_INCONCLUSIVE);
	assert_int_equal(RUN(25, { "pool", 200, 40000, .is_full = true },
			     { "leak", 50 }),
			 STATUS_LEAK);
	assert_string_equal(owner(0), "leak");
	assert_int_equal(judgement.leaks, 1);
	assert_int_equal(RUN(25, { "pool", 50, 40000, .is_full = true },
			     { "leak", 100 }),
			 STATUS_LEAK);
	assert_int_equal(judgement.leaks + judgement.doubts, 1);
	assert_int_equal(RUN(25,
			     { "pool", 50, 40000, .is_full = true,
			       .is_freed_elsewhere = true },
			     { "leak", 100 }),
			 STATUS_INCONCLUSIVE);
	assert_int_equal(
		RUN(25, { "drain", 5, 40000, .is_full = true, .until_ms = 1 },
		    { "leak", 50 }),
		STATUS_INCONCLUSIVE);
}

static void test_late_readings_convict_no_pool(void **state)
{
	struct population pool[] = { { "pool", 20, 90000, .is_full = true },
				     {} };

	run_within(pool, 1, 0);
	take_reading(pool, 1000);
	take_reading(pool, 22000);
	take_reading(pool, 30000);
	assert_int_equal(judge(), STATUS_OK);
}

static void test_what_is_freed_can_still_grow(void **state)
{
	assert_int_equal(RUN(20, { "buffer", 500, 500, .is_resized = true }),
			 STATUS_LEAK);
	assert_int_equal(RUN(20, { "queue", 10, .is_backlog = true }),
			 STATUS_INCONCLUSIVE);
	assert_contains(
		summary(),
		"more come than go.\nNext: watch for longer, with -d 5m.");
	assert_int_equal(traced_to(ROOT_FREED), STATUS_INCONCLUSIVE);
	assert_int_equal(traced_to(ROOT_SPARE), STATUS_OK);
	assert_int_equal(RUN(300, { "queue", 100, .is_backlog = true }),
			 STATUS_LEAK);
}

static void test_a_program_that_loses_blocks_and_ends(void **state)
{
	for (uint64_t seconds = 1; seconds < 30; seconds *= 3) {
		RUN(seconds, { "forgetful", 1, 1, .lose_one_in = 10,
			       .from_ms = 1000 * seconds - 400,
			       .until_ms = 1000 * seconds - 300 });
		watch.pools[watch.series->pool].allocator = ALLOCATOR_HEAP;
		assert_int_equal(judge(), STATUS_OK);
		watch.is.has_ended = true;
		assert_int_equal(judge(), STATUS_INCONCLUSIVE);
		assert_contains(trend(0)->reason, "but never these");
	}
}

static int add_explanations(const char *text)
{
	FILE *file = fmemopen((char *)text, strlen(text), "r");
	int err = explanations_read(file, "mine");

	fclose(file);
	return err;
}

/* Read as one line, such a file would be a single comment. */
static void test_lines_that_end_in_cr_are_refused(void **state)
{
	capture_begin();
	assert_int_equal(add_explanations("# Ours.\r45s lease_new expires\r"),
			 -1);
	assert_contains(capture_end(), "mine:1: lines must end in LF or CR LF");
}

static void test_a_name_says_how_long_to_watch(void **state)
{
	assert_int_equal(RUN(30, { "inet_twsk_alloc", 100 }),
			 STATUS_INCONCLUSIVE);
	assert_contains(summary(),
			"for a minute.\nNext: watch for longer, with -d 90.");
	assert_int_equal(RUN(90, { "inet_twsk_alloc", 100, 60000 }), STATUS_OK);
	assert_int_equal(RUN(90, { "inet_twsk_alloc", 100 }), STATUS_LEAK);

	assert_int_equal(RUN(30, { "lease_new", 100 }), STATUS_LEAK);
	assert_int_equal(
		add_explanations(
			"\xef\xbb\xbf# Ours.\r\n\r\n"
			" 45s\tlease_old,lease_new  leases are %s short\r\n"),
		0);
	assert_int_equal(judge(), STATUS_INCONCLUSIVE);
	assert_contains(
		summary(),
		"; leases are %s short.\nNext: watch for longer, with -d 68.");
	assert_int_equal(add_explanations("soon f text\n"), -1);
	assert_int_equal(add_explanations("45s f\n"), -1);
	assert_int_equal(add_explanations("45s f, g text\n"), -1);
}

/* Each digit is what one run left; the first is the warm-up's. */
static enum status repeat(const char *left)
{
	unsigned int runs = strlen(left) - 1;
	struct site *site;

	forget(NULL);
	profile = profile_new();
	site = site_of(&(struct population){ "leak" }, 0);
	watch_init(&watch, 0, WATCH_STEP_MIN_MS);
	watch.is.by_runs = true;
	watch.is.runs = runs;
	for (unsigned int i = 0; i <= runs; i++)
		watch_add(&watch, profile);
	watch.has_stopped = true;
	for (int batch = runs; batch >= -1; batch--) {
		site->counts = (struct counts){};
		for (int i = 0; i <= (batch < 0 ? (int)runs : batch); i++)
			site->counts.objects += left[i] - '0';
		site->counts.bytes = OBJECT_BYTES * site->counts.objects;
		site->counts.allocs = site->counts.objects;
		if (batch >= 0)
			watch_add_survivors(&watch, profile, batch);
	}
	watch_add(&watch, profile);
	return judge();
}

static void test_what_runs_leave_behind(void **state)
{
	assert_int_equal(repeat("91111111111"), STATUS_LEAK);
	assert_float_equal(trend(0)->bytes_per_run, OBJECT_BYTES, 0.001);
	assert_int_equal(repeat("01111021111"), STATUS_LEAK);
	assert_int_equal(repeat("0111"), STATUS_LEAK);
	assert_int_equal(repeat("0101"), STATUS_INCONCLUSIVE);
	assert_int_equal(repeat("01010101010"), STATUS_INCONCLUSIVE);
	assert_int_equal(repeat("00000000099"), STATUS_OK);
	assert_int_equal(repeat("99990000000"), STATUS_OK);
	assert_int_equal(repeat("0000"), STATUS_OK);
	assert_int_equal(repeat("00010001000"), STATUS_OK);
	assert_true(judgement.is_faint);
	assert_int_equal(repeat("000100010001000100010001000100010"),
			 STATUS_LEAK);
}

static void test_the_rarest_run_that_is_claimed_is_found(void **state)
{
	for (unsigned int runs = 3; runs <= WATCH_STEPS; runs++) {
		char left[MEMALLOC_COHORTS + 1] = "";
		unsigned int period;

		assert_int_equal(repeat(memset(left, '0', runs + 1)),
				 STATUS_OK);
		assert_int_equal(sscanf(strstr(summary(), "one allocation in"),
					"one allocation in %u", &period),
				 1);
		for (unsigned int phase = 0; phase < period; phase++) {
			for (unsigned int i = 1; i <= runs; i++)
				left[i] = '0' + (i % period == phase);
			assert_int_not_equal(repeat(left), STATUS_OK);
		}
	}
}

static void test_many_stacks_take_more_events(void **state)
{
	static struct population many[2001] = { { "leak", 3500 } };
	static char names[ARRAY_SIZE(many)][8];

	assert_int_equal(run_within(many, 30000, 0), STATUS_LEAK);
	for (size_t i = 1; i + 1 < ARRAY_SIZE(many); i++) {
		snprintf(names[i], sizeof(names[i]), "%zu", i);
		many[i] = (struct population){ names[i], 1000,
					       .from_ms = 10 * i,
					       .until_ms = 10 * i + 1000 };
	}
	assert_int_equal(run_within(many, 30000, 0), STATUS_INCONCLUSIVE);
	assert_string_equal(owner(0), "leak");
}

static void test_one_cause_is_one_finding(void **state)
{
	assert_int_equal(RUN(30, { "head", 100, .offset = 1 },
			     { "body", 50, .offset = 2 }, { "other", 500 },
			     { "large_but_late", 1, .from_ms = 20000 }),
			 STATUS_LEAK);
	assert_int_equal(judgement.leaks, 2);
	assert_int_equal(judgement.doubts, 1);
	assert_string_equal(owner(0), "body");
	assert_string_equal(owner(1), "other");
	assert_string_equal(owner(2), "large_but_late");
	assert_string_equal(owner(3), "head");
	assert_int_equal(trend(3)->finding, 1);
}

static void give_holder(uint32_t id, const char *name, const char *line)
{
	struct stack *stack = profile_find_stack(profile, id);

	profile_add_note(profile, &profile->scan, "result", "");
	stack->trend.holder = profile_intern(profile, line);
	*ARRAY_APPEND(profile->held, profile->held_count) =
		(struct held_share){ stack, profile_intern(profile, name), 1 };
}

static void test_findings_never_merge_across_holders(void **state)
{
	RUN(30, { "head", 100, .offset = 1 }, { "body", 50, .offset = 2 },
	    { "tail", 200, .offset = 3 }, { "other", 75 });
	assert_contains(summary(), "Leak: 131.2 KiB a minute, from body");

	give_holder(0, "a (pid 1) in /a", "a (pid 1) in /a: 9 sockets");
	give_holder(1, "tmpfs at /b", "tmpfs at /b");
	give_holder(2, "a (pid 1) in /a", "a (pid 1) in /a: 9 descriptors");
	assert_contains(
		summary(),
		"Leak: 75.0 KiB a minute, from body+0x0 [unknown].\nHolder: tmpfs at /b.\nConfidence: ");
	assert_contains(summary(), "Next: find why tmpfs at /b keeps them.");
	assert_contains(summary(), "finding 1 of 3:");
	assert_string_equal(owner(1), "head");
	assert_string_equal(owner(2), "other");
	assert_string_equal(owner(3), "tail");
	assert_int_equal(trend(3)->finding, 2);

	/* One stale word among a few objects splits no finding. */
	profile_find_stack(profile, 2)->trend.holder = "several: a, for 83%";
	profile->held[2].share = 0.83;
	assert_contains(summary(), "finding 1 of 3:");

	profile_find_stack(profile, 0)->trend.holder = "several: a, for 40%";
	profile_find_stack(profile, 2)->trend.holder = "several: a, for 45%";
	profile->held[0].share = 0.4;
	profile->held[2].share = 0.45;
	assert_contains(summary(), "finding 1 of 3:");
}

static void test_two_containers_are_two_findings(void **state)
{
	struct population both[] = {
		{ "alloc_empty_file", 100, .offset = 1, .comm = "app",
		  .cgroup = "/a" },
		{ "buffer", 50, .offset = 2, .comm = "app", .cgroup = "/a" },
		{},
	};

	assert_int_equal(run_within(both, 30000, 0), STATUS_INCONCLUSIVE);
	assert_int_equal(judgement.doubts, 1);
	both[1].cgroup = "/b";
	assert_int_equal(run_within(both, 30000, 0), STATUS_LEAK);
	assert_int_equal(judgement.leaks, 1);
	assert_int_equal(judgement.doubts, 1);
}

static const char *first_block(void)
{
	static char text[2048];
	FILE *out = fmemopen(text, sizeof(text), "w");

	text_stacks(out, profile, &ranking, 1, NULL);
	fclose(out);
	return text;
}

static void test_the_holder_is_blamed_and_not_the_allocator(void **state)
{
	RUN(30, { "alloc_empty_file", 100, .comm = "applet" });
	assert_null(strstr(summary(), "Holder:"));
	assert_null(strstr(summary(), "command"));
	assert_contains(first_block(), " applet\nverdict ");

	give_holder(0, "a\nb (pid 7) in /", "a\nb (pid 7) in /: 9 descriptors");
	assert_contains(
		summary(),
		"leak.\nHolder: a\\x0ab (pid 7) in /: 9 descriptors.\n");
	assert_contains(
		summary(),
		"\nNext: find why a\\x0ab (pid 7) in / keeps them; they would be freed if it exited. To be sure, watch for longer, with -d 5m.\n");
	assert_contains(
		first_block(),
		" applet\n                    (the allocating task; see holder)\n");

	profile->held_count = 0;
	give_holder(0, "applet (pid 8) in /", "applet (pid 8) in /");
	assert_contains(first_block(), " applet\nverdict ");
	ranking.rows->stack->trend.holder = "several: applet (pid 8) in /, ...";
	assert_contains(summary(), "Next: see each holder's share");
}

static void test_a_leak_by_many_ways(void **state)
{
	struct population ways[21] = {};

	for (uint64_t i = 0; i + 1 < ARRAY_SIZE(ways); i++)
		ways[i] = (struct population){ "leak", 200, .from_ms = 1500 * i,
					       .until_ms = 1500 * i + 200 };
	assert_int_equal(run_within(ways, 30000, 0), STATUS_LEAK);
	assert_int_equal(judgement.leaks, 1);

	/* The ways that a scan clears lend no weight to the last one. */
	for (size_t i = 1; i < ranking.row_count; i++)
		ranking.rows[i].stack->trend.root_kind = ROOT_SPARE;
	assert_int_equal(traced_to(ROOT_OTHER), STATUS_OK);

	/* If one way is a suspect by itself, only that is traced, and it stands for all. */
	ways[0] = (struct population){ "leak", 100 };
	assert_int_equal(run_within(ways, 30000, 0), STATUS_LEAK);
	assert_int_equal(traced_to(ROOT_CACHE), STATUS_OK);
}

static void test_whatever_could_hide_a_leak_gives_3(void **state)
{
	uint64_t *const obstacles[] = { &watch.is.blind_spots,
					&watch.is.lost_events,
					&watch.is.missed_calls,
					&watch.is.has_failed };

	for (size_t i = 0; i < ARRAY_SIZE(obstacles); i++) {
		assert_int_equal(RUN(30, { "churn", 10, 5 }), STATUS_OK);
		*obstacles[i] = 1;
		assert_int_equal(judge(), STATUS_INCONCLUSIVE);
	}
	RUN(30, { "leak", 100 });
	watch.is.missed_frees = 1U << ALLOCATOR_SLAB;
	assert_int_equal(judge(), STATUS_INCONCLUSIVE);
	assert_int_equal(trend(0)->verdict, VERDICT_NONE);

	hidden_bytes = MIB;
	assert_int_equal(RUN(30, { "churn", 10, 5 }), STATUS_INCONCLUSIVE);
	hidden_bytes = 0;
	assert_contains(summary(),
			"no growing stack explains +30.0 MiB in kernel memory");
}

static void test_growth_beside_that_in_proc(void **state)
{
	struct balance *all = &watch.balances[BALANCE_KERNEL];
	struct balance *slab = &watch.balances[BALANCE_SLAB];
	char *line;

	RUN(30, { "leak", 100 });
	*all = (struct balance){ true, .used[WATCH_STEPS] = 1000,
				 .tracked[WATCH_STEPS] = 250 };
	*slab = (struct balance){ true, .used[WATCH_STEPS] = -100,
				  .tracked[WATCH_STEPS] = 50 };
	line = verdict_balance(&watch, 0);
	assert_string_equal(
		line,
		"The tracked stacks changed by +250 B, while all kernel memory (/proc/meminfo) changed by +1000 B. Of slab objects alone, that is +50 B and -100 B (/proc/slabinfo).");
	free(line);
}

static void test_a_service_forgets_and_goes_on(void **state)
{
	struct population late[] = {
		{ "leak", HOUR_MS / 4, .from_ms = 200 * HOUR_MS }, {}
	};
	struct population over[] = {
		{ "leak", HOUR_MS / 4, .until_ms = 100 * HOUR_MS }, {}
	};

	assert_int_equal(run_within(over, 224 * HOUR_MS, 24 * HOUR_MS),
			 STATUS_OK);
	assert_int_equal(run_within(late, 224 * HOUR_MS, 24 * HOUR_MS),
			 STATUS_LEAK);
	assert_in_range(watch.is.duration_ms, 12 * HOUR_MS, 25 * HOUR_MS);
	assert_int_equal(judgement.leaks, 1);
}

static void test_evidence_reads_back(void **state)
{
	struct profile *names = profile_new();
	char *written, *again;
	struct watch copy;

	RUN(25, { "pool", 200, 40000, .is_full = true },
	    { "leak", 5, 2000, 7 });
	written = evidence_text(&watch);
	assert_int_equal(evidence_parse(written, &copy, names), 0);
	assert_memory_equal(&copy.is, &watch.is, sizeof(watch.is));
	assert_memory_equal(copy.series[1].died, watch.series[1].died,
			    sizeof(copy.series->died));
	again = evidence_text(&copy);
	assert_string_equal(written, again);
	free(written);
	free(again);
	watch_free(&copy);
	profile_free(names);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_steady_leak),
		cmocka_unit_test(test_a_slow_leak_says_how_long_to_watch),
		cmocka_unit_test(
			test_the_slowest_rate_that_is_claimed_is_found),
		cmocka_unit_test(test_lookalikes),
		cmocka_unit_test(test_a_pool_that_outlives_the_watch),
		cmocka_unit_test(test_late_readings_convict_no_pool),
		cmocka_unit_test(test_what_is_freed_can_still_grow),
		cmocka_unit_test(test_a_program_that_loses_blocks_and_ends),
		cmocka_unit_test(test_only_its_objects_clear_a_cache),
		cmocka_unit_test(test_a_process_gets_five_minutes),
		cmocka_unit_test(test_lines_that_end_in_cr_are_refused),
		cmocka_unit_test(test_a_name_says_how_long_to_watch),
		cmocka_unit_test(test_what_runs_leave_behind),
		cmocka_unit_test(test_the_rarest_run_that_is_claimed_is_found),
		cmocka_unit_test(test_many_stacks_take_more_events),
		cmocka_unit_test(test_one_cause_is_one_finding),
		cmocka_unit_test(test_findings_never_merge_across_holders),
		cmocka_unit_test(test_two_containers_are_two_findings),
		cmocka_unit_test(
			test_the_holder_is_blamed_and_not_the_allocator),
		cmocka_unit_test(test_a_leak_by_many_ways),
		cmocka_unit_test(test_whatever_could_hide_a_leak_gives_3),
		cmocka_unit_test(test_growth_beside_that_in_proc),
		cmocka_unit_test(test_a_service_forgets_and_goes_on),
		cmocka_unit_test(test_evidence_reads_back),
	};

	return cmocka_run_group_tests(tests, NULL, forget);
}
