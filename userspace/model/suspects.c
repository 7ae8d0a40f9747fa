// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the lives that keep memory past their own usual lifetime, again and again.
 */
#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/judgement.h"

/* An age is usual while one in this many of those that reach it still die. */
#define USUAL_ONE_IN 10
/* A death's age is known to a step on each side. */
#define AGE_ERROR_STEPS 2
/* Of the innocent stacks with so many events, one in this many has one more. */
#define ODDS_PER_EVENT 3
/* The chance, for a whole watch, that an innocent one has enough for a leak. */
#define FALSE_LEAK_CHANCE 0.01
#define EVENTS_FOR_LEAK_MIN 6
/* A worker that runs late moves a run's allocation into the next batch. */
#define BATCHES_PER_SPARE 8
/* The kernel's own pools renew an object now and then, so a doubt takes one in so many. */
#define BATCHES_PER_DOUBT 5
#define LAST_MOMENTS_MS 3000

/* All the lives of one kind, as one. */
struct kind {
	struct life sum;
	bool has_leak;
};

static unsigned int usual_lifetime(const struct watch *watch,
				   const struct life *life)
{
	unsigned int steps = watch->is.steps;
	uint64_t died = 0, outlived = 0;

	for (unsigned int age = WATCH_STEPS + 1; age--;) {
		died += life->died[age];
		if (steps > age + AGE_ERROR_STEPS)
			outlived += life->alive[steps - age - AGE_ERROR_STEPS];
		if (died && died * USUAL_ONE_IN >= died + outlived)
			return age + age / 4 + AGE_ERROR_STEPS;
	}
	/* What dies between two readings is never seen alive. */
	return !watch->is.by_runs && life->counts.allocs > life->counts.objects;
}

void suspects_learn_lifetimes(struct judgement *judgement)
{
	for_each_opinion(opinion, judgement)
		opinion->lifetime =
			usual_lifetime(judgement->watch, opinion->life);
}

static struct signs signs_of_survivors(const struct watch *watch,
				       const struct life *life,
				       unsigned int lifetime)
{
	struct signs signs = {
		.steps = watch->is.steps - MIN(lifetime, watch->is.steps),
		.has_gaps = watch->is.by_runs,
	};

	/* A young cohort that has no survivor will have no overdue one either. */
	while (signs.steps < watch->is.steps && !life->alive[signs.steps + 1])
		signs.steps++;
	for (unsigned int i = 1; i <= signs.steps; i++)
		signs.gains[i] = life->alive[i];
	signs_read(&signs);
	return signs;
}

static enum confidence grade(const struct judgement *judgement,
			     const struct signs *signs)
{
	unsigned int steps = judgement->watch->is.steps;
	unsigned int span = signs_span(signs);

	if (signs->course == COURSE_STOPPED || 4 * span < steps ||
	    signs->events < judgement->events_for_doubt ||
	    judgement->is_too_short)
		return CONFIDENCE_NONE;
	if (signs->events >= judgement->events_for_leak && 2 * span >= steps &&
	    signs->course == COURSE_STEADY)
		return CONFIDENCE_HIGH;
	return CONFIDENCE_LOW;
}

void suspects_by_survivors(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;
	unsigned int steps = watch->is.steps;
	double trials = 1;

	for_each_opinion(opinion, judgement) {
		double records = 0;

		for (unsigned int i = 0; i <= WATCH_STEPS; i++)
			records += opinion->life->alive[i];
		opinion->scale = watch_units_held(watch, opinion->life) /
				 MAX(records, 1);
		opinion->signs = signs_of_survivors(watch, opinion->life,
						    opinion->lifetime);
		trials += !!opinion->signs.events;
	}
	/* The more stacks keep anything, the more events one of them has by chance. */
	judgement->events_for_leak =
		MAX(ceil(log(trials / FALSE_LEAK_CHANCE) / log(ODDS_PER_EVENT)),
		    EVENTS_FOR_LEAK_MIN);
	judgement->events_for_doubt = JUDGEMENT_EVENTS_MIN;
	if (watch->is.by_runs) {
		judgement->events_for_leak =
			MIN(judgement->events_for_leak,
			    steps - steps / BATCHES_PER_SPARE);
		judgement->events_for_doubt =
			MAX(MIN(JUDGEMENT_EVENTS_MIN, howmany(steps, 2)),
			    steps / BATCHES_PER_DOUBT);
	}
	for_each_opinion(opinion, judgement) {
		opinion->confidence = grade(judgement, &opinion->signs);
		judgement->is_faint |= !opinion->confidence &&
				       opinion->signs.events > 1 &&
				       opinion->signs.course != COURSE_STOPPED;
	}
}

/* A program's last frees come at every age, and would excuse what they miss. */
void suspects_by_remains(struct judgement *judgement)
{
	if (!judgement->watch->is.has_ended)
		return;
	for_each_opinion(opinion, judgement) {
		struct signs all =
			signs_of_survivors(judgement->watch, opinion->life, 0);

		if (opinion->confidence == CONFIDENCE_HIGH ||
		    grade(judgement, &all) != CONFIDENCE_HIGH ||
		    3 * signs_gain(&all, 1, all.steps / 2) <
			    signs_gain(&all, 1, all.steps))
			continue;
		opinion->signs = all;
		opinion->lifetime = 0;
		opinion->confidence = CONFIDENCE_HIGH;
	}
}

/* A buffer that is made anew, ever larger, has no old survivors. Nor has a queue. */
void suspects_by_total(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;

	for_each_opinion(opinion, judgement) {
		const struct life *life = opinion->life;
		struct signs signs =
			signs_of_floor(life->bytes, watch->is.steps);
		enum confidence confidence = grade(judgement, &signs);
		bool is_resized = life->counts.objects < signs.events;

		/* The series ends with the watch. Reclaim or waiting may have undone it. */
		if (confidence <= opinion->confidence ||
		    2 * (int64_t)life->counts.bytes <
			    life->bytes[watch->is.steps] ||
		    (watch->is.has_ages &&
		     life->counts.allocs <= life->counts.objects))
			continue;
		opinion->signs = signs;
		opinion->scale = watch_units_held(watch, life) /
				 (double)life->counts.bytes;
		opinion->confidence = confidence;
		opinion->lifetime = 0;
		opinion->is_resized = is_resized;
		opinion->is_queue = !is_resized;
		opinion->reason =
			is_resized ?
				"its objects are replaced by ever larger ones" :
				"its objects are freed, but more come than go";
	}
}

/* A stack that began in a program's last moments has had no time to show a trend. */
void suspects_by_last_losses(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;

	for_each_opinion(opinion, judgement) {
		const struct life *life = opinion->life;
		uint64_t first = 0;

		if (opinion->confidence || !watch->is.has_ended ||
		    watch->pools[life->pool].allocator != ALLOCATOR_HEAP ||
		    life->counts.objects < JUDGEMENT_EVENTS_MIN ||
		    life->counts.allocs < 2 * life->counts.objects)
			continue;
		while (first < WATCH_STEPS && !life->bytes[first])
			first++;
		if (first * watch->is.step_ms + LAST_MOMENTS_MS <
		    watch->is.duration_ms)
			continue;
		opinion->confidence = CONFIDENCE_LOW;
		opinion->reason =
			"it freed most of its blocks, but never these";
	}
}

/* One faulty call may be reached by so many ways that each has few events. */
void suspects_by_kind(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;
	struct kind *kinds = NULL, *kind;
	struct map places = {};
	size_t count = 0;

	for (const struct life *life = watch->lives;
	     life != watch->lives + watch->life_count; life++) {
		if (map_get(&places, life->kind) == MAP_NONE) {
			map_set(&places, life->kind, count);
			ARRAY_APPEND(kinds, count);
		}
		kind = &kinds[map_get(&places, life->kind)];
		counts_add(&kind->sum.counts, &life->counts);
		for (unsigned int i = 0; i <= WATCH_STEPS; i++) {
			kind->sum.alive[i] += life->alive[i];
			kind->sum.died[i] += life->died[i];
		}
	}
	for_each_opinion(opinion, judgement)
		kinds[map_get(&places, opinion->life->kind)].has_leak |=
			opinion->confidence == CONFIDENCE_HIGH;
	for_each_opinion(opinion, judgement) {
		struct signs all;

		kind = &kinds[map_get(&places, opinion->life->kind)];
		if (kind->has_leak || !opinion->signs.events)
			continue;
		all = signs_of_survivors(watch, &kind->sum,
					 usual_lifetime(watch, &kind->sum));
		if (grade(judgement, &all) != CONFIDENCE_HIGH ||
		    !signs_gain(&opinion->signs, 1, all.steps))
			continue;
		opinion->confidence = CONFIDENCE_HIGH;
		opinion->reason =
			"it grows together with the other stacks of its owner";
	}
	map_clear(&places);
	free(kinds);
}
