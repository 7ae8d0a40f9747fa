// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sorts the samples into clusters, by their signatures and by what a pass finds to
 * point to them. Then it traces the holders of each cluster, and describes it as a
 * shape.
 */
#include "inspect/shapes.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/sorted.h"
#include "inspect/groups.h"
#include "inspect/signatures.h"
#include "inspect/votes.h"

/* Only the largest clusters are traced and shown. */
#define CLUSTERS_MAX 32
#define DESCRIBED_MEMBERS 15

/* Samples that have similar signatures and similar nearest referrers. */
struct cluster {
	uint32_t group;
	/* NULL if nothing points to them. */
	const char *nearest;
	/*
	 * Indexes of samples. The @drawn ones come first, and then those that -d has
	 * tracked.
	 */
	uint32_t *members;
	size_t count, drawn;
};

struct clusters {
	struct index index;
	struct holders holders;
	struct signatures signatures;
	const struct sampling *sampling;
	/* Each sample's node in @holders. */
	uint32_t *nodes;
	struct cluster *items;
	size_t count;
	/* The drawn samples that were still in use after the pass. */
	size_t drawn;
};

/* Objects with no pointers of their own can only be told apart by their holders. */
static bool belongs(const struct clusters *clusters,
		    const struct cluster *cluster, uint32_t group,
		    const char *nearest)
{
	bool by_holder =
		group < SIGNATURE_GROUPS_MAX &&
		signature_is_blank(&clusters->signatures.models[group]);

	return cluster->group == group &&
	       (by_holder ? cluster->nearest == nearest :
			    !cluster->nearest == !nearest);
}

static void join_cluster(struct clusters *clusters, uint32_t sample)
{
	const struct referrer *referrer =
		holders_nearest(&clusters->holders, clusters->nodes[sample]);
	const char *nearest =
		referrer ? clusters->holders.nodes[referrer->node].loc.name :
			   NULL;
	bool is_drawn = !clusters->sampling->items[sample].stack;
	uint32_t group = clusters->signatures.groups[sample];
	size_t at = 0;

	while (at < clusters->count &&
	       !belongs(clusters, &clusters->items[at], group, nearest))
		at++;
	if (at == clusters->count && !is_drawn)
		return;
	if (at == clusters->count)
		*ARRAY_APPEND(clusters->items, clusters->count) =
			(struct cluster){ group, nearest };
	*ARRAY_APPEND(clusters->items[at].members, clusters->items[at].count) =
		sample;
	clusters->items[at].drawn += is_drawn;
	clusters->drawn += is_drawn;
}

static int compare_clusters(const void *left, const void *right)
{
	const struct cluster *a = left, *b = right;

	return COMPARE(b->drawn, a->drawn) ?:
		       (int)a->members[0] - (int)b->members[0];
}

static void form_clusters(struct clusters *clusters)
{
	const struct sampling *sampling = clusters->sampling;
	struct holders *holders = &clusters->holders;

	clusters->nodes =
		alloc_zeroed(sampling->count, sizeof(*clusters->nodes));
	for (size_t i = 0; i < sampling->count; i++)
		clusters->nodes[i] =
			holders_node(holders, &sampling->items[i].loc);
	holders_find_referrers(holders, clusters->nodes, sampling->count);
	for (size_t i = 0; i < sampling->count; i++) {
		/* What was freed meanwhile has no holder, and is no leak. */
		if (!holders_is_free(holders, clusters->nodes[i]))
			join_cluster(clusters, i);
	}
	ARRAY_SORT(clusters->items, clusters->count, compare_clusters);
}

static void trace_clusters(struct clusters *clusters, struct group *groups,
			   size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct cluster *cluster = &clusters->items[i];

		for (size_t j = 0; j < cluster->drawn; j++)
			*ARRAY_APPEND(groups[i].nodes.items,
				      groups[i].nodes.count) =
				clusters->nodes[cluster->members[j]];
	}
	groups_trace(&clusters->holders, groups, count);
}

/* What word number @word points to in most members; or NULL. */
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
		/* Members are in order of address. A prime stride spreads the choice. */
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

/* A shape has room for a few pointers. Symbols identify it best, so they get priority. */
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

/* Everything of a shape but its share, its sizes and its holders. */
static struct shape summary_of(struct clusters *clusters,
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

static uint64_t symbols_of(const struct clusters *clusters,
			   const struct cluster *cluster)
{
	const struct signature *signature =
		&clusters->signatures.items[cluster->members[0]];
	uint64_t hash = (uintptr_t)signature->kind;

	for (size_t i = 0; i < SIGNATURE_WORDS; i++)
		hash = hash_number(hash,
				   signature->symbols >> i & 1 ?
					   (uintptr_t)signature->targets[i] :
					   0);
	return hash;
}

/* Clusters with the same symbols, way and holder are merged into one shape. */
static void add_shape(struct census *census, struct clusters *clusters,
		      const struct cluster *cluster, const struct group *group,
		      struct map *known)
{
	struct shape shape = summary_of(clusters, cluster);
	double share = (double)cluster->drawn / (double)clusters->drawn;
	uint64_t key;
	uint32_t at;

	shape.holder = group->summary;
	shape.holder_count = group->way_count;
	memcpy(shape.held_by, group->ways, sizeof(shape.held_by));
	for (size_t i = 0; i < group->holder_count; i++)
		census_add(census, TABLE_HOLDERS, group->holders[i].way,
			   (uint64_t)round(group->holders[i].share * share *
					   (double)clusters->sampling->bytes),
			   0);
	key = hash_number(symbols_of(clusters, cluster),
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

	return COMPARE(b->share, a->share);
}

static void size_shapes(struct census *census, const struct clusters *clusters)
{
	const struct sampling *sampling = clusters->sampling;
	double drawn = (double)clusters->drawn, bytes = (double)sampling->bytes;
	double undrawn = MAX(1 - drawn / (double)sampling->population, 0);

	for (size_t i = 0; i < census->shape_count; i++) {
		struct shape *shape = &census->shapes[i];
		double variance = shape->share * MAX(1 - shape->share, 0) *
				  undrawn / drawn;

		shape->bytes = (uint64_t)round(shape->share * bytes);
		shape->error_bytes = (uint64_t)(sqrt(variance) * bytes);
	}
	ARRAY_SORT(census->shapes, census->shape_count, compare_shapes);
}

void shapes_find(struct census *census, struct address_map *map,
		 const struct sampling *sampling)
{
	struct clusters *clusters = alloc_zeroed(1, sizeof(*clusters));
	struct group groups[CLUSTERS_MAX] = {};
	const struct dangling none = {};
	struct map known = {};
	size_t shown;

	index_open(&clusters->index, map->memory->index_bytes);
	holders_open(&clusters->holders, map, &clusters->index, &none);
	clusters->signatures.map = map;
	clusters->sampling = sampling;
	signatures_sort(&clusters->signatures, sampling);
	if (sampling->count)
		form_clusters(clusters);
	shown = MIN(clusters->count, CLUSTERS_MAX);
	trace_clusters(clusters, groups, shown);
	for (size_t i = 0; i < shown; i++) {
		add_shape(census, clusters, &clusters->items[i], &groups[i],
			  &known);
		group_free(&groups[i]);
	}
	size_shapes(census, clusters);
	census_sort(census, TABLE_HOLDERS);
	census->shaped_bytes = sampling->bytes;
	census->passes = !!sampling->count;

	for (size_t i = 0; i < clusters->count; i++)
		free(clusters->items[i].members);
	free(clusters->items);
	free(clusters->nodes);
	signatures_free(&clusters->signatures);
	holders_close(&clusters->holders);
	index_close(&clusters->index);
	map_clear(&known);
	free(clusters);
}
