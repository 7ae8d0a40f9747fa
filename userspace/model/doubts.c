// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Weighs what may yet free a suspect's objects. Only a scan of those objects can clear
 * it here. A flag, a name or a neighbour leaves it undecided.
 */
#include <sys/param.h>

#include "model/explanations.h"
#include "model/judgement.h"

const char *doubts_why_scan_clears(const struct stack_series *series,
				   bool may_be_replaced)
{
	/* The module has looked at each object of a checked series, and a scan only at samples. */
	if (series->scan.root_kind == ROOT_CACHE && !series->checked)
		return "its objects go with cached files, which reclaim can free";
	if (series->scan.root_kind == ROOT_SPARE ||
	    (series->scan.root_kind == ROOT_FREED && !may_be_replaced))
		return "a scan found that its memory has been freed";
	return NULL;
}

void doubts_clear_by_scan(struct judgement *judgement)
{
	for_each_verdict(verdict, judgement) {
		/* A queue or a buffer that has been freed may have been replaced meanwhile. */
		const char *reason = doubts_why_scan_clears(
			verdict->series,
			verdict->is_queue || verdict->is_resized);

		if (!verdict->confidence || !reason)
			continue;
		verdict->confidence = CONFIDENCE_NONE;
		verdict->is_cleared = true;
		verdict->reason = reason;
	}
}

static const char *why_reclaim_may_free(const struct watch *watch,
					const struct stack_series *series)
{
	const struct circumstances *is = &watch->is;
	const struct explanation *explanation;

	if (is->reclaimed || series->checked ||
	    series->scan.root_kind == ROOT_PINNED_FILE ||
	    series->scan.root_kind == ROOT_PROCESS)
		return NULL;
	if (series->class == CLASS_RECLAIMABLE ||
	    series->class == CLASS_PAGE_CACHE ||
	    series->scan.root_kind == ROOT_PAGE_CACHE)
		return "it may be a cache, which reclaim would free";
	explanation = explanations_find(series->stack, RELEASE_RECLAIM);
	if (!explanation && is->cached_cgroups &&
	    2 * is->cached_cgroups >= is->dying_cgroups)
		explanation = explanations_find(series->stack, RELEASE_CGROUP);
	return explanation ? explanation->text : NULL;
}

void doubts_await_reclaim(struct judgement *judgement)
{
	for_each_verdict(verdict, judgement) {
		const char *reason =
			verdict->confidence ?
				why_reclaim_may_free(judgement->watch,
						     verdict->series) :
				NULL;

		if (!reason)
			continue;
		verdict->confidence = CONFIDENCE_LOW;
		verdict->needs_reclaim = true;
		verdict->reason = reason;
	}
}

static void put_off(const struct judgement *judgement,
		    struct stack_verdict *verdict, uint64_t ms,
		    const char *reason)
{
	if (judgement->watch->is.waited_ms >= ms)
		return;
	verdict->confidence = CONFIDENCE_LOW;
	verdict->needs_ms = MAX(verdict->needs_ms, ms);
	verdict->reason = reason;
}

/* A timer may fire late, and it takes a while more to see that growth has stopped. */
void doubts_await_timers(struct judgement *judgement)
{
	for_each_verdict(verdict, judgement) {
		const struct explanation *timer =
			verdict->confidence ?
				explanations_find(verdict->series->stack,
						  RELEASE_TIMER) :
				NULL;

		if (timer)
			put_off(judgement, verdict, timer->lifetime_ms * 3 / 2,
				timer->text);
	}
}

/* Limits bound what a process has open, but not what its files and its memory contain. */
static const char *why_holder_may_free(const struct stack_series *series)
{
	const struct explanation *explanation;

	if (series->class == CLASS_PAGE_CACHE || series->class == CLASS_USER)
		return NULL;
	if (series->scan.root_kind == ROOT_PROCESS)
		return "a process holds its objects, and may yet release them";
	explanation = explanations_find(series->stack, RELEASE_PROCESS);
	return explanation && !series->scan.root_kind ? explanation->text :
							NULL;
}

/* A server gathers connections as its load rises, and a reader may fall behind. */
void doubts_await_holders(struct judgement *judgement)
{
	const struct circumstances *is = &judgement->watch->is;

	for_each_verdict(verdict, judgement) {
		const char *reason;

		if (!verdict->confidence)
			continue;
		reason = is->has_ended || is->by_runs ?
				 NULL :
				 why_holder_may_free(verdict->series);
		verdict->is_held = reason;
		if (reason || (verdict->is_queue && !is->by_runs))
			put_off(judgement, verdict, JUDGEMENT_PATIENCE_MS,
				reason ?: verdict->reason);
		else if (verdict->is_queue)
			verdict->confidence = CONFIDENCE_LOW;
	}
}

static bool goes_with(const struct stack_verdict *verdict,
		      const struct stack_verdict *other)
{
	const struct stack_series *a = verdict->series, *b = other->series;

	/* One command in two cgroups is two programs. */
	if (a->cgroup != b->cgroup)
		return false;
	/* A stack that grew only a few times cannot explain one that grows steadily. */
	if (2 * other->growth.events < verdict->growth.events)
		return false;
	if (other->is_held && a->command && a->command == b->command)
		return a->class != CLASS_PAGE_CACHE && a->class != CLASS_USER;
	return !a->checked && a->counts.objects <= 2 * b->counts.objects &&
	       2 * a->counts.objects >= b->counts.objects &&
	       growth_in_step(&verdict->growth, &other->growth) &&
	       (findings_shared_caller(a->stack, b->stack) >= 0 ||
		stacks_share_module(a->stack, b->stack));
}

static bool is_same_call(const struct stack_verdict *verdict,
			 const struct stack_verdict *other)
{
	return verdict->series->kind == other->series->kind &&
	       verdict->series->cgroup == other->series->cgroup;
}

static const char shared_reason[] =
	"it grows together with objects that may yet be freed";

/* Where no scan has found a holder, what grows with a file or a task may be a part of it. */
static void share_doubt(struct judgement *judgement,
			const struct stack_verdict *other,
			bool (*is_related)(const struct stack_verdict *verdict,
					   const struct stack_verdict *other))
{
	bool is_cache = other->needs_reclaim ||
			(other->is_cleared &&
			 other->series->scan.root_kind == ROOT_CACHE);

	if (is_cache ? judgement->watch->is.reclaimed : !other->needs_ms)
		return;
	for_each_verdict(verdict, judgement) {
		if (verdict->confidence != CONFIDENCE_HIGH ||
		    verdict->series->scan.root_kind ||
		    !is_related(verdict, other))
			continue;
		verdict->confidence = CONFIDENCE_LOW;
		verdict->needs_reclaim = is_cache;
		verdict->needs_ms = other->needs_ms;
		verdict->is_held = other->is_held;
		verdict->reason = shared_reason;
	}
}

void doubts_spread(struct judgement *judgement)
{
	for_each_verdict(other, judgement) {
		if (other->reason != shared_reason)
			share_doubt(judgement, other, goes_with);
	}
	for_each_verdict(other, judgement)
		share_doubt(judgement, other, is_same_call);
}
