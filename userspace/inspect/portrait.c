// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts a flock into words: what most of its members point to, and are held by.
 */
#include <string.h>

#include "inspect/survey.h"
#include "inspect/tally.h"

#define DESCRIBED_MEMBERS 15

/* What most members have in a word; or NULL. */
static const char *common_target(struct survey *survey,
				 const struct flock *flock, size_t word,
				 bool *is_symbol)
{
	struct atlas *atlas = survey->likeness.atlas;
	const struct look *looks = survey->likeness.looks;
	struct tally tally = {}, descriptions = {};
	size_t i, asked = 0;
	struct vote winner;
	const char *choice;

	for (i = 0; i < flock->drawn; i++)
		tally_add(&tally, looks[flock->members[i]].targets[word], 1);
	winner = tally_take_winner(&tally);
	free(tally.votes);
	choice = winner.choice;
	if (!choice || 2 * winner.weight <= (double)flock->drawn)
		return NULL;
	for (i = 0; i < flock->drawn && asked < DESCRIBED_MEMBERS; i++) {
		/* A large prime spreads them over the flock, which is in order of address. */
		size_t member = flock->members[i * 7919 % flock->drawn];
		uint64_t start = survey->sampling->items[member].spot.start;
		struct spot target;

		if (looks[member].targets[word] != choice)
			continue;
		asked++;
		*is_symbol = looks[member].symbols >> word & 1;
		target = atlas_locate(atlas, memory_word(atlas->memory,
							 start + word * WORD));
		if (target.name == choice)
			tally_add(&descriptions, atlas_describe(atlas, &target),
				  1);
	}
	winner = tally_take_winner(&descriptions);
	free(descriptions.votes);
	return 2 * winner.weight > (double)asked ? winner.choice : choice;
}

/* Symbols say most, so they get their places first. */
static void add_pointers(struct shape *shape, struct survey *survey,
			 const struct flock *flock)
{
	const char *targets[LOOK_WORDS];
	bool is_symbol[LOOK_WORDS] = {};
	size_t symbols = 0;

	for (size_t i = 0; i < LOOK_WORDS; i++) {
		targets[i] = common_target(survey, flock, i, &is_symbol[i]);
		is_symbol[i] |= targets[i] && strchr(targets[i], '(');
		symbols += is_symbol[i];
	}
	for (size_t i = 0;
	     i < LOOK_WORDS && shape->pointer_count < SHAPE_POINTERS_MAX; i++) {
		symbols -= is_symbol[i];
		if (!targets[i] ||
		    (!is_symbol[i] &&
		     shape->pointer_count + symbols >= SHAPE_POINTERS_MAX))
			continue;
		shape->points_to[shape->pointer_count].offset = i * WORD;
		shape->points_to[shape->pointer_count++].target = targets[i];
	}
}

struct shape portrait_of(struct survey *survey, const struct flock *flock)
{
	const struct sample *samples = survey->sampling->items;
	const struct spot *first = &samples[flock->members[0]].spot;
	struct shape shape = {
		.cache = first->kind == SPOT_OBJECT ? first->name : NULL,
		.kind = flock->group == LIKENESS_GROUPS_MAX ?
				"objects of many rare shapes" :
				survey->likeness.models[flock->group].kind,
	};
	struct tally stacks = {};

	add_pointers(&shape, survey, flock);
	for (size_t i = flock->drawn; i < flock->count; i++)
		tally_add(&stacks, samples[flock->members[i]].stack,
			  samples[flock->members[i]].weight);
	shape.likely_stack = tally_take_winner(&stacks).choice;
	free(stacks.votes);
	return shape;
}
