// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts a flock into words: what most of its members point to, and are held by.
 */
#include <string.h>

#include "inspect/survey.h"

/* A holder of less than this share of a flock is not worth a line. */
#define HOLDER_SHARE_MIN 0.2
#define DESCRIBED_MEMBERS 15

struct vote {
	const void *choice;
	double weight;
};

struct tally {
	struct vote *votes;
	size_t count;
};

static void vote(struct tally *tally, const void *choice, double weight)
{
	size_t at = 0;

	while (at < tally->count && tally->votes[at].choice != choice)
		at++;
	if (at == tally->count)
		ARRAY_APPEND(tally->votes, tally->count)->choice = choice;
	tally->votes[at].weight += weight;
}

/* Takes the winner out of the tally. Its choice is NULL if none is left. */
static struct vote take_winner(struct tally *tally)
{
	struct vote winner = {};
	size_t at = 0;

	for (size_t i = 0; i < tally->count; i++) {
		if (tally->votes[i].weight > winner.weight) {
			winner = tally->votes[i];
			at = i;
		}
	}
	if (winner.weight)
		tally->votes[at].weight = 0;
	return winner;
}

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
		vote(&tally, looks[flock->members[i]].targets[word], 1);
	winner = take_winner(&tally);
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
			vote(&descriptions, atlas_describe(atlas, &target), 1);
	}
	winner = take_winner(&descriptions);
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

static bool is_unknown(const char *way)
{
	return way_begins(way, HELD_BY_UNKNOWN);
}

static void add_holders(struct shape *shape, struct survey *survey,
			const struct flock *flock)
{
	const char *chain_head = survey->chain_heads[flock->group];
	struct tally known = {}, unknown = {}, *tally;
	size_t traced = flock_traced_count(flock);
	double sum = 0;

	for (size_t i = 0; i < traced; i++) {
		uint32_t node = survey->nodes[flock_traced(flock, i)];
		const char *way = holders_describe(&survey->holders, node);

		if (is_unknown(way) && chain_head &&
		    holders_nearest(&survey->holders, node) ==
			    survey->holders.nodes[node].spot.name)
			way = chain_head;
		vote(is_unknown(way) ? &unknown : &known, way, 1);
		sum += !is_unknown(way);
	}
	/* The passes reach only the members near a root, who speak for the others. */
	tally = sum >= HOLDER_SHARE_MIN * (double)traced ? &known : &unknown;
	if (tally == &unknown)
		sum = (double)traced - sum;
	while (shape->holder_count < SHAPE_HOLDERS_MAX) {
		struct vote winner = take_winner(tally);

		if (!winner.choice || (shape->holder_count &&
				       winner.weight < HOLDER_SHARE_MIN * sum))
			break;
		shape->held_by[shape->holder_count].way = winner.choice;
		shape->held_by[shape->holder_count++].share =
			winner.weight / sum;
	}
	free(known.votes);
	free(unknown.votes);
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
	add_holders(&shape, survey, flock);
	for (size_t i = flock->drawn; i < flock->count; i++)
		vote(&stacks, samples[flock->members[i]].stack,
		     samples[flock->members[i]].weight);
	shape.likely_stack = take_winner(&stacks).choice;
	free(stacks.votes);
	return shape;
}
