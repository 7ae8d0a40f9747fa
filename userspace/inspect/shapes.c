// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sorts the samples by their looks, and then by what a pass finds to point to
 * them. A few of each sort are then traced through its index, all at once.
 */
#include "inspect/shapes.h"

#include <math.h>
#include <sys/param.h>

#include "inspect/survey.h"

/* Only the largest flocks are traced and shown. */
#define FLOCKS_MAX 32

/* Objects with no pointers of their own can only be told apart by their holders. */
static bool belongs(const struct survey *survey, const struct flock *flock,
		    uint32_t group, const char *nearest)
{
	bool by_holder = group < LIKENESS_GROUPS_MAX &&
			 look_is_blank(&survey->likeness.models[group]);

	return flock->group == group &&
	       (by_holder ? flock->nearest == nearest :
			    !flock->nearest == !nearest);
}

static void join_flock(struct survey *survey, uint32_t sample)
{
	const struct referrer *referrer =
		holders_nearest(&survey->holders, survey->nodes[sample]);
	const char *nearest =
		referrer ? survey->holders.nodes[referrer->node].spot.name :
			   NULL;
	bool is_drawn = !survey->sampling->items[sample].stack;
	uint32_t group = survey->likeness.groups[sample];
	size_t at = 0;

	while (at < survey->flock_count &&
	       !belongs(survey, &survey->flocks[at], group, nearest))
		at++;
	if (at == survey->flock_count && !is_drawn)
		return;
	if (at == survey->flock_count)
		*ARRAY_APPEND(survey->flocks, survey->flock_count) =
			(struct flock){ group, nearest };
	*ARRAY_APPEND(survey->flocks[at].members, survey->flocks[at].count) =
		sample;
	survey->flocks[at].drawn += is_drawn;
	survey->drawn += is_drawn;
}

static int compare_flocks(const void *left, const void *right)
{
	const struct flock *a = left, *b = right;

	return (a->drawn < b->drawn) - (a->drawn > b->drawn) ?:
		       (int)a->members[0] - (int)b->members[0];
}

static void form_flocks(struct survey *survey)
{
	const struct sampling *sampling = survey->sampling;
	struct holders *holders = &survey->holders;

	survey->nodes = alloc_zeroed(sampling->count, sizeof(*survey->nodes));
	for (size_t i = 0; i < sampling->count; i++)
		survey->nodes[i] =
			holders_node(holders, &sampling->items[i].spot);
	holders_seek(holders, survey->nodes, sampling->count);
	for (size_t i = 0; i < sampling->count; i++) {
		/* What was freed meanwhile has no holder, and is no leak. */
		if (!holders_is_free(holders, survey->nodes[i]))
			join_flock(survey, i);
	}
	if (survey->flock_count)
		qsort(survey->flocks, survey->flock_count,
		      sizeof(*survey->flocks), compare_flocks);
}

static void trace_flocks(struct survey *survey, struct group *groups,
			 size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct flock *flock = &survey->flocks[i];

		for (size_t j = 0; j < flock->drawn; j++)
			*ARRAY_APPEND(groups[i].nodes.items,
				      groups[i].nodes.count) =
				survey->nodes[flock->members[j]];
	}
	groups_trace(&survey->holders, groups, count);
}

static uint64_t symbols_of(const struct survey *survey,
			   const struct flock *flock)
{
	const struct look *look = &survey->likeness.looks[flock->members[0]];
	uint64_t hash = (uintptr_t)look->kind;

	for (size_t i = 0; i < LOOK_WORDS; i++)
		hash = hash_number(hash, look->symbols >> i & 1 ?
						 (uintptr_t)look->targets[i] :
						 0);
	return hash;
}

/* Flocks that differ only in pointers that come and go, and have one holder, are one. */
static void add_shape(struct census *census, struct survey *survey,
		      const struct flock *flock, const struct group *group,
		      struct map *known)
{
	struct shape shape = portrait_of(survey, flock);
	double share = (double)flock->drawn / (double)survey->drawn;
	uint64_t key;
	uint32_t at;

	shape.holder = group->summary;
	shape.holder_count = group->way_count;
	memcpy(shape.held_by, group->ways, sizeof(shape.held_by));
	for (size_t i = 0; i < group->holder_count; i++)
		census_add(census, TABLE_HOLDERS, group->holders[i].way,
			   (uint64_t)round(group->holders[i].share * share *
					   (double)survey->sampling->bytes),
			   0);
	key = hash_number(symbols_of(survey, flock),
			  (uintptr_t)shape.held_by[0].way) +
	      (uintptr_t)shape.holder;
	at = map_get(known, key);
	if (at == MAP_NONE) {
		at = census->shape_count;
		map_set(known, key, at);
		*ARRAY_APPEND(census->shapes, census->shape_count) = shape;
	}
	census->shapes[at].share += share;
	census->shapes[at].likely_stack = census->shapes[at].likely_stack ?:
						  shape.likely_stack;
}

static int compare_shapes(const void *left, const void *right)
{
	const struct shape *a = left, *b = right;

	return (a->share < b->share) - (a->share > b->share);
}

static void size_shapes(struct census *census, const struct survey *survey)
{
	const struct sampling *sampling = survey->sampling;
	double drawn = (double)survey->drawn, bytes = (double)sampling->bytes;
	double undrawn = MAX(1 - drawn / (double)sampling->population, 0);

	for (size_t i = 0; i < census->shape_count; i++) {
		struct shape *shape = &census->shapes[i];
		double variance = shape->share * MAX(1 - shape->share, 0) *
				  undrawn / drawn;

		shape->bytes = (uint64_t)round(shape->share * bytes);
		shape->error_bytes = (uint64_t)(sqrt(variance) * bytes);
	}
	if (census->shape_count)
		qsort(census->shapes, census->shape_count,
		      sizeof(*census->shapes), compare_shapes);
}

void shapes_find(struct census *census, struct atlas *atlas,
		 const struct sampling *sampling)
{
	struct survey *survey = alloc_zeroed(1, sizeof(*survey));
	struct group groups[FLOCKS_MAX] = {};
	const struct dangling none = {};
	struct map known = {};
	size_t shown;

	index_open(&survey->index, atlas->memory->index_bytes);
	holders_open(&survey->holders, atlas, &survey->index, &none);
	survey->likeness.atlas = atlas;
	survey->sampling = sampling;
	likeness_sort(&survey->likeness, sampling);
	if (sampling->count)
		form_flocks(survey);
	shown = MIN(survey->flock_count, FLOCKS_MAX);
	trace_flocks(survey, groups, shown);
	for (size_t i = 0; i < shown; i++) {
		add_shape(census, survey, &survey->flocks[i], &groups[i],
			  &known);
		group_free(&groups[i]);
	}
	size_shapes(census, survey);
	census_sort(census, TABLE_HOLDERS);
	census->shaped_bytes = sampling->bytes;
	census->passes = !!sampling->count;

	for (size_t i = 0; i < survey->flock_count; i++)
		free(survey->flocks[i].members);
	free(survey->flocks);
	free(survey->nodes);
	likeness_free(&survey->likeness);
	holders_close(&survey->holders);
	index_close(&survey->index);
	map_clear(&known);
	free(survey);
}
