// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the series that keep memory past their own usual lifetime, again and again.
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

/* All the series of one kind, as one. */
struct kind {
	struct stack_series sum;
	bool has_leak;
};

static unsigned int usual_lifetime(const struct watch *watch,
				   const struct stack_series *series)
{
	unsigned int steps = watch->is.steps;
	uint64_t died = 0, outlived = 0;

	for (unsigned int age = WATCH_STEPS + 1; age--;) {
		died += series->died[age];
		if (steps > age + AGE_ERROR_STEPS)
			outlived +=
				series->alive[steps - age - AGE_ERROR_STEPS];
		if (died && died * USUAL_ONE_IN >= died + outlived)
			return age + age / 4 + AGE_ERROR_STEPS;
	}
	/*
	 * Objects that live for less than an interval are never seen alive, so any free
	 * means a lifetime of one step.
	 */
	return !watch->is.by_runs &&
	       series->counts.allocs > series->counts.objects;
}

void suspects_learn_lifetimes(struct judgement *judgement)
{
	for_each_verdict(verdict, judgement)
		verdict->lifetime =
			usual_lifetime(judgement->watch, verdict->series);
}

static struct growth_stats
growth_of_survivors(const struct watch *watch,
		    const struct stack_series *series, unsigned int lifetime)
{
	struct growth_stats growth = {
		.steps = watch->is.steps - MIN(lifetime, watch->is.steps),
		.has_gaps = watch->is.by_runs,
	};

	/*
	 * Include the young cohorts that are already empty, since they can never become
	 * overdue.
	 */
	while (growth.steps < watch->is.steps &&
	       !series->alive[growth.steps + 1])
		growth.steps++;
	for (unsigned int i = 1; i <= growth.steps; i++)
		growth.gains[i] = series->alive[i];
	growth_read(&growth);
	return growth;
}

static enum confidence grade(const struct judgement *judgement,
			     const struct growth_stats *growth)
{
	unsigned int steps = judgement->watch->is.steps;
	unsigned int span = growth_span(growth);

	if (growth->course == COURSE_STOPPED || 4 * span < steps ||
	    growth->events < judgement->events_for_doubt ||
	    judgement->is_too_short)
		return CONFIDENCE_NONE;
	if (growth->events >= judgement->events_for_leak && 2 * span >= steps &&
	    growth->course == COURSE_STEADY)
		return CONFIDENCE_HIGH;
	return CONFIDENCE_LOW;
}

void suspects_by_survivors(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;
	unsigned int steps = watch->is.steps;
	double trials = 1;

	for_each_verdict(verdict, judgement) {
		double records = 0;

		for (unsigned int i = 0; i <= WATCH_STEPS; i++)
			records += verdict->series->alive[i];
		verdict->scale = watch_units_held(watch, verdict->series) /
				 MAX(records, 1);
		verdict->growth = growth_of_survivors(watch, verdict->series,
						      verdict->lifetime);
		trials += !!verdict->growth.events;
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
	for_each_verdict(verdict, judgement) {
		verdict->confidence = grade(judgement, &verdict->growth);
		judgement->is_faint |= !verdict->confidence &&
				       verdict->growth.events > 1 &&
				       verdict->growth.course != COURSE_STOPPED;
	}
}

/*
 * At its exit a program frees objects of every age, which would make any lifetime look
 * usual. So judge what it left without a lifetime.
 */
void suspects_by_remains(struct judgement *judgement)
{
	if (!judgement->watch->is.has_ended)
		return;
	for_each_verdict(verdict, judgement) {
		struct growth_stats all = growth_of_survivors(
			judgement->watch, verdict->series, 0);

		if (verdict->confidence == CONFIDENCE_HIGH ||
		    grade(judgement, &all) != CONFIDENCE_HIGH ||
		    3 * growth_gain(&all, 1, all.steps / 2) <
			    growth_gain(&all, 1, all.steps))
			continue;
		verdict->growth = all;
		verdict->lifetime = 0;
		verdict->confidence = CONFIDENCE_HIGH;
	}
}

/* A buffer that is made anew, ever larger, has no old survivors. Nor has a queue. */
void suspects_by_total(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;

	for_each_verdict(verdict, judgement) {
		const struct stack_series *series = verdict->series;
		struct growth_stats growth =
			growth_of_floor(series->bytes, watch->is.steps);
		enum confidence confidence = grade(judgement, &growth);
		bool is_resized = series->counts.objects < growth.events;

		/* The series ends with the watch. Reclaim or waiting may have undone it. */
		if (confidence <= verdict->confidence ||
		    2 * (int64_t)series->counts.bytes <
			    series->bytes[watch->is.steps] ||
		    (watch->is.has_ages &&
		     series->counts.allocs <= series->counts.objects))
			continue;
		verdict->growth = growth;
		verdict->scale = watch_units_held(watch, series) /
				 (double)series->counts.bytes;
		verdict->confidence = confidence;
		verdict->lifetime = 0;
		verdict->is_resized = is_resized;
		verdict->is_queue = !is_resized;
		verdict->reason =
			is_resized ?
				"its objects are replaced by ever larger ones" :
				"its objects are freed, but more come than go";
	}
}

/* A stack that began in a program's last moments has had no time to show a trend. */
void suspects_by_last_losses(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;

	for_each_verdict(verdict, judgement) {
		const struct stack_series *series = verdict->series;
		uint64_t first = 0;

		if (verdict->confidence || !watch->is.has_ended ||
		    watch->pools[series->pool].allocator != ALLOCATOR_HEAP ||
		    series->counts.objects < JUDGEMENT_EVENTS_MIN ||
		    series->counts.allocs < 2 * series->counts.objects)
			continue;
		while (first < WATCH_STEPS && !series->bytes[first])
			first++;
		if (first * watch->is.step_ms + LAST_MOMENTS_MS <
		    watch->is.duration_ms)
			continue;
		verdict->confidence = CONFIDENCE_LOW;
		verdict->reason =
			"it freed most of its blocks, but never these";
	}
}

/*
 * One faulty call may be reached by so many ways that each has few events. The ways that
 * a scan has cleared say nothing about the others.
 */
void suspects_by_kind(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;
	struct kind *kinds = NULL, *kind;
	struct map places = {};
	size_t count = 0;

	for (const struct stack_series *series = watch->series;
	     series != watch->series + watch->series_count; series++) {
		if (map_get(&places, series->kind) == MAP_NONE) {
			map_set(&places, series->kind, count);
			ARRAY_APPEND(kinds, count);
		}
		if (doubts_why_scan_clears(series, false))
			continue;
		kind = &kinds[map_get(&places, series->kind)];
		counts_add(&kind->sum.counts, &series->counts);
		for (unsigned int i = 0; i <= WATCH_STEPS; i++) {
			kind->sum.alive[i] += series->alive[i];
			kind->sum.died[i] += series->died[i];
		}
	}
	for_each_verdict(verdict, judgement)
		kinds[map_get(&places, verdict->series->kind)].has_leak |=
			verdict->confidence == CONFIDENCE_HIGH;
	for_each_verdict(verdict, judgement) {
		struct growth_stats all;

		kind = &kinds[map_get(&places, verdict->series->kind)];
		if (kind->has_leak || !verdict->growth.events)
			continue;
		all = growth_of_survivors(watch, &kind->sum,
					  usual_lifetime(watch, &kind->sum));
		if (grade(judgement, &all) != CONFIDENCE_HIGH ||
		    !growth_gain(&verdict->growth, 1, all.steps))
			continue;
		verdict->confidence = CONFIDENCE_HIGH;
		verdict->reason =
			"it grows together with the other stacks of its owner";
	}
	map_clear(&places);
	free(kinds);
}
