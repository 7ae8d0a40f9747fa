// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses the stacks to trace, and stores their holders. A stack whose objects are
 * mostly lost gets no holder, since the pointers to the rest are probably stale.
 */
#include "run/blame.h"

#include <sys/param.h>

#include "model/trend.h"

#define SHOWN_MAX 64
/* --by holder leaves out the smallest stacks, up to this fraction of all bytes. */
#define UNTRACED_ONE_IN 200

static void choose(struct stack_samples *sampled, const struct row *row)
{
	if (stack_samples_find(sampled, row->stack->identity) ||
	    !row->counts.objects || sampled->count == SAMPLED_STACKS_MAX)
		return;
	sampled->groups[sampled->count].has_shrinker = row->classes ==
						       1U << CLASS_RECLAIMABLE;
	sampled->stacks[sampled->count++].identity = row->stack->identity;
}

void blame_choose(struct stack_samples *sampled, const struct run *run,
		  const struct ranking *ranking, size_t traced)
{
	struct ranking by_size;
	uint64_t left;

	for (size_t i = 0; i < ranking->row_count; i++) {
		if (i < MIN(traced, SHOWN_MAX) ||
		    ranking->rows[i].stack->trend.confidence)
			choose(sampled, &ranking->rows[i]);
	}
	if (run->options.grouping != BY_HOLDER)
		return;
	ranking_build(&by_size, run->profile, BY_IDENTITY);
	left = by_size.total.bytes;
	for (size_t i = 0; i < by_size.row_count &&
			   left > by_size.total.bytes / UNTRACED_ONE_IN;
	     i++) {
		choose(sampled, &by_size.rows[i]);
		left -= by_size.rows[i].counts.bytes;
	}
	ranking_free(&by_size);
}

static const struct group *group_of(const struct stack_samples *sampled,
				    const struct row *row)
{
	const struct sampled_stack *stack =
		stack_samples_find(sampled, row->stack->identity);

	return stack ? &sampled->groups[stack - sampled->stacks] : NULL;
}

/*
 * The marking pass reached every sample, so "nothing" here only means that the way is
 * unknown.
 */
static const char *way_of(const struct group *group)
{
	for (size_t i = 0; i < group->way_count; i++) {
		if (!way_begins(group->ways[i].way, HELD_BY_NOTHING))
			return group->ways[i].way;
	}
	return group->way_count ? HELD_BY_UNKNOWN : NULL;
}

static void assign(const struct group *group, const struct row *row,
		   struct profile *profile, struct trend *trend)
{
	uint64_t lost = row->counts.lost_objects + row->counts.probable_objects;
	/* The samples are of the objects that are not lost. */
	double held = 1 - (double)lost / (double)row->counts.objects;

	trend->held_by = lost ? HELD_BY_NOTHING : NULL;
	trend->holder = NULL;
	if (!group || held <= 0.5)
		return;
	trend->root_kind = group->root_kind;
	if (!group->way_count)
		return;
	trend->distance = group->distance;
	trend->held_by = way_of(group);
	trend->holder = group->summary;
	for (size_t i = 0; i < group->holder_count; i++)
		*ARRAY_APPEND(profile->held, profile->held_count) =
			(struct held_share){ row->stack, group->holders[i].way,
					     held * group->holders[i].share };
}

void blame_assign(const struct stack_samples *sampled,
		  const struct ranking *ranking, struct profile *profile)
{
	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];
		struct trend trend = row->stack->trend;

		if (!row->counts.objects)
			continue;
		assign(group_of(sampled, row), row, profile, &trend);
		trend_assign(ranking, row, &trend);
	}
}
