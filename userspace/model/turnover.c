// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Clears the suspects that only replace older objects. Tracking sees a full pool's new
 * objects arrive and stay, but the same code frees its old ones just as fast. Each old
 * free is credited once, to the kinds whose code is nearest to the code that made it.
 *
 * The first third of the watch is left out: then short-lived objects that were in
 * flight at the start are freed too.
 */
#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "model/judgement.h"

#define DEVIATIONS 3
/* /proc counts in whole slabs, and leaves out what each CPU has in hand. */
#define GAUGE_ERROR_BYTES (256 * KIB)
/*
 * How far a freeing stack is from an allocating one with no function in common.
 * Otherwise it is a number of frames.
 */
#define SAME_MODULE 1000
#define UNRELATED 2000

/* What the series of one kind gain in the window, in objects or pages. */
struct flow {
	const struct stack_verdict *largest;
	double gain, of_suspects, of_largest;
	/* The most in one step; and how many units each record stands for. */
	double burst, weight;
	/* The old frees that may be of its objects, and its own share of those. */
	double offered, credit;
	int distance;
};

/* The gains and the old frees of one pool. */
struct flows {
	const struct watch *watch;
	unsigned int from;
	struct map by_kind;
	struct flow *items;
	size_t count;
	double freed, unit_bytes;
};

#define for_each_flow(item, flows)               \
	for (struct flow *item = (flows)->items; \
	     item != (flows)->items + (flows)->count; item++)

/* Nobody counts the old frees of users' pages, and one growing buffer replaces nothing. */
static bool can_turn_over(const struct stack_verdict *verdict)
{
	const struct stack_series *series = verdict->series;

	return series->class != CLASS_USER &&
	       series->class != CLASS_PAGE_CACHE && !verdict->is_resized &&
	       !series->scan.lost_objects;
}

static void add_flow(struct flows *flows, const struct stack_verdict *verdict)
{
	const struct growth_stats *growth = &verdict->growth;
	const struct stack_series *series = verdict->series;
	unsigned int steps = flows->watch->is.steps;
	unsigned int from = MIN(flows->from, growth->steps / 2 + 1);
	double gain, burst = 0;
	struct flow *flow;

	if (map_get(&flows->by_kind, series->kind) == MAP_NONE) {
		map_set(&flows->by_kind, series->kind, flows->count);
		ARRAY_APPEND(flows->items, flows->count)->weight = 1;
	}
	flow = &flows->items[map_get(&flows->by_kind, series->kind)];
	flows->unit_bytes = (double)series->counts.bytes /
			    watch_units_held(flows->watch, series);
	gain = (double)(series->bytes[steps] - series->bytes[flows->from - 1]) /
	       flows->unit_bytes;
	/* A suspect's young objects come and go, and would drown its survivors. */
	if (verdict->confidence) {
		gain = verdict->scale *
		       growth_gain(growth, from, growth->steps) /
		       MAX(growth->steps + 1 - from, 1) *
		       (steps + 1 - flows->from);
		flow->of_suspects += gain;
		flow->weight = MAX(flow->weight, verdict->scale);
		for (unsigned int i = from; i <= growth->steps; i++)
			burst = MAX(burst, verdict->scale * growth->gains[i]);
	}
	flow->gain += gain;
	flow->burst += MAX(burst, gain / (steps + 1 - flows->from));
	if (!flow->largest || gain > flow->of_largest) {
		flow->largest = verdict;
		flow->of_largest = gain;
	}
}

static int distance(const struct stack *freer, const struct stack *stack)
{
	int frame = freer ? findings_shared_caller(freer, stack) : -1;

	if (frame >= 0)
		return frame;
	return freer && stacks_share_module(freer, stack) ? SAME_MODULE :
							    UNRELATED;
}

static void credit(struct flows *flows, const struct freer *freer)
{
	double gain = 0, burst = 0, freed = 0, steadily = 0;
	int nearest = UNRELATED;

	for_each_flow(flow, flows) {
		flow->distance =
			flow->gain > 0 ?
				distance(freer->stack,
					 flow->largest->series->stack) :
				UNRELATED + 1;
		nearest = MIN(nearest, flow->distance);
	}
	for_each_flow(flow, flows) {
		gain += flow->distance == nearest ? flow->gain : 0;
		burst += flow->distance == nearest ? flow->burst : 0;
	}
	for (unsigned int i = flows->from; i <= flows->watch->is.steps; i++) {
		double step = (double)(freer->freed[i] - freer->freed[i - 1]);

		freed += step;
		/*
		 * Cap each step, since a process that exits frees many objects without
		 * replacing any.
		 */
		steadily += MIN(step, 2 * burst);
	}
	flows->freed += freed;
	for_each_flow(flow, flows) {
		if (flow->distance != nearest)
			continue;
		flow->offered += freed;
		flow->credit += steadily * flow->gain / gain;
	}
}

/* Where old frees are not counted, they are what the cache has not gained in /proc. */
static void credit_by_size(struct flows *flows, const struct pool *pool)
{
	unsigned int steps = flows->watch->is.steps;
	double rise = (double)(pool->size[steps] - pool->size[flows->from - 1]);
	double gain = 0, fall = 0;

	for (unsigned int i = flows->from; i <= steps; i++)
		fall = MAX(fall, (double)(pool->size[i - 1] - pool->size[i]));
	for_each_flow(flow, flows)
		gain += MAX(flow->gain, 0);
	if (!pool->size[steps] ||
	    gain * flows->unit_bytes < GAUGE_ERROR_BYTES + 2 * fall)
		return;
	flows->freed = MAX(gain - rise / flows->unit_bytes, 0);
	for_each_flow(flow, flows) {
		flow->offered = flows->freed;
		flow->credit = flows->freed * MAX(flow->gain, 0) / gain;
	}
}

static double error_of(const struct flow *flow, double gained, double freed)
{
	return DEVIATIONS * sqrt(flow->weight * MAX(gained + freed, 0));
}

static bool is_offset(const struct flow *flow)
{
	return 4 * flow->credit >= 3 * flow->gain &&
	       flow->gain - flow->credit <=
		       error_of(flow, flow->gain, flow->credit);
}

static void weigh(const struct flows *flows, struct stack_verdict *verdict)
{
	const struct flow *own =
		&flows->items[map_get(&flows->by_kind, verdict->series->kind)];
	double gained = own->of_suspects, left = flows->freed;

	/*
	 * Frees that far exceed the gain prove nothing, since they would cover a slow
	 * leak too.
	 */
	if (is_offset(own) && own->credit <= 2 * own->gain &&
	    gained > error_of(own, own->gain, own->offered)) {
		verdict->confidence = CONFIDENCE_NONE;
		verdict->is_cleared = true;
		verdict->reason =
			"older objects are freed as fast as it gains new ones";
		return;
	}
	for_each_flow(flow, flows) {
		if (flow != own && flow->gain > 0 && is_offset(flow))
			left -= MIN(flow->credit, flow->gain);
	}
	if (2 * left <= gained ||
	    gained - left > MAX(error_of(own, gained, left), left / 4))
		return;
	verdict->confidence = CONFIDENCE_LOW;
	verdict->reason =
		"older objects of its cache are freed too, and may be its own";
}

/* Old frees are only counted at readings, so the window begins after one. */
static unsigned int first_step(const struct circumstances *is)
{
	for (unsigned int i = is->steps / 3; i <= is->steps / 2; i++) {
		if (is->read_steps >> i & 1)
			return i + 1;
	}
	return is->steps / 3 + 1;
}

static void weigh_pool(struct judgement *judgement, uint32_t pool)
{
	const struct watch *watch = judgement->watch;
	struct flows flows = { watch, first_step(&watch->is) };

	for_each_verdict(verdict, judgement) {
		if (verdict->series->pool == pool && can_turn_over(verdict))
			add_flow(&flows, verdict);
	}
	if (!watch->is.has_drains)
		credit_by_size(&flows, &watch->pools[pool]);
	for (size_t i = 0; watch->is.has_drains && i < watch->freer_count;
	     i++) {
		if (watch->freers[i].pool == pool)
			credit(&flows, &watch->freers[i]);
	}
	for_each_verdict(verdict, judgement) {
		if (verdict->series->pool == pool && verdict->confidence &&
		    can_turn_over(verdict))
			weigh(&flows, verdict);
	}
	map_clear(&flows.by_kind);
	free(flows.items);
}

void turnover_weigh(struct judgement *judgement)
{
	struct map weighed = {};

	for_each_verdict(verdict, judgement) {
		uint32_t pool = verdict->series->pool;

		if (!verdict->confidence || map_get(&weighed, pool) != MAP_NONE)
			continue;
		map_set(&weighed, pool, 0);
		weigh_pool(judgement, pool);
	}
	map_clear(&weighed);
}
