// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Judges the watches that tests/corpus/record.sh recorded in a guest, and counts
 * the errors. With EXPLAIN=tune or EXPLAIN=test, it shows that set's suspects.
 */
#include <regex.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <zlib.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/units.h"
#include "model/judgement.h"
#include "support/evidence.h"

#define CORPUS TEST_DATA "/corpus"
#define EVIDENCE_MAX_BYTES (16 * MIB)
#define RULES_MAX 32

struct scenario {
	char name[64], set[8], culprit[128];
	bool is_leaky;
	struct profile *profile;
	struct watch watch;
};

static struct scenario *scenarios;
static size_t count;
static struct judgement judgement;

#define for_each_scenario(item)                                           \
	for (struct scenario *item = scenarios; item < scenarios + count; \
	     item++)

static void read_evidence(struct scenario *scenario)
{
	char *path = alloc_printf(CORPUS "/%s.gz", scenario->name);
	char *text = alloc_zeroed(EVIDENCE_MAX_BYTES, 1);
	gzFile file = gzopen(path, "r");

	if (!file)
		fail_msg("%s is not recorded", scenario->name);
	assert_in_range(gzread(file, text, EVIDENCE_MAX_BYTES), 1,
			EVIDENCE_MAX_BYTES - 1);
	scenario->profile = profile_new();
	assert_int_equal(
		evidence_parse(text, &scenario->watch, scenario->profile), 0);
	gzclose(file);
	free(path);
	free(text);
}

static int read_corpus(void **state)
{
	FILE *index = fopen(CORPUS "/index", "r");
	struct scenario next = {};
	char line[256];

	while (fgets(line, sizeof(line), index)) {
		if (*line == '#' || sscanf(line, "%63s %7s %127s", next.name,
					   next.set, next.culprit) != 3)
			continue;
		next.is_leaky = strcmp(next.culprit, "-");
		read_evidence(&next);
		*ARRAY_APPEND(scenarios, count) = next;
	}
	return fclose(index);
}

static int free_corpus(void **state)
{
	judgement_free(&judgement);
	for_each_scenario(scenario) {
		watch_free(&scenario->watch);
		profile_free(scenario->profile);
	}
	free(scenarios);
	return 0;
}

static enum status judge(const struct scenario *scenario,
			 const struct rule *rules)
{
	judgement_make(&judgement, &scenario->watch, rules);
	return judgement.status;
}

static bool is_first(const char *culprit)
{
	bool found = false;
	regex_t pattern;

	assert_int_equal(regcomp(&pattern, culprit, REG_EXTENDED | REG_NOSUB),
			 0);
	if (judgement.leaks + judgement.doubts) {
		const struct stack *stack = judgement.verdicts->series->stack;

		for (uint32_t i = 0; i < stack->depth; i++)
			found |= !regexec(&pattern, stack->frames[i]->symbol, 0,
					  NULL, 0);
	}
	regfree(&pattern);
	return found;
}

static void explain(const struct scenario *scenario)
{
	printf("# %s (%s): status %d%s after %s, a leak takes %u, unexplained %#x\n",
	       scenario->name, scenario->is_leaky ? "leaky" : "clean",
	       judgement.status, is_first(scenario->culprit) ? ", first" : "",
	       units_time(scenario->watch.is.duration_ms).text,
	       judgement.events_for_leak, judgement.unexplained);
	for_each_verdict(verdict, &judgement) {
		const struct stack_series *series = verdict->series;

		if (!verdict->confidence)
			continue;
		printf("#   %u %-4s %s, %u events, lifetime %u, root %d: %s\n#     ",
		       verdict->finding, confidence_names[verdict->confidence],
		       stack_owner(series->stack)->symbol,
		       verdict->growth.events, verdict->lifetime,
		       series->scan.root_kind,
		       series->scan.lost_objects ? "lost" :
		       verdict->reason		 ?:
						   "");
		for (unsigned int i = 0; i <= scenario->watch.is.steps; i++)
			printf(" %u", series->alive[i]);
		putchar('\n');
	}
}

struct tally {
	/* For the clean and the leaky: by status, and all. */
	unsigned int statuses[2][STATUS_INCONCLUSIVE + 1], all[2];
	unsigned int ranked_first;
};

static void judge_set(struct tally *sum, const char *set)
{
	struct tally tally = {};

	for_each_scenario(scenario) {
		enum status status;

		if (strcmp(scenario->set, set))
			continue;
		status = judge(scenario, judgement_rules);
		if (!strcmp(getenv("EXPLAIN") ?: "", set))
			explain(scenario);
		for (struct tally *to = &tally; to;
		     to = to == sum ? NULL : sum) {
			to->statuses[scenario->is_leaky][status]++;
			to->all[scenario->is_leaky]++;
			to->ranked_first += scenario->is_leaky &&
					    is_first(scenario->culprit);
		}
	}
	printf("# %s: by status 0 1 3, clean: %u %u %u; leaky: %u %u %u; %u ranked first\n",
	       set, tally.statuses[0][0], tally.statuses[0][1],
	       tally.statuses[0][3], tally.statuses[1][0], tally.statuses[1][1],
	       tally.statuses[1][3], tally.ranked_first);
}

static void test_the_error_rates(void **state)
{
	struct tally sum = {};

	judge_set(&sum, "tune");
	judge_set(&sum, "test");
	assert_true(sum.all[0] >= 40 && sum.all[1] >= 40);
	assert_int_equal(sum.statuses[0][STATUS_LEAK], 0);
	assert_int_equal(sum.statuses[1][STATUS_OK], 0);
	assert_in_range(sum.statuses[0][STATUS_INCONCLUSIVE] +
				sum.statuses[1][STATUS_INCONCLUSIVE],
			0, count / 10);
	assert_true(100 * sum.ranked_first >= 95 * sum.all[1]);
}

/* The service never scans, and some hosts allow no scan. */
static void forget_scans(void)
{
	for_each_scenario(scenario) {
		for (size_t i = 0; i < scenario->watch.series_count; i++)
			scenario->watch.series[i].scan = (struct scanned){};
	}
}

/* A scenario that gets a worse status without the rule; or NULL. */
static const char *decided_by(const struct rule *left)
{
	struct rule rules[RULES_MAX] = {}, *kept = rules;

	for (const struct rule *rule = judgement_rules; rule->apply; rule++) {
		if (rule != left)
			*kept++ = *rule;
	}
	for_each_scenario(scenario) {
		enum status with = judge(scenario, judgement_rules);
		enum status wrong = scenario->is_leaky ? STATUS_OK :
							 STATUS_LEAK;
		enum status without = judge(scenario, rules);

		if (with != without &&
		    (without == wrong ||
		     (without == STATUS_INCONCLUSIVE && with != wrong)))
			return scenario->name;
	}
	return NULL;
}

static void test_every_rule_decides_some_scenario(void **state)
{
	const char *decided[RULES_MAX] = {};
	unsigned int idle = 0;

	for (size_t i = 0; judgement_rules[i].apply; i++)
		decided[i] = decided_by(&judgement_rules[i]);
	forget_scans();
	for (size_t i = 0; judgement_rules[i].apply; i++) {
		decided[i] = decided[i] ?: decided_by(&judgement_rules[i]);
		printf("# %s decides %s\n", judgement_rules[i].name,
		       decided[i] ?: "nothing");
		idle += !decided[i];
	}
	assert_int_equal(idle, 0);
}

/* The names of the data file, and others that the kernel's own caches go by. */
static char *read_names(void)
{
	FILE *file =
		fopen(TEST_DATA "/../../userspace/model/explanations.txt", "r");
	char *names = alloc_string(
		"alloc_vmap_area,alloc_inode,alloc_buffer_head,__d_alloc,alloc_slab_obj_exts,__change_page_attr_set_clr");
	char line[1024], functions[1024];

	while (fgets(line, sizeof(line), file)) {
		if (*line != '#' && sscanf(line, "%*s %1023s", functions) == 1)
			alloc_append(&names, ",%s", functions);
	}
	fclose(file);
	return names;
}

static void test_no_name_makes_a_leak_clean(void **state)
{
	for_each_scenario(scenario) {
		char *names, *rest;
		const struct stack *stack;
		const char *name;
		uint32_t next = 0;

		if (!scenario->is_leaky ||
		    judge(scenario, judgement_rules) == STATUS_OK ||
		    !judgement.verdicts->confidence)
			continue;
		stack = judgement.verdicts->series->stack;
		names = read_names();
		rest = names;
		/* Each name is tried once, and each frame at least once. */
		for (; rest || next < stack->depth; next++) {
			struct frame *frame =
				(struct frame *)
					stack->frames[next % stack->depth];
			const char *own = frame->symbol;

			name = rest ? strsep(&rest, ",") : names;
			frame->symbol = profile_intern(scenario->profile, name);
			if (judge(scenario, judgement_rules) == STATUS_OK)
				fail_msg("%s is clean with %s for %s",
					 scenario->name, name, own);
			frame->symbol = own;
		}
		free(names);
	}
}

static void test_no_clean_host_is_a_leak_without_a_scan(void **state)
{
	unsigned int wrong = 0;

	forget_scans();
	for_each_scenario(scenario) {
		if (scenario->is_leaky ||
		    judge(scenario, judgement_rules) != STATUS_LEAK)
			continue;
		explain(scenario);
		wrong++;
	}
	assert_int_equal(wrong, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_error_rates),
		cmocka_unit_test(test_no_name_makes_a_leak_clean),
		/* These two forget the scans. */
		cmocka_unit_test(test_every_rule_decides_some_scenario),
		cmocka_unit_test(test_no_clean_host_is_a_leak_without_a_scan),
	};

	return cmocka_run_group_tests(tests, read_corpus, free_corpus);
}
