// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Judges a watch: applies the rules to its lives, and weighs the lack of any suspect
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

	for_each_opinion(opinion, judgement) {
		const struct pool *pool = &watch->pools[opinion->life->pool];

		if (!opinion->confidence ||
		    !(watch->is.missed_frees & 1U << pool->allocator))
			continue;
		opinion->confidence = CONFIDENCE_NONE;
		opinion->is_unproven = true;
		judgement->unproven++;
	}
}

static void convict_the_lost(struct judgement *judgement)
{
	for_each_opinion(opinion, judgement) {
		const struct life *life = opinion->life;

		if (life->scan.lost_objects)
			*opinion = (struct opinion){ life, opinion->signs,
						     .confidence =
							     CONFIDENCE_HIGH };
		else if (life->scan.probable_objects)
			opinion->confidence =
				MAX(opinion->confidence, CONFIDENCE_LOW);
	}
}

static bool is_unexplained(const struct judgement *judgement,
			   const struct balance *balance)
{
	unsigned int steps = judgement->watch->is.steps, half = steps / 2;
	int64_t used = balance->used[steps] - balance->used[half];
	int64_t tracked = balance->tracked[steps] - balance->tracked[half];
	int64_t rest[MEMALLOC_COHORTS];
	struct signs signs;

	if (!balance->is_whole || 2 * tracked > used ||
	    used < (int64_t)(UNEXPLAINED_MIN_BYTES +
			     UNEXPLAINED_DEVIATIONS *
				     judgement->watch->is.error_bytes))
		return false;
	for (unsigned int i = 0; i <= steps; i++)
		rest[i] = balance->used[i] - balance->tracked[i];
	signs = signs_of_floor(rest, steps);
	/* One jump is no trend, as when a CPU takes a batch of free pages. */
	for (unsigned int i = 1; i <= steps; i++) {
		if (4 * signs.gains[i] > 3 * signs_gain(&signs, 1, steps))
			return false;
	}
	return signs.course != COURSE_STOPPED &&
	       signs.events >= JUDGEMENT_EVENTS_MIN;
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

	for_each_opinion(opinion, judgement) {
		bool is_opaque = opinion->is_cleared ||
				 (!opinion->confidence &&
				  4 * opinion->lifetime > is->steps);

		if (!judgement->awaited &&
		    (!opinion->needs_reclaim || may_write_back) &&
		    opinion->confidence == CONFIDENCE_LOW &&
		    opinion->finding > judgement->leaks)
			judgement->awaited = opinion;
		if (!opinion->is_held && !opinion->is_queue)
			judgement->timer_ms =
				MAX(judgement->timer_ms, opinion->needs_ms);
		judgement->opaque += is_opaque;
		judgement->needs_scan |= opinion->confidence ||
					 opinion->is_cleared;
		is_proved |= opinion->life->scan.lost_objects &&
			     opinion->confidence;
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
	for (size_t i = 0; i < watch->life_count; i++) {
		if (watch->lives[i].counts.objects ||
		    watch->lives[i].scan.lost_objects)
			ARRAY_APPEND(judgement->opinions, judgement->count)
				->life = &watch->lives[i];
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
	free(judgement->opinions);
	*judgement = (struct judgement){};
}

uint64_t judgement_needed_ms(const struct judgement *judgement)
{
	uint64_t duration_ms = judgement->watch->is.duration_ms;
	const struct opinion *awaited = judgement->awaited;
	unsigned int events = MAX(judgement->events_for_leak, 1);

	if (awaited && awaited->needs_ms)
		return awaited->needs_ms;
	if (awaited && !judgement->is_too_short)
		events = MAX(awaited->signs.events, 1);
	/* Half as many again, for events that come at random. */
	return MAX(duration_ms * judgement->events_for_leak * 3 / (2 * events),
		   4 * duration_ms);
}

static enum verdict verdict_of(const struct opinion *opinion,
			       const struct row *row, bool has_exited)
{
	unsigned int caches = 1U << CLASS_RECLAIMABLE | 1U << CLASS_PAGE_CACHE;
	const struct life *life = opinion ? opinion->life : NULL;

	if (opinion && opinion->confidence)
		return VERDICT_GROWING;
	if (opinion && opinion->is_unproven)
		return VERDICT_NONE;
	if (!row->counts.objects)
		return VERDICT_CHURN;
	if (life && !life->checked ?
		    life->scan.root_kind == ROOT_CACHE :
		    !(row->classes & ~caches) &&
			    2 * (life ? life->counts.bytes : 0) <
				    row->counts.bytes)
		return VERDICT_RECLAIMABLE;
	return !has_exited && counts_share_freed(&row->counts) >= CHURN_SHARE ?
		       VERDICT_CHURN :
		       VERDICT_LEVELLED_OFF;
}

enum verdict judgement_of_totals(const struct row *row, const uint64_t *bytes,
				 size_t count)
{
	struct life life = { row->stack, .class = ffs((int)row->classes) - 1,
			     .counts = row->counts };
	struct watch watch = { { .steps = count - 1,
				 .duration_ms = JUDGEMENT_PATIENCE_MS,
				 .waited_ms = JUDGEMENT_PATIENCE_MS },
			       &life,
			       1,
			       &(struct pool){},
			       1 };
	struct judgement judgement = {};
	enum verdict verdict = VERDICT_NONE;

	for (size_t i = 0; i <= WATCH_STEPS; i++)
		life.bytes[i] = (int64_t)bytes[MIN(i, count - 1)];
	judgement_make(&judgement, &watch, judgement_rules);
	if (!judgement.count || !judgement.opinions->needs_reclaim)
		verdict = verdict_of(judgement.opinions, row, false);
	judgement_free(&judgement);
	return verdict;
}

/* What a scan has said of the stack stays. */
static struct trend trend_of(const struct judgement *judgement,
			     const struct opinion *opinion,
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
	if (opinion) {
		trend.confidence = opinion->confidence;
		trend.events = opinion->signs.events;
		trend.finding = opinion->finding;
		trend.leads = opinion->leads;
		trend.overdue_ms = opinion->lifetime * is->step_ms;
		trend.reason = opinion->reason;
	}
	return trend;
}

void judgement_rank(const struct judgement *judgement, struct ranking *ranking,
		    const struct profile *profile)
{
	const struct watch *watch = judgement->watch;
	struct map rows = {}, opinions = {};
	struct counts *firsts;

	ranking_free(ranking);
	ranking_build(ranking, profile, BY_IDENTITY);
	firsts = alloc_zeroed(ranking->row_count, sizeof(*firsts));
	for (size_t i = 0; i < ranking->row_count; i++)
		map_set(&rows, ranking->rows[i].stack->identity, i);
	for (size_t i = 0; i < watch->life_count; i++) {
		const struct life *life = &watch->lives[i];
		uint32_t row = map_get(&rows, life->identity);

		if (row == MAP_NONE)
			continue;
		firsts[row].bytes += watch->is.by_runs ?
					     life->warm_bytes :
					     (uint64_t)life->bytes[0];
		firsts[row].objects += life->alive[0];
	}
	/* Of a stack's lives, the first in their order speaks for it. */
	for (size_t i = judgement->count; i--;)
		map_set(&opinions, judgement->opinions[i].life->identity, i);

	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];
		uint32_t at = map_get(&opinions, row->stack->identity);
		const struct opinion *opinion =
			at == MAP_NONE ? NULL : &judgement->opinions[at];
		struct trend trend =
			trend_of(judgement, opinion, row, &firsts[i]);

		trend.verdict = verdict_of(opinion, row, profile->has_exited);
		trend_assign(ranking, row, &trend);
	}
	trend_sort(ranking);
	map_clear(&rows);
	map_clear(&opinions);
	free(firsts);
}
