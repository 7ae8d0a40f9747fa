// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Traces the samples back as a census does.
 */
#include "inspect/keepers.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "inspect/holders.h"

/* Few are traced. The others help to find the head of a long list. */
#define SAMPLES 128

struct samples {
	struct target of[KEEPERS_STACKS_MAX][SAMPLES];
};

static void draw(struct keepers *keepers, const struct strays *strays,
		 struct samples *samples)
{
	const struct targets *targets = &strays->scan.targets;
	const struct profile *profile = strays->profile;
	uint8_t *places = alloc_zeroed(profile->site_count, 1);
	uint64_t random = 1;

	/* For each site, the place of its stack, from 1. */
	for (size_t i = 0; i < profile->site_count; i++) {
		for (size_t at = 0; at < keepers->count; at++) {
			if (keepers->stacks[at].identity ==
			    profile->sites[i]->stack->identity)
				places[i] = at + 1;
		}
	}
	for (size_t i = 0; i < targets->count; i++) {
		size_t at = places[targets->items[i].id], place;

		if (!at-- || strays->items[i].fate != FATE_HELD)
			continue;
		place = keepers->stacks[at].held++;
		/* Each object so far has the same chance to be among the samples. */
		random = hash_mix(random + i);
		if (place >= SAMPLES)
			place = random % (place + 1);
		if (place < SAMPLES)
			samples->of[at][place] = targets->items[i];
	}
	free(places);
}

static struct spot spot_of(struct atlas *atlas, const struct target *sample)
{
	enum allocator allocator = atlas->names->sites[sample->id]->allocator;
	struct spot spot = { SPOT_OBJECT, sample->start, sample->size,
			     "per-CPU object" };

	if (allocator == ALLOCATOR_PERCPU)
		return spot;
	spot = atlas_locate(atlas, sample->start);
	/* A module's own memory, or a task's stack, would pass for its own root. */
	if (spot.kind && allocator == ALLOCATOR_VMALLOC)
		return (struct spot){ SPOT_AREA, sample->start, sample->size,
				      "vmalloc" };
	return spot;
}

static const char *elect(struct holders *holders, struct node_group *group)
{
	struct shape_holder ways[SHAPE_HOLDERS_MAX];
	size_t count = holders_vote(holders, group, ways);

	/* Something did lead to each of them, so "nothing" is of those freed since. */
	for (size_t i = 0; i < count; i++) {
		if (!way_begins(ways[i].way, HELD_BY_NOTHING))
			return ways[i].way;
	}
	return count ? HELD_BY_UNKNOWN : NULL;
}

void keepers_trace(struct keepers *keepers, struct strays *strays)
{
	struct samples *samples = alloc_zeroed(1, sizeof(*samples));
	struct node_group groups[KEEPERS_STACKS_MAX] = {};
	struct atlas *atlas = strays->scan.stale.atlas;
	struct holders holders;

	draw(keepers, strays, samples);
	strays_drop_decided(strays);
	holders_open(&holders, atlas, strays->scan.index, strays->dangling);
	for (size_t i = 0; i < keepers->count; i++) {
		for (size_t j = 0; j < MIN(keepers->stacks[i].held, SAMPLES);
		     j++) {
			struct spot spot = spot_of(atlas, &samples->of[i][j]);

			if (spot.kind)
				*ARRAY_APPEND(groups[i].nodes,
					      groups[i].count) =
					holders_node(&holders, &spot);
		}
	}
	free(samples);
	holders_trace(&holders, groups, keepers->count);
	for (size_t i = 0; i < keepers->count; i++) {
		keepers->stacks[i].way = elect(&holders, &groups[i]);
		free(groups[i].nodes);
	}
	holders_close(&holders);
}
