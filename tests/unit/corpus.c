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

struct tally {
	/* By status. */
	unsigned int clean[STATUS_INCONCLUSIVE + 1],
		leaky[STATUS_INCONCLUSIVE + 1];
	unsigned int clean_count, leaky_count, ranked_first;
};

static char *read_evidence(const char *name)
{
	char *path = alloc_printf(CORPUS "/%s.gz", name);
	char *text = alloc_zeroed(EVIDENCE_MAX_BYTES, 1);
	gzFile file = gzopen(path, "r");

	if (!file)
		fail_msg("%s is not recorded", name);
	assert_in_range(gzread(file, text, EVIDENCE_MAX_BYTES), 1,
			EVIDENCE_MAX_BYTES - 1);
	gzclose(file);
	free(path);
	return text;
}

static bool is_first(const struct judgement *judgement, const char *culprit)
{
	bool found = false;
	regex_t pattern;

	assert_int_equal(regcomp(&pattern, culprit, REG_EXTENDED | REG_NOSUB),
			 0);
	if (judgement->leaks + judgement->doubts) {
		const struct stack *stack = judgement->opinions->life->stack;

		for (uint32_t i = 0; i < stack->depth; i++)
			found |= !regexec(&pattern, stack->frames[i]->symbol, 0,
					  NULL, 0);
	}
	regfree(&pattern);
	return found;
}

static void explain(const struct judgement *judgement, const char *name)
{
	printf("# %s: status %d, thresholds %u and %u, unexplained %#x\n", name,
	       judgement->status, judgement->events_for_doubt,
	       judgement->events_for_leak, judgement->unexplained);
	for (size_t i = 0; i < judgement->count; i++) {
		const struct opinion *opinion = &judgement->opinions[i];
		const struct life *life = opinion->life;

		if (!opinion->confidence &&
		    (opinion->is_cache || opinion->signs.events < 3))
			continue;
		printf("#   %u %-4s %s, %u events, lifetime %u: %s\n#     ",
		       opinion->finding, confidence_names[opinion->confidence],
		       stack_owner(life->stack)->symbol, opinion->signs.events,
		       opinion->lifetime, opinion->reason ?: "");
		for (unsigned int step = 0;
		     step <= watch_steps(judgement->watch); step++)
			printf(" %u", life->alive[step]);
		putchar('\n');
	}
}

static void judge_scenario(struct tally *tally, const char *name,
			   const char *culprit, bool explains)
{
	struct profile *profile = profile_new();
	char *text = read_evidence(name);
	struct judgement judgement;
	struct watch watch;

	assert_int_equal(evidence_parse(text, &watch, profile), 0);
	judgement_make(&judgement, &watch);
	if (explains)
		explain(&judgement, name);
	if (!strcmp(culprit, "-")) {
		tally->clean_count++;
		tally->clean[judgement.status]++;
	} else {
		tally->leaky_count++;
		tally->leaky[judgement.status]++;
		tally->ranked_first += is_first(&judgement, culprit);
	}
	judgement_free(&judgement);
	watch_free(&watch);
	profile_free(profile);
	free(text);
}

static void judge_set(const char *wanted)
{
	char line[256], name[64], set[8], culprit[128];
	FILE *index = fopen(CORPUS "/index", "r");
	struct tally tally = {};

	while (fgets(line, sizeof(line), index)) {
		if (*line != '#' &&
		    sscanf(line, "%63s %7s %127s", name, set, culprit) == 3 &&
		    !strcmp(set, wanted))
			judge_scenario(&tally, name, culprit,
				       !strcmp(getenv("EXPLAIN") ?: "", set));
	}
	fclose(index);
	printf("# %s: by status 0 1 3, %u clean: %u %u %u; %u leaky: %u %u %u; %u ranked first\n",
	       wanted, tally.clean_count, tally.clean[STATUS_OK],
	       tally.clean[STATUS_LEAK], tally.clean[STATUS_INCONCLUSIVE],
	       tally.leaky_count, tally.leaky[STATUS_OK],
	       tally.leaky[STATUS_LEAK], tally.leaky[STATUS_INCONCLUSIVE],
	       tally.ranked_first);
	assert_true(tally.clean_count >= 10 && tally.leaky_count >= 10);
	assert_int_equal(tally.clean[STATUS_LEAK], 0);
	assert_true(10 * tally.clean[STATUS_INCONCLUSIVE] <= tally.clean_count);
	assert_int_equal(tally.leaky[STATUS_OK], 0);
	assert_true(10 * tally.ranked_first >= 9 * tally.leaky_count);
}

static void test_the_set_that_was_tuned_on(void **state)
{
	judge_set("tune");
}

static void test_the_set_that_was_held_out(void **state)
{
	judge_set("test");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_set_that_was_tuned_on),
		cmocka_unit_test(test_the_set_that_was_held_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
