// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Judges the service's readings over two moving windows, and merges their verdicts.
 */
#include "run/windows.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/sorted.h"
#include "model/trend.h"

/* The short window is then four hours by default, and proves a steady leak in about two. */
#define SHORT_WINDOWS_IN_LONG 6
#define GROWING_KEPT 10

/*
 * A stack that leaks, with high confidence. It is kept by its identity, since the
 * profile's stacks may be freed.
 */
struct leak {
	uint64_t identity;
	struct trend trend;
};

static void add_window(struct windows *windows, uint64_t length_ms,
		       uint64_t interval_ms)
{
	struct observer *observer = &windows->items[windows->count++].observer;

	observer_init(observer, length_ms, interval_ms);
	observer->watch.step_max_ms = length_ms / (WATCH_STEPS - 1);
}

void windows_begin(struct windows *windows, uint64_t longest_ms,
		   uint64_t interval_ms)
{
	windows_free(windows);
	add_window(windows, longest_ms, interval_ms);
	/* No step is shorter than an interval, so a second window may gain nothing. */
	if (longest_ms / (WATCH_STEPS - 1) >= 2 * interval_ms)
		add_window(windows, longest_ms / SHORT_WINDOWS_IN_LONG,
			   interval_ms);
}

void windows_free(struct windows *windows)
{
	for (size_t i = 0; i < windows->count; i++) {
		observer_free(&windows->items[i].observer);
		free(windows->items[i].leaks);
	}
	*windows = (struct windows){};
}

bool windows_is_due(const struct windows *windows, const struct window *window)
{
	return window == &windows->items[windows->count - 1] ||
	       units_monotonic_ms() >= window->step_end_ms;
}

/* A leak may have begun halfway through the window, so its rate is since then. */
static double bytes_per_second(const struct stack_verdict *verdict,
			       const struct circumstances *is)
{
	const struct stack_series *series = verdict->series;
	unsigned int before = MAX(verdict->growth.first, 1) - 1;
	double gain =
		(double)series->counts.bytes - (double)series->bytes[before];
	uint64_t start_ms = MIN(before * is->step_ms, is->duration_ms);

	return MAX(gain, 0) * MS_PER_SECOND /
	       (double)MAX(is->duration_ms - start_ms, is->step_ms);
}

static void keep_leaks(struct window *window)
{
	const struct judgement *judgement = &window->observer.judgement;
	struct map places = {};

	window->leak_count = 0;
	for_each_verdict(verdict, judgement) {
		const struct stack_series *series = verdict->series;

		if (series->stack->trend.confidence != CONFIDENCE_HIGH ||
		    verdict->confidence != CONFIDENCE_HIGH)
			continue;
		if (map_get(&places, series->identity) == MAP_NONE) {
			struct leak leak = { series->identity,
					     series->stack->trend };

			leak.trend.bytes_per_second = 0;
			map_set(&places, series->identity, window->leak_count);
			*ARRAY_APPEND(window->leaks, window->leak_count) = leak;
		}
		window->leaks[map_get(&places, series->identity)]
			.trend.bytes_per_second +=
			bytes_per_second(verdict, &judgement->watch->is);
	}
	map_clear(&places);
}

int window_add(struct window *window, const struct run *run)
{
	struct observer *observer = &window->observer;

	/* /proc/slabinfo is slow to read on a large host, so read it only once a step. */
	if (observer_add(observer, run,
			 units_monotonic_ms() >= window->step_end_ms))
		return -1;
	window->step_end_ms = observer_step_end_ms(observer);
	observer_judge(observer, run->profile);
	ranking_free(&observer->ranking);
	keep_leaks(window);
	return 0;
}

/* Each window numbers its own findings. Those that share a stack get one number. */
static size_t merge_leaks(const struct windows *windows, struct leak **merged,
			  struct map *places)
{
	size_t count = 0, findings = 0;

	for (size_t i = windows->count; i--;) {
		const struct leak *leaks = windows->items[i].leaks, *leak;
		const struct leak *end = leaks + windows->items[i].leak_count;
		struct map numbers = {};
		uint32_t at;

		for (leak = leaks; leak != end; leak++) {
			at = map_get(places, leak->identity);
			if (at != MAP_NONE)
				map_set(&numbers, leak->trend.finding,
					(*merged)[at].trend.finding);
		}
		for (leak = leaks; leak != end; leak++) {
			struct leak copy = *leak;

			if (map_get(places, leak->identity) != MAP_NONE)
				continue;
			at = map_get(&numbers, leak->trend.finding);
			copy.trend.leads = at == MAP_NONE;
			copy.trend.finding = at == MAP_NONE ? ++findings : at;
			map_set(&numbers, leak->trend.finding,
				copy.trend.finding);
			map_set(places, leak->identity, count);
			*ARRAY_APPEND(*merged, count) = copy;
		}
		map_clear(&numbers);
	}
	return findings;
}

static int compare_growth(const void *left, const void *right)
{
	int64_t a = ((const struct row *)left)->stack->trend.growth_bytes;
	int64_t b = ((const struct row *)right)->stack->trend.growth_bytes;

	return COMPARE(b, a);
}

static size_t assign_trends(const struct windows *windows,
			    struct profile *profile)
{
	const struct watch *shortest =
		&windows->items[windows->count - 1].observer.watch;
	struct leak *leaks = NULL;
	struct ranking ranking;
	struct map places = {};
	size_t findings = merge_leaks(windows, &leaks, &places);
	struct map growing = {};

	ranking_build(&ranking, profile, BY_IDENTITY);
	if (ranking.row_count)
		qsort(ranking.rows, ranking.row_count, sizeof(struct row),
		      compare_growth);
	for (size_t i = 0; i < MIN(ranking.row_count, GROWING_KEPT); i++) {
		if (ranking.rows[i].stack->trend.growth_bytes >= (int64_t)MIB &&
		    shortest->is.duration_ms)
			map_set(&growing, ranking.rows[i].stack->identity, 0);
	}
	for (size_t i = 0; i < profile->stack_count; i++) {
		struct stack *stack = profile->stacks[i];
		uint32_t at = map_get(&places, stack->identity);
		struct trend trend = {};

		if (at != MAP_NONE) {
			trend = leaks[at].trend;
		} else if (map_get(&growing, stack->identity) != MAP_NONE) {
			trend.growth_bytes = stack->trend.growth_bytes;
			trend.bytes_per_second = stack->trend.bytes_per_second;
		}
		stack->trend = trend;
	}
	ranking_free(&ranking);
	map_clear(&growing);
	map_clear(&places);
	free(leaks);
	return findings;
}

struct service_verdicts windows_conclude(const struct windows *windows,
					 struct profile *profile)
{
	const struct observer *longest = &windows->items[0].observer;
	const struct observer *shortest =
		&windows->items[windows->count - 1].observer;
	const struct circumstances *is = &longest->watch.is;
	uint64_t judged_ms =
		MAX(is->duration_ms, shortest->watch.is.duration_ms);

	return (struct service_verdicts){
		.judged_ms = judged_ms,
		.leaks = assign_trends(windows, profile),
		.doubts = shortest->judgement.doubts,
		.least_leak_bytes = is->sample_bytes *
				    JUDGEMENT_SAMPLES_FOR_EVENT *
				    longest->judgement.events_for_leak,
	};
}
