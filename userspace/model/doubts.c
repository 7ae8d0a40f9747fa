// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Weighs what may yet free a suspect's objects. Only a scan of those objects can clear
 * it here. A flag, a name or a neighbour leaves it undecided.
 */
#include <sys/param.h>

#include "model/explanations.h"
#include "model/judgement.h"

static const char *why_scan_clears(const struct opinion *opinion)
{
	const struct life *life = opinion->life;

	/* The module has looked at each object of a checked life, and a scan only at samples. */
	if (life->scan.root_kind == ROOT_CACHE && !life->checked)
		return "its objects go with cached files, which reclaim can free";
	/* A queue or a buffer may have been replaced meanwhile. */
	if (life->scan.root_kind == ROOT_FREED && !opinion->is_queue &&
	    !opinion->is_resized)
		return "a scan found that its memory has been freed";
	return NULL;
}

void doubts_clear_by_scan(struct judgement *judgement)
{
	for_each_opinion(opinion, judgement) {
		const char *reason = why_scan_clears(opinion);

		if (!opinion->confidence || !reason)
			continue;
		opinion->confidence = CONFIDENCE_NONE;
		opinion->is_cleared = true;
		opinion->reason = reason;
	}
}

static const char *why_reclaim_may_free(const struct watch *watch,
					const struct life *life)
{
	const struct circumstances *is = &watch->is;
	const struct explanation *explanation;

	if (is->reclaimed || life->checked ||
	    life->scan.root_kind == ROOT_PINNED_FILE ||
	    life->scan.root_kind == ROOT_PROCESS)
		return NULL;
	if (life->class == CLASS_RECLAIMABLE ||
	    life->class == CLASS_PAGE_CACHE ||
	    life->scan.root_kind == ROOT_PAGE_CACHE)
		return "it may be a cache, which reclaim would free";
	explanation = explanations_find(life->stack, RELEASE_RECLAIM);
	if (!explanation && is->cached_cgroups &&
	    2 * is->cached_cgroups >= is->dying_cgroups)
		explanation = explanations_find(life->stack, RELEASE_CGROUP);
	return explanation ? explanation->text : NULL;
}

void doubts_await_reclaim(struct judgement *judgement)
{
	for_each_opinion(opinion, judgement) {
		const char *reason =
			opinion->confidence ?
				why_reclaim_may_free(judgement->watch,
						     opinion->life) :
				NULL;

		if (!reason)
			continue;
		opinion->confidence = CONFIDENCE_LOW;
		opinion->needs_reclaim = true;
		opinion->reason = reason;
	}
}

static void put_off(const struct judgement *judgement, struct opinion *opinion,
		    uint64_t ms, const char *reason)
{
	if (judgement->watch->is.waited_ms >= ms)
		return;
	opinion->confidence = CONFIDENCE_LOW;
	opinion->needs_ms = MAX(opinion->needs_ms, ms);
	opinion->reason = reason;
}

/* A timer may fire late, and it takes a while more to see that growth has stopped. */
void doubts_await_timers(struct judgement *judgement)
{
	for_each_opinion(opinion, judgement) {
		const struct explanation *timer =
			opinion->confidence ?
				explanations_find(opinion->life->stack,
						  RELEASE_TIMER) :
				NULL;

		if (timer)
			put_off(judgement, opinion, timer->lifetime_ms * 3 / 2,
				timer->text);
	}
}

/* Limits bound what a process has open, but not what its files and its memory contain. */
static const char *why_holder_may_free(const struct life *life)
{
	const struct explanation *explanation;

	if (life->class == CLASS_PAGE_CACHE || life->class == CLASS_USER)
		return NULL;
	if (life->scan.root_kind == ROOT_PROCESS)
		return "a process holds its objects, and may yet release them";
	explanation = explanations_find(life->stack, RELEASE_PROCESS);
	return explanation && !life->scan.root_kind ? explanation->text : NULL;
}

/* A server gathers connections as its load rises, and a reader may fall behind. */
void doubts_await_holders(struct judgement *judgement)
{
	const struct circumstances *is = &judgement->watch->is;

	for_each_opinion(opinion, judgement) {
		const char *reason;

		if (!opinion->confidence)
			continue;
		reason = is->has_ended || is->by_runs ?
				 NULL :
				 why_holder_may_free(opinion->life);
		opinion->is_held = reason;
		if (reason || (opinion->is_queue && !is->by_runs))
			put_off(judgement, opinion, JUDGEMENT_PATIENCE_MS,
				reason ?: opinion->reason);
		else if (opinion->is_queue)
			opinion->confidence = CONFIDENCE_LOW;
	}
}

static bool goes_with(const struct opinion *opinion,
		      const struct opinion *other)
{
	const struct life *a = opinion->life, *b = other->life;

	/* One command in two cgroups is two programs. */
	if (a->cgroup != b->cgroup)
		return false;
	/* What has grown a few times accounts for nothing that grows all the time. */
	if (2 * other->signs.events < opinion->signs.events)
		return false;
	if (other->is_held && a->command && a->command == b->command)
		return a->class != CLASS_PAGE_CACHE && a->class != CLASS_USER;
	return !a->checked && a->counts.objects <= 2 * b->counts.objects &&
	       2 * a->counts.objects >= b->counts.objects &&
	       signs_in_step(&opinion->signs, &other->signs) &&
	       (findings_shared_caller(a->stack, b->stack) >= 0 ||
		stacks_share_module(a->stack, b->stack));
}

static bool is_same_call(const struct opinion *opinion,
			 const struct opinion *other)
{
	return opinion->life->kind == other->life->kind &&
	       opinion->life->cgroup == other->life->cgroup;
}

static const char shared_reason[] =
	"it grows together with objects that may yet be freed";

/* Where no scan has found a holder, what grows with a file or a task may be a part of it. */
static void share_doubt(struct judgement *judgement,
			const struct opinion *other,
			bool (*is_related)(const struct opinion *opinion,
					   const struct opinion *other))
{
	bool is_cache = other->needs_reclaim ||
			(other->is_cleared &&
			 other->life->scan.root_kind == ROOT_CACHE);

	if (is_cache ? judgement->watch->is.reclaimed : !other->needs_ms)
		return;
	for_each_opinion(opinion, judgement) {
		if (opinion->confidence != CONFIDENCE_HIGH ||
		    opinion->life->scan.root_kind ||
		    !is_related(opinion, other))
			continue;
		opinion->confidence = CONFIDENCE_LOW;
		opinion->needs_reclaim = is_cache;
		opinion->needs_ms = other->needs_ms;
		opinion->is_held = other->is_held;
		opinion->reason = shared_reason;
	}
}

void doubts_spread(struct judgement *judgement)
{
	for_each_opinion(other, judgement) {
		if (other->reason != shared_reason)
			share_doubt(judgement, other, goes_with);
	}
	for_each_opinion(other, judgement)
		share_doubt(judgement, other, is_same_call);
}
