// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts a flock into words: what most of its members point to, and are held by.
 */
#include <string.h>

#include "inspect/clusters.h"
#include "inspect/votes.h"

#define DESCRIBED_MEMBERS 15

/* What most members have in a word; or NULL. */
static const char *common_target(struct clusters *clusters,
				 const struct cluster *cluster, size_t word,
				 bool *is_symbol)
{
	struct address_map *map = clusters->signatures.map;
	const struct signature *items = clusters->signatures.items;
	struct votes votes = {}, descriptions = {};
	size_t i, asked = 0;
	struct vote winner;
	const char *choice;

	for (i = 0; i < cluster->drawn; i++)
		votes_add(&votes, items[cluster->members[i]].targets[word], 1);
	winner = votes_take_winner(&votes);
	free(votes.items);
	choice = winner.choice;
	if (!choice || 2 * winner.weight <= (double)cluster->drawn)
		return NULL;
	for (i = 0; i < cluster->drawn && asked < DESCRIBED_MEMBERS; i++) {
		/* A large prime spreads them over the flock, which is in order of address. */
		size_t member = cluster->members[i * 7919 % cluster->drawn];
		uint64_t start = clusters->sampling->items[member].loc.start;
		struct location target;

		if (items[member].targets[word] != choice)
			continue;
		asked++;
		*is_symbol = items[member].symbols >> word & 1;
		target = address_map_locate(
			map, memory_word(map->memory, start + word * WORD));
		if (target.name == choice)
			votes_add(&descriptions,
				  address_map_describe(map, &target), 1);
	}
	winner = votes_take_winner(&descriptions);
	free(descriptions.items);
	return 2 * winner.weight > (double)asked ? winner.choice : choice;
}

/* Symbols say most, so they get their places first. */
static void add_pointers(struct shape *shape, struct clusters *clusters,
			 const struct cluster *cluster)
{
	const char *targets[SIGNATURE_WORDS];
	bool is_symbol[SIGNATURE_WORDS] = {};
	size_t symbols = 0;

	for (size_t i = 0; i < SIGNATURE_WORDS; i++) {
		targets[i] = common_target(clusters, cluster, i, &is_symbol[i]);
		is_symbol[i] |= targets[i] && strchr(targets[i], '(');
		symbols += is_symbol[i];
	}
	for (size_t i = 0;
	     i < SIGNATURE_WORDS && shape->pointer_count < SHAPE_POINTERS_MAX;
	     i++) {
		symbols -= is_symbol[i];
		if (!targets[i] ||
		    (!is_symbol[i] &&
		     shape->pointer_count + symbols >= SHAPE_POINTERS_MAX))
			continue;
		shape->points_to[shape->pointer_count].offset = i * WORD;
		shape->points_to[shape->pointer_count++].target = targets[i];
	}
}

struct shape summary_of(struct clusters *clusters,
			const struct cluster *cluster)
{
	const struct sample *samples = clusters->sampling->items;
	const struct location *first = &samples[cluster->members[0]].loc;
	struct shape shape = {
		.cache = first->kind == LOCATION_OBJECT ? first->name : NULL,
		.kind = cluster->group == SIGNATURE_GROUPS_MAX ?
				"objects of many rare shapes" :
				clusters->signatures.models[cluster->group].kind,
	};
	struct votes stacks = {};

	add_pointers(&shape, clusters, cluster);
	for (size_t i = cluster->drawn; i < cluster->count; i++)
		votes_add(&stacks, samples[cluster->members[i]].stack,
			  samples[cluster->members[i]].weight);
	shape.likely_stack = votes_take_winner(&stacks).choice;
	free(stacks.items);
	return shape;
}
