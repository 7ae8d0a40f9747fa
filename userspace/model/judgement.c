// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Judges a watch: weighs the suspects against what might excuse them, and the
 * lack of any against all that might have hidden one.
 */
#include "model/judgement.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "model/excuses.h"
#include "model/trend.h"

/* Less than this in the last half of a watch is within /proc's own error. */
#define UNEXPLAINED_MIN_BYTES (512 * KIB)
#define UNEXPLAINED_DEVIATIONS 4
/* How long files, tasks or a backlog may gather before that counts as a leak. */
#define GATHERING_MS (300 * MS_PER_SECOND)

static bool is_growing_cache(const struct opinion *opinion)
{
	return opinion->is_cache && opinion->life->class == CLASS_RECLAIMABLE &&
	       opinion->signs.course != COURSE_STOPPED;
}

/* What grows with a cache may be a part of its objects, or a leak on their way. */
static void doubt_companions(struct judgement *judgement,
			     const struct opinion *cache)
{
	for (size_t i = 0; i < judgement->count; i++) {
		struct opinion *opinion = &judgement->opinions[i];
		uint64_t objects = opinion->life->counts.objects;

		if (!opinion->confidence || opinion->life->checked ||
		    objects > 2 * cache->life->counts.objects ||
		    2 * objects < cache->life->counts.objects ||
		    !signs_in_step(&opinion->signs, &cache->signs) ||
		    !findings_share_a_caller(opinion->life->stack,
					     cache->life->stack))
			continue;
		opinion->confidence = CONFIDENCE_LOW;
		opinion->needs_reclaim = true;
		opinion->reason =
			"it grows in step with a cache, and may go with it";
	}
}

/* Reclaim takes an inode only if nothing but its cached names has held it. */
static void doubt_inodes(const struct judgement *judgement,
			 struct opinion *cache)
{
	const struct life *life = cache->life;

	if (2 * judgement->watch->is.nameless_inodes < life->counts.objects ||
	    judgement->watch->is.nameless_inodes < judgement->events_for_leak ||
	    !stack_has_function(life->stack, "alloc_inode"))
		return;
	cache->is_cache = false;
	cache->confidence = CONFIDENCE_LOW;
	cache->needs_reclaim = true;
	cache->reason =
		"as many more inodes are in use, with no name in the cache";
}

static void weigh_caches(struct judgement *judgement)
{
	for (size_t i = 0; i < judgement->count; i++) {
		struct opinion *cache = &judgement->opinions[i];

		if (!is_growing_cache(cache) ||
		    cache->signs.events < judgement->events_for_leak)
			continue;
		doubt_companions(judgement, cache);
		doubt_inodes(judgement, cache);
	}
}

/* One command in two cgroups is two programs. */
static uint64_t program_of(const struct opinion *opinion)
{
	return hash_number(opinion->life->command, opinion->life->cgroup);
}

/* Whatever else a command gains beside those, such as their inodes, is theirs. */
static void doubt_gatherers(struct judgement *judgement)
{
	const struct circumstances *is = &judgement->watch->is;
	struct map commands = {};

	if (is->duration_ms >= GATHERING_MS || is->has_ended)
		return;
	for (size_t i = 0; i < judgement->count; i++) {
		struct opinion *opinion = &judgement->opinions[i];

		opinion->is_held =
			opinion->confidence &&
			excuses_is_held_by_process(opinion->life->stack);
		if (opinion->is_held && opinion->life->command)
			map_set(&commands, program_of(opinion), 0);
	}
	for (size_t i = 0; i < judgement->count; i++) {
		struct opinion *opinion = &judgement->opinions[i];

		opinion->is_held |= opinion->confidence &&
				    opinion->life->class != CLASS_PAGE_CACHE &&
				    map_get(&commands, program_of(opinion)) !=
					    MAP_NONE;
		if (!opinion->is_held)
			continue;
		opinion->confidence = CONFIDENCE_LOW;
		opinion->reason =
			"it goes with files, tasks or mappings that their holder may yet release";
	}
	map_clear(&commands);
}

/* A reader that has fallen behind may catch up, or the queue may be full soon. */
static void doubt_queues(struct judgement *judgement)
{
	if (judgement->watch->is.duration_ms >= GATHERING_MS)
		return;
	for (size_t i = 0; i < judgement->count; i++) {
		struct opinion *opinion = &judgement->opinions[i];

		if (opinion->confidence && opinion->is_queue)
			opinion->confidence = CONFIDENCE_LOW;
	}
}

/* Growth proves nothing where the frees are not all seen. */
static void withdraw_unproven(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;

	for (size_t i = 0; i < judgement->count; i++) {
		struct opinion *opinion = &judgement->opinions[i];
		const struct pool *pool = &watch->pools[opinion->life->pool];

		if (!opinion->confidence ||
		    !(watch->is.missed_frees & 1U << pool->allocator))
			continue;
		opinion->confidence = CONFIDENCE_NONE;
		opinion->is_unproven = true;
		judgement->unproven++;
	}
}

static bool is_unexplained(const struct judgement *judgement,
			   const struct balance *balance)
{
	unsigned int steps = watch_steps(judgement->watch), half = steps / 2;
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
	return signs.course != COURSE_STOPPED &&
	       signs.events >= judgement->events_for_doubt;
}

static enum status conclude(const struct judgement *judgement)
{
	const struct circumstances *is = &judgement->watch->is;

	if (judgement->leaks && !is->lost_events)
		return STATUS_LEAK;
	if (judgement->doubts || judgement->unproven ||
	    judgement->unexplained || judgement->is_too_short ||
	    is->lost_events || is->missed_calls || is->blind_spots ||
	    is->has_failed)
		return STATUS_INCONCLUSIVE;
	return STATUS_OK;
}

void judgement_make(struct judgement *judgement, const struct watch *watch)
{
	*judgement = (struct judgement){
		.watch = watch,
		.is_too_short = watch->is.duration_ms < JUDGEMENT_SHORTEST_MS,
	};
	suspects_find(judgement);
	weigh_caches(judgement);
	turnover_dismiss(judgement);
	doubt_gatherers(judgement);
	doubt_queues(judgement);
	withdraw_unproven(judgement);
	findings_group(judgement);
	for (int i = 0; i < BALANCE_COUNT; i++)
		judgement->unexplained |=
			is_unexplained(judgement, &watch->balances[i]) << i;
	judgement->status = conclude(judgement);
}

void judgement_free(struct judgement *judgement)
{
	free(judgement->opinions);
	*judgement = (struct judgement){};
}

uint64_t judgement_needed_ms(const struct judgement *judgement)
{
	uint64_t duration_ms = judgement->watch->is.duration_ms;
	unsigned int events = judgement->events_for_leak;

	if (judgement->doubts && duration_ms < GATHERING_MS &&
	    (judgement->opinions[judgement->leaks].is_held ||
	     judgement->opinions[judgement->leaks].is_queue))
		return GATHERING_MS;
	if (judgement->doubts && !judgement->is_too_short)
		events = MAX(judgement->opinions[judgement->leaks].signs.events,
			     1);
	/* Half as many again, for events that come at random. */
	return MAX(duration_ms * judgement->events_for_leak * 3 / (2 * events),
		   4 * duration_ms);
}

static enum verdict verdict_of(const struct opinion *opinion,
			       const struct row *row, bool has_exited)
{
	unsigned int caches = 1U << CLASS_RECLAIMABLE | 1U << CLASS_PAGE_CACHE;
	uint64_t pinned = opinion ? opinion->life->counts.bytes : 0;

	if (opinion && opinion->confidence)
		return VERDICT_GROWING;
	if (opinion && opinion->is_unproven)
		return VERDICT_NONE;
	if (!row->counts.objects)
		return VERDICT_CHURN;
	if ((opinion && opinion->is_cache) ||
	    (!(row->classes & ~caches) && 2 * pinned < row->counts.bytes))
		return VERDICT_RECLAIMABLE;
	return !has_exited && counts_share_freed(&row->counts) >=
				       JUDGEMENT_CHURN_SHARE ?
		       VERDICT_CHURN :
		       VERDICT_LEVELLED_OFF;
}

static struct trend trend_of(const struct judgement *judgement,
			     const struct opinion *opinion,
			     const struct row *row, int64_t first_bytes)
{
	const struct circumstances *is = &judgement->watch->is;
	struct trend trend = {
		.growth_bytes = (int64_t)row->counts.bytes - first_bytes,
		.share_freed = counts_share_freed(&row->counts),
		.oldest_ms = row->counts.oldest_ms,
	};

	if (is->duration_ms)
		trend.bytes_per_second = (double)trend.growth_bytes *
					 MS_PER_SECOND /
					 (double)is->duration_ms;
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

void judgement_assign(const struct judgement *judgement,
		      const struct ranking *ranking)
{
	const struct watch *watch = judgement->watch;
	int64_t *first_bytes =
		alloc_zeroed(ranking->row_count, sizeof(int64_t));
	struct map rows = {}, opinions = {};

	for (size_t i = 0; i < ranking->row_count; i++)
		map_set(&rows, ranking->rows[i].stack->identity, i);
	for (size_t i = 0; i < watch->life_count; i++) {
		uint32_t row = map_get(&rows, watch->lives[i].identity);

		if (row != MAP_NONE)
			first_bytes[row] += watch->lives[i].bytes[0];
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
			trend_of(judgement, opinion, row, first_bytes[i]);

		trend.verdict =
			verdict_of(opinion, row, ranking->profile->has_exited);
		trend_assign(ranking, row, &trend);
	}
	map_clear(&rows);
	map_clear(&opinions);
	free(first_bytes);
}

void judgement_split_by_holder(struct judgement *judgement,
			       const struct ranking *ranking)
{
	struct opinion *opinions = judgement->opinions;
	struct map by_stack = {};
	size_t suspects = 0;

	for (; suspects < judgement->count && opinions[suspects].confidence;
	     suspects++) {
		struct opinion *opinion = &opinions[suspects];
		const struct stack *stack = opinion->life->stack;

		opinion->holder = profile_sole_holder(ranking->profile, stack);
		opinion->is_shared = stack->trend.holder && !opinion->holder;
	}
	findings_group(judgement);
	while (suspects--)
		map_set(&by_stack, opinions[suspects].life->identity, suspects);
	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];
		uint32_t at = map_get(&by_stack, row->stack->identity);
		struct trend trend = row->stack->trend;

		if (at == MAP_NONE)
			continue;
		trend.finding = opinions[at].finding;
		trend.leads = opinions[at].leads;
		trend_assign(ranking, row, &trend);
	}
	map_clear(&by_stack);
}
