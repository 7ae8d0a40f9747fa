// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Judges a watch: applies the rules to its series, and weighs the lack of any suspect
 * against all that might have hidden one.
 */
#include "model/judgement.h"

#include <strings.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "model/trend.h"

/* Less than this in the last half of a watch is within /proc's own error. */
#define UNEXPLAINED_MIN_BYTES (512 * KIB)
#define UNEXPLAINED_DEVIATIONS 4
/* A file system frees what it keeps for its journal once the data is on the disk. */
#define WRITEBACK_MS (120 * MS_PER_SECOND)
/* Churn has freed at least this much of what it allocated. */
#define CHURN_SHARE 0.5

/* Growth proves nothing where the frees are not all seen. */
static void withdraw_unproven(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;

	for_each_verdict(verdict, judgement) {
		const struct pool *pool = &watch->pools[verdict->series->pool];

		if (!verdict->confidence ||
		    !(watch->is.missed_frees & 1U << pool->allocator))
			continue;
		verdict->confidence = CONFIDENCE_NONE;
		verdict->is_unproven = true;
		judgement->unproven++;
	}
}

static void convict_the_lost(struct judgement *judgement)
{
	for_each_verdict(verdict, judgement) {
		const struct stack_series *series = verdict->series;

		if (series->scan.lost_objects)
			*verdict = (struct stack_verdict){
				series, verdict->growth,
				.confidence = CONFIDENCE_HIGH
			};
		else if (series->scan.probable_objects)
			verdict->confidence =
				MAX(verdict->confidence, CONFIDENCE_LOW);
	}
}

static bool is_unexplained(const struct judgement *judgement,
			   const struct balance *balance)
{
	unsigned int steps = judgement->watch->is.steps, half = steps / 2;
	int64_t used = balance->used[steps] - balance->used[half];
	int64_t tracked = balance->tracked[steps] - balance->tracked[half];
	int64_t rest[MEMALLOC_COHORTS];
	struct growth_stats growth;

	if (!balance->is_whole || 2 * tracked > used ||
	    used < (int64_t)(UNEXPLAINED_MIN_BYTES +
			     UNEXPLAINED_DEVIATIONS *
				     judgement->watch->is.error_bytes))
		return false;
	for (unsigned int i = 0; i <= steps; i++)
		rest[i] = balance->used[i] - balance->tracked[i];
	growth = growth_of_floor(rest, steps);
	/* One jump is no trend, as when a CPU takes a batch of free pages. */
	for (unsigned int i = 1; i <= steps; i++) {
		if (4 * growth.gains[i] > 3 * growth_gain(&growth, 1, steps))
			return false;
	}
	return growth.course != COURSE_STOPPED &&
	       growth.events >= JUDGEMENT_EVENTS_MIN;
}

static void find_unexplained(struct judgement *judgement)
{
	for (int i = 0; i < BALANCE_COUNT; i++)
		judgement->unexplained |=
			is_unexplained(judgement, &judgement->watch->balances[i])
			<< i;
}

const struct rule judgement_rules[] = {
	{ "lifetime", suspects_learn_lifetimes },
	{ "survivors", suspects_by_survivors },
	{ "remains", suspects_by_remains },
	{ "total", suspects_by_total },
	{ "last losses", suspects_by_last_losses },
	{ "one call", suspects_by_kind },
	{ "scan", doubts_clear_by_scan },
	{ "turnover", turnover_weigh },
	{ "reclaim", doubts_await_reclaim },
	{ "timers", doubts_await_timers },
	{ "holders", doubts_await_holders },
	{ "companions", doubts_spread },
	{ "lost", convict_the_lost },
	{},
};

static void conclude(struct judgement *judgement)
{
	const struct circumstances *is = &judgement->watch->is;
	bool may_write_back = !is->by_runs && is->waited_ms < WRITEBACK_MS;
	bool is_proved = false;

	for_each_verdict(verdict, judgement) {
		bool is_opaque = verdict->is_cleared ||
				 (!verdict->confidence &&
				  4 * verdict->lifetime > is->steps);

		if (!judgement->awaited &&
		    (!verdict->needs_reclaim || may_write_back) &&
		    verdict->confidence == CONFIDENCE_LOW &&
		    verdict->finding > judgement->leaks)
			judgement->awaited = verdict;
		if (!verdict->is_held && !verdict->is_queue)
			judgement->timer_ms =
				MAX(judgement->timer_ms, verdict->needs_ms);
		judgement->opaque += is_opaque;
		judgement->needs_scan |= verdict->confidence ||
					 verdict->is_cleared;
		is_proved |= verdict->series->scan.lost_objects &&
			     verdict->confidence;
	}
	if (is_proved || (judgement->leaks && !is->lost_events))
		judgement->status = STATUS_LEAK;
	else if (judgement->doubts || judgement->unproven ||
		 judgement->unexplained || is->lost_events ||
		 is->missed_calls || is->blind_spots || is->has_failed ||
		 (judgement->is_too_short && !is->by_runs))
		judgement->status = STATUS_INCONCLUSIVE;
}

void judgement_make(struct judgement *judgement, const struct watch *watch,
		    const struct rule *rules)
{
	const struct circumstances *is = &watch->is;

	judgement_free(judgement);
	judgement->watch = watch;
	judgement->is_too_short =
		is->by_runs ? is->steps < JUDGEMENT_EVENTS_MIN :
			      is->duration_ms < JUDGEMENT_SHORTEST_MS;
	for (size_t i = 0; i < watch->series_count; i++) {
		if (watch->series[i].counts.objects ||
		    watch->series[i].scan.lost_objects)
			ARRAY_APPEND(judgement->verdicts, judgement->count)
				->series = &watch->series[i];
	}
	for (; rules->apply; rules++)
		rules->apply(judgement);
	withdraw_unproven(judgement);
	find_unexplained(judgement);
	findings_group(judgement);
	conclude(judgement);
}

void judgement_free(struct judgement *judgement)
{
	free(judgement->verdicts);
	*judgement = (struct judgement){};
}

uint64_t judgement_needed_ms(const struct judgement *judgement)
{
	uint64_t duration_ms = judgement->watch->is.duration_ms;
	const struct stack_verdict *awaited = judgement->awaited;
	unsigned int events = MAX(judgement->events_for_leak, 1);

	if (awaited && awaited->needs_ms)
		return awaited->needs_ms;
	if (awaited && !judgement->is_too_short)
		events = MAX(awaited->growth.events, 1);
	/* Events come at random, so allow 50% more time than their mean rate needs. */
	return MAX(duration_ms * judgement->events_for_leak * 3 / (2 * events),
		   4 * duration_ms);
}

static enum verdict verdict_of(const struct stack_verdict *verdict,
			       const struct row *row, bool has_exited)
{
	unsigned int caches = 1U << CLASS_RECLAIMABLE | 1U << CLASS_PAGE_CACHE;
	const struct stack_series *series = verdict ? verdict->series : NULL;

	if (verdict && verdict->confidence)
		return VERDICT_GROWING;
	if (verdict && verdict->is_unproven)
		return VERDICT_NONE;
	if (!row->counts.objects)
		return VERDICT_CHURN;
	if (series && !series->checked ?
		    series->scan.root_kind == ROOT_CACHE :
		    !(row->classes & ~caches) &&
			    2 * (series ? series->counts.bytes : 0) <
				    row->counts.bytes)
		return VERDICT_RECLAIMABLE;
	return !has_exited && counts_share_freed(&row->counts) >= CHURN_SHARE ?
		       VERDICT_CHURN :
		       VERDICT_LEVELLED_OFF;
}

enum verdict judgement_of_totals(const struct row *row, const uint64_t *bytes,
				 size_t count)
{
	struct stack_series series = { row->stack,
				       .class = ffs((int)row->classes) - 1,
				       .counts = row->counts };
	struct watch watch = { { .steps = count - 1,
				 .duration_ms = JUDGEMENT_PATIENCE_MS,
				 .waited_ms = JUDGEMENT_PATIENCE_MS },
			       &series,
			       1,
			       &(struct pool){},
			       1 };
	struct judgement judgement = {};
	enum verdict verdict = VERDICT_NONE;

	for (size_t i = 0; i <= WATCH_STEPS; i++)
		series.bytes[i] = (int64_t)bytes[MIN(i, count - 1)];
	judgement_make(&judgement, &watch, judgement_rules);
	if (!judgement.count || !judgement.verdicts->needs_reclaim)
		verdict = verdict_of(judgement.verdicts, row, false);
	judgement_free(&judgement);
	return verdict;
}

/* The new trend keeps the holder and the doubt that a scan has given the stack. */
static struct trend trend_of(const struct judgement *judgement,
			     const struct stack_verdict *verdict,
			     const struct row *row, const struct counts *first)
{
	const struct circumstances *is = &judgement->watch->is;
	const struct trend *old = &row->stack->trend;
	struct trend trend = {
		.growth_bytes = (int64_t)(row->counts.bytes - first->bytes),
		.share_freed = counts_share_freed(&row->counts),
		.oldest_ms = row->counts.oldest_ms,
		.doubt = old->doubt,
		.holder = old->holder,
		.held_by = old->held_by,
	};

	if (!is->by_runs && is->duration_ms) {
		trend.bytes_per_second = (double)trend.growth_bytes *
					 MS_PER_SECOND /
					 (double)is->duration_ms;
	} else if (is->runs && !judgement->is_too_short) {
		trend.bytes_per_run =
			(double)trend.growth_bytes / (double)is->runs;
		trend.objects_per_run =
			((double)row->counts.objects - (double)first->objects) /
			(double)is->runs;
	}
	if (verdict) {
		trend.confidence = verdict->confidence;
		trend.events = verdict->growth.events;
		trend.finding = verdict->finding;
		trend.leads = verdict->leads;
		trend.overdue_ms = verdict->lifetime * is->step_ms;
		trend.reason = verdict->reason;
	}
	return trend;
}

void judgement_rank(const struct judgement *judgement, struct ranking *ranking,
		    const struct profile *profile)
{
	const struct watch *watch = judgement->watch;
	struct map rows = {}, verdicts = {};
	struct counts *firsts;

	ranking_free(ranking);
	ranking_build(ranking, profile, BY_IDENTITY);
	firsts = alloc_zeroed(ranking->row_count, sizeof(*firsts));
	for (size_t i = 0; i < ranking->row_count; i++)
		map_set(&rows, ranking->rows[i].stack->identity, i);
	for (size_t i = 0; i < watch->series_count; i++) {
		const struct stack_series *series = &watch->series[i];
		uint32_t row = map_get(&rows, series->identity);

		if (row == MAP_NONE)
			continue;
		firsts[row].bytes += watch->is.by_runs ?
					     series->warm_bytes :
					     (uint64_t)series->bytes[0];
		firsts[row].objects += series->alive[0];
	}
	/* A stack with several series gets the verdict of the one that ranks first. */
	for (size_t i = judgement->count; i--;)
		map_set(&verdicts, judgement->verdicts[i].series->identity, i);

	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];
		uint32_t at = map_get(&verdicts, row->stack->identity);
		const struct stack_verdict *verdict =
			at == MAP_NONE ? NULL : &judgement->verdicts[at];
		struct trend trend =
			trend_of(judgement, verdict, row, &firsts[i]);

		trend.verdict = verdict_of(verdict, row, profile->has_exited);
		trend_assign(ranking, row, &trend);
	}
	trend_sort(ranking);
	map_clear(&rows);
	map_clear(&verdicts);
	free(firsts);
}
