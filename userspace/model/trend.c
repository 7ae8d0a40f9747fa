// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells a leak from a cache and from churn, by how a stack's memory changed.
 *
 * The rules look at the floor: for each moment, the least that the stack held
 * from then on. Memory that comes and goes leaves the floor flat, a cache
 * raises it and stops, and a leak is still raising it at the end.
 */
#include "model/trend.h"

#include <string.h>

#include "base/alloc.h"
#include "base/units.h"

/* Two rises can be two unrelated events. */
#define RISES_MIN 3
/* A steady leak makes 1/4 of its growth in the last quarter; allow 1/12. */
#define LATE_SHARE_DIVISOR 12
#define FALLS_OF_NOISE 3
#define SURVIVORS_MIN 8
#define CHURN_SHARE_FREED 0.9

struct shape {
	/* The floor at the start, the middle and the last quarter. */
	uint64_t first, middle, late;
	size_t rises, late_rises, late_steps;
	uint64_t peak;
	size_t falls;
	/* The most that a reading stood above the floor. */
	uint64_t swing;
};

static struct shape find_shape(const struct evidence *evidence)
{
	size_t late_start = (evidence->count - 1) * 3 / 4;
	uint64_t floor = evidence->settled.bytes;
	struct shape shape = { .late_steps = evidence->count - 1 - late_start };

	for (size_t i = evidence->count; i--;) {
		uint64_t bytes = evidence->bytes[i];

		if (bytes > shape.peak)
			shape.peak = bytes;
		if (i && bytes < evidence->bytes[i - 1])
			shape.falls++;
		if (bytes > floor + shape.swing)
			shape.swing = bytes - floor;
		if (bytes < floor) {
			floor = bytes;
			shape.rises++;
			shape.late_rises += i >= late_start;
		}
		if (i == late_start)
			shape.late = floor;
		if (i == evidence->count / 2)
			shape.middle = floor;
	}
	shape.first = floor;
	return shape;
}

static bool floor_still_rises(const struct shape *shape, uint64_t left,
			      double share_freed)
{
	if (shape->rises < RISES_MIN)
		return false;
	/* What goes up and down all the time must rise well above that. */
	if (shape->falls >= FALLS_OF_NOISE &&
	    (left - shape->middle) / 2 <= shape->swing)
		return false;
	/* Batched frees make a sawtooth, whose last tooth is no leak. */
	if (shape->middle == shape->first && share_freed >= 0.5)
		return false;
	if (left - shape->late > (left - shape->first) / LATE_SHARE_DIVISOR)
		return true;
	/* A large start must not hide a small leak that never pauses. */
	return shape->late_rises >= RISES_MIN &&
	       4 * shape->late_rises >= 3 * shape->late_steps;
}

/*
 * Much memory in flight hides a leak's floor. Once that has drained, a leak
 * shows as survivors that were born from the first quarter to the last.
 */
static bool survivors_span_the_watch(const struct evidence *evidence)
{
	const struct counts *left = &evidence->settled;
	uint64_t quarter_ms = evidence->duration_ms / 4;

	return evidence->has_ages && left->objects >= SURVIVORS_MIN &&
	       left->bytes < evidence->bytes[evidence->count - 1] / 2 &&
	       left->oldest_ms > evidence->settle_ms + 3 * quarter_ms &&
	       left->newest_ms < evidence->settle_ms + quarter_ms;
}

static enum verdict find_verdict(const struct evidence *evidence,
				 const struct trend *trend)
{
	unsigned int shrinkable = 1U << CLASS_RECLAIMABLE |
				  1U << CLASS_PAGE_CACHE;
	struct shape shape = find_shape(evidence);
	uint64_t left = evidence->settled.bytes;

	if (!left)
		return VERDICT_CHURN;
	if (evidence->classes && !(evidence->classes & ~shrinkable))
		return VERDICT_RECLAIMABLE;
	if (trend->growth_bytes > 0 && evidence->count >= TREND_POINTS_MIN &&
	    (floor_still_rises(&shape, left, trend->share_freed) ||
	     survivors_span_the_watch(evidence)))
		return VERDICT_GROWING;
	if (trend->share_freed >= CHURN_SHARE_FREED || left < shape.peak / 2)
		return VERDICT_CHURN;
	return VERDICT_LEVELLED_OFF;
}

struct trend trend_judge(const struct evidence *evidence)
{
	const struct counts *left = &evidence->settled;
	struct trend trend = {
		.growth_bytes = (int64_t)(left->bytes - evidence->bytes[0]),
		.share_freed = counts_share_freed(left),
		.oldest_ms = left->oldest_ms,
	};

	if (evidence->duration_ms)
		trend.bytes_per_second = (double)trend.growth_bytes *
					 MS_PER_SECOND /
					 (double)evidence->duration_ms;
	trend.verdict = find_verdict(evidence, &trend);
	return trend;
}

uint64_t trend_log_due_ms(const struct trend_log *log)
{
	return log->point_count * log->step_ms;
}

static void keep_every_other_point(struct trend_log *log)
{
	size_t half = TREND_POINTS_MAX / 2;

	for (size_t i = 0; i < log->stack_count; i++) {
		uint64_t *bytes = log->bytes[i];

		for (size_t point = 0; point < half; point++)
			bytes[point] = bytes[2 * point];
		memset(bytes + half, 0, half * sizeof(*bytes));
	}
	log->point_count = half;
	log->step_ms *= 2;
}

void trend_log_add(struct trend_log *log, const struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->live_count; i++) {
		const struct row *row = &ranking->rows[i];
		uint32_t at = map_get(&log->by_identity, row->stack->identity);

		if (at == MAP_NONE) {
			at = log->stack_count;
			map_set(&log->by_identity, row->stack->identity, at);
			ARRAY_APPEND(log->bytes, log->stack_count);
		}
		log->bytes[at][log->point_count] = row->counts.bytes;
	}
	if (++log->point_count == TREND_POINTS_MAX)
		keep_every_other_point(log);
}

void trend_assign(const struct ranking *ranking, const struct row *row,
		  const struct trend *trend)
{
	const struct site *site = ranking_first_site(ranking, row);

	for (; site; site = ranking_next_site(ranking, site))
		site->stack->trend = *trend;
}

size_t trend_withdraw(const struct ranking *ranking, unsigned int allocators)
{
	size_t count = 0;

	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];

		if (row->stack->trend.verdict != VERDICT_GROWING ||
		    row->allocators & ~allocators)
			continue;
		trend_assign(ranking, row, &(struct trend){});
		count++;
	}
	return count;
}

void trend_log_judge(const struct trend_log *log, const struct ranking *ranking,
		     uint64_t duration_ms, uint64_t settle_ms)
{
	static const uint64_t never_held[TREND_POINTS_MAX];

	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];
		uint32_t at = map_get(&log->by_identity, row->stack->identity);
		struct evidence evidence = {
			.bytes = at == MAP_NONE ? never_held : log->bytes[at],
			.count = log->point_count,
			.duration_ms = duration_ms,
			.settled = row->counts,
			.settle_ms = settle_ms,
			.has_ages = ranking->profile->has_ages,
			.classes = row->classes,
		};
		struct trend trend = trend_judge(&evidence);

		trend_assign(ranking, row, &trend);
	}
}

void trend_log_free(struct trend_log *log)
{
	map_clear(&log->by_identity);
	free(log->bytes);
	*log = (struct trend_log){};
}

static int compare_growth(const void *left, const void *right)
{
	const struct stack *a = ((const struct row *)left)->stack;
	const struct stack *b = ((const struct row *)right)->stack;
	bool a_grows = a->trend.verdict == VERDICT_GROWING;
	bool b_grows = b->trend.verdict == VERDICT_GROWING;

	if (a_grows != b_grows)
		return b_grows - a_grows;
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
