// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Dismisses the suspects that only replace older objects. Tracking sees a full
 * pool's new objects arrive and stay, but its old ones leave just as fast.
 *
 * The first third of the watch is left out: then short-lived objects that were in
 * flight at the start are freed too.
 */
#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "model/excuses.h"
#include "model/judgement.h"

#define DEVIATIONS 3
#define FREES_MIN 9
/* /proc counts in whole slabs, and leaves out what each CPU has in hand. */
#define GAUGE_ERROR_BYTES (256 * KIB)

/* What some suspects gain in each step of the window, on average. */
struct flow {
	/* In objects or pages; the same for the largest step; and in bytes. */
	double units, burst, bytes;
};

struct flows {
	struct map by_key;
	struct flow *items;
	size_t count;
};

static struct flow *flow_of(struct flows *flows, uint64_t key)
{
	uint32_t i = map_get(&flows->by_key, key);

	if (i != MAP_NONE)
		return &flows->items[i];
	map_set(&flows->by_key, key, flows->count);
	return ARRAY_APPEND(flows->items, flows->count);
}

static void add_flow(struct flow *flow, const struct opinion *opinion,
		     const struct watch *watch, unsigned int from)
{
	const struct signs *signs = &opinion->signs;
	const struct counts *counts = &opinion->life->counts;
	double burst = 0, units;

	from = MIN(from, signs->steps / 2 + 1);
	for (unsigned int i = from; i <= signs->steps; i++)
		burst = MAX(burst, signs->gains[i]);
	units = opinion->scale * signs_gain(signs, from, signs->steps) /
		MAX(signs->steps + 1 - from, 1);
	flow->units += units;
	flow->burst += opinion->scale * burst;
	if (watch->pools[opinion->life->pool].allocator == ALLOCATOR_PAGE)
		flow->bytes += units * (double)watch->is.page_size;
	else
		flow->bytes +=
			units * (double)counts->bytes / (double)counts->objects;
}

/* Whether a gain is more than so many frees can account for. */
static bool exceeds(double gained, double freed)
{
	return 2 * freed < gained ||
	       gained - freed >
		       MAX(DEVIATIONS * sqrt(gained + freed), freed / 4);
}

/* The most confidence that a kind's growth deserves, given the old frees. */
static enum confidence by_drain(const struct pool *pool,
				const struct flow *kind, const struct flow *all,
				unsigned int from, unsigned int steps)
{
	double freed = 0, steadily = 0, width = steps + 1 - from;

	for (unsigned int i = from; i <= steps; i++) {
		double step = (double)(pool->drained[i] - pool->drained[i - 1]);

		freed += step;
		/* One exit may free a great deal, and replace nothing. */
		steadily += MIN(step, 2 * all->burst);
	}
	if (exceeds(kind->units * width, freed))
		return CONFIDENCE_HIGH;
	return exceeds(all->units * width, steadily) ? CONFIDENCE_LOW :
						       CONFIDENCE_NONE;
}

/* The same, where old frees cannot be told from those of what was left out. */
static enum confidence by_size(const struct pool *pool, const struct flow *kind,
			       unsigned int from, unsigned int steps)
{
	double gained = kind->bytes * (steps + 1 - from);
	double rise = (double)(pool->size[steps] - pool->size[from - 1]);
	double fall = 0;

	for (unsigned int i = from; i <= steps; i++)
		fall = MAX(fall, (double)(pool->size[i - 1] - pool->size[i]));
	if (!pool->size[steps] || gained < GAUGE_ERROR_BYTES + 2 * fall)
		return CONFIDENCE_HIGH;
	return 2 * rise < gained ? CONFIDENCE_NONE : CONFIDENCE_HIGH;
}

/* Nobody counts the old frees of these, and one growing buffer replaces nothing. */
static bool can_turn_over(const struct opinion *opinion)
{
	const struct life *life = opinion->life;

	return opinion->confidence && life->class != CLASS_USER &&
	       life->class != CLASS_PAGE_CACHE &&
	       2 * life->counts.objects >= opinion->signs.events;
}

/* A few frees may be anyone's. They excuse only a bare doubt, or tasks and files. */
static bool has_too_few_frees(const struct judgement *judgement,
			      const struct opinion *opinion, int64_t freed)
{
	return freed < FREES_MIN &&
	       opinion->signs.events > judgement->events_for_doubt &&
	       !excuses_is_held_by_process(opinion->life->stack);
}

void turnover_dismiss(struct judgement *judgement)
{
	const struct watch *watch = judgement->watch;
	unsigned int steps = watch_steps(watch), from = steps / 3 + 1;
	struct flows kinds = {}, pools = {};

	for (size_t i = 0; i < judgement->count; i++) {
		const struct opinion *opinion = &judgement->opinions[i];

		if (!can_turn_over(opinion))
			continue;
		add_flow(flow_of(&kinds, opinion->life->kind), opinion, watch,
			 from);
		add_flow(flow_of(&pools, opinion->life->pool), opinion, watch,
			 from);
	}
	for (size_t i = 0; i < judgement->count; i++) {
		struct opinion *opinion = &judgement->opinions[i];
		const struct pool *pool = &watch->pools[opinion->life->pool];
		const struct flow *kind;
		enum confidence most;

		if (!can_turn_over(opinion))
			continue;
		kind = flow_of(&kinds, opinion->life->kind);
		most = watch->is.has_drains ?
			       by_drain(pool, kind,
					flow_of(&pools, opinion->life->pool),
					from, steps) :
			       by_size(pool, kind, from, steps);
		if (most == CONFIDENCE_HIGH)
			continue;
		if (watch->is.has_drains &&
		    has_too_few_frees(judgement, opinion,
				      pool->drained[steps] -
					      pool->drained[from - 1])) {
			opinion->confidence = CONFIDENCE_LOW;
			continue;
		}
		/* It takes firm growth to outweigh frees that might explain it. */
		if (opinion->confidence == CONFIDENCE_LOW)
			most = CONFIDENCE_NONE;
		opinion->confidence = most;
		opinion->reason =
			most ? "older objects are freed too, but fewer than all stacks gain" :
			       "older objects are freed as fast as it gains new ones";
	}
	map_clear(&kinds.by_key);
	map_clear(&pools.by_key);
	free(kinds.items);
	free(pools.items);
}
