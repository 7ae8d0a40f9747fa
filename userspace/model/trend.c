// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The trends of a ranking's rows.
 */
#include "model/trend.h"

#include <math.h>
#include <stdlib.h>

void trend_assign(const struct ranking *ranking, const struct row *row,
		  const struct trend *trend)
{
	const struct site *site = ranking_first_site(ranking, row);

	for (; site; site = ranking_next_site(ranking, site))
		site->stack->trend = *trend;
}

size_t trend_count_suspects(const struct ranking *ranking, size_t most)
{
	size_t count = 0;

	while (count < most && count < ranking->row_count &&
	       ranking->rows[count].stack->trend.finding)
		count++;
	return count;
}

enum verdict trend_verdict(const struct row *row)
{
	return row->counts.lost_objects ? VERDICT_LOST :
					  row->stack->trend.verdict;
}

static int compare_growth(const void *left, const void *right)
{
	const struct stack *a = ((const struct row *)left)->stack;
	const struct stack *b = ((const struct row *)right)->stack;
	uint64_t a_lost = ((const struct row *)left)->counts.lost_bytes;
	uint64_t b_lost = ((const struct row *)right)->counts.lost_bytes;
	bool a_holds = ((const struct row *)left)->counts.objects;
	bool b_holds = ((const struct row *)right)->counts.objects;
	bool a_grows = a->trend.verdict == VERDICT_GROWING;
	bool b_grows = b->trend.verdict == VERDICT_GROWING;

	if (!a_lost != !b_lost)
		return a_lost ? -1 : 1;
	if (a_holds != b_holds)
		return b_holds - a_holds;
	if (a_grows != b_grows)
		return b_grows - a_grows;
	if (a->trend.leads != b->trend.leads)
		return b->trend.leads - a->trend.leads;
	if (a->trend.finding != b->trend.finding)
		return a->trend.finding < b->trend.finding ? -1 : 1;
	if (a_lost != b_lost)
		return a_lost < b_lost ? 1 : -1;
	if (a->trend.confidence != b->trend.confidence)
		return (int)b->trend.confidence - (int)a->trend.confidence;
	if (a->trend.growth_bytes != b->trend.growth_bytes)
		return a->trend.growth_bytes < b->trend.growth_bytes ? 1 : -1;
	return (a->id > b->id) - (a->id < b->id);
}

void trend_sort(struct ranking *ranking)
{
	if (ranking->row_count)
		qsort(ranking->rows, ranking->row_count, sizeof(struct row),
		      compare_growth);
}

void trend_rank(struct ranking *ranking, const struct profile *profile,
		enum order order)
{
	/* Each load of a module has its own stacks, which read the same. */
	ranking_build(ranking, profile, BY_IDENTITY);
	if (order)
		ranking_sort(ranking, order);
	else if (trend_is_judged(profile))
		trend_sort(ranking);
}

bool trend_is_judged(const struct profile *profile)
{
	for (size_t i = 0; i < profile->stack_count; i++) {
		if (profile->stacks[i]->trend.verdict != VERDICT_NONE)
			return true;
	}
	return false;
}

long long trend_rate(const struct trend *trend)
{
	return llround(trend->objects_per_run > 0 ?
			       trend->bytes_per_run :
			       60 * trend->bytes_per_second);
}
