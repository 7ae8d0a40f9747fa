// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Traces a few objects of each group first, which is enough if they have one holder.
 * Otherwise the whole sample is traced, to learn each holder's share. So is a group
 * that looks reclaimable, to find any pinned objects in it.
 */
#include "inspect/groups.h"

#include <sys/param.h>

#include "inspect/votes.h"

#define TRACED_AT_FIRST 16
/* Of a larger sample, this fraction is traced at first. */
#define FIRST_ONE_IN 32
/* Each round extends the ways by one step. */
#define ROUNDS_MAX 10
/* A way or a holder of less than this share of a group is not worth a line. */
#define SHARE_MIN 0.2
/* A holder with this share is named as the holder of the whole group. */
#define SHARE_OF_ALL 0.9
#define SHARE_CACHED 0.8
#define HOLDERS_NAMED 2

struct results {
	struct votes known, unknown, holders;
	/* One for each object that was still in use. */
	struct root *roots;
	size_t count, known_count, held_count;
	size_t steps, way_count;
	size_t by_root_kind[ROOT_PAGE_CACHE + 1];
};

/* The traced objects are spread evenly over the group. */
static uint32_t traced_node(const struct group *group, size_t i)
{
	return group->nodes.items[i * group->nodes.count / group->traced];
}

static uint64_t find_head(struct holders *holders, const struct group *group,
			  uint32_t place)
{
	const struct nodes *nodes = &group->nodes;
	const struct location *first = &holders->nodes[*nodes->items].loc;
	struct map members = {};
	uint64_t head;

	if (first->kind != LOCATION_OBJECT)
		return 0;
	for (size_t i = 0; i < nodes->count; i++)
		map_set(&members, holders->nodes[nodes->items[i]].loc.start, 0);
	head = list_heads_find(&holders->heads, first->name, &members, place);
	map_clear(&members);
	return head;
}

/* If the objects are on a long list, find its head once, so that each need not walk it all. */
static void examine(struct holders *holders, struct group *group)
{
	const struct location *middle =
		&holders->nodes[traced_node(group, group->traced / 2)].loc;
	uint32_t place = roots_find(&holders->processes, middle).holder ?
				 0 :
				 links_find_long_list(holders->map, middle);

	if (place && !group->head)
		group->head = find_head(holders, group, place);
	holders->links.known_place = group->head ? place : 0;
	holders->links.known_head = group->head;
	for (size_t i = 0; i < group->traced; i++)
		holders_examine(holders, traced_node(group, i));
	holders->links.known_place = 0;
}

static void trace(struct holders *holders, struct group *groups, size_t count)
{
	struct group *group, *end = groups + count;
	struct nodes wanted = {};

	for (group = groups; group < end; group++) {
		if (group->traced)
			examine(holders, group);
	}
	for (int round = 0; round < ROUNDS_MAX; round++) {
		wanted.count = 0;
		for (group = groups; group < end; group++) {
			for (size_t i = 0; i < group->traced; i++)
				ways_want(holders, traced_node(group, i),
					  &wanted);
		}
		if (!wanted.count ||
		    !holders_find_referrers(holders, wanted.items,
					    wanted.count))
			break;
	}
	free(wanted.items);
}

/* Such a node may be on a singly linked list. */
static bool is_held_by_same_cache(const struct holders *holders, uint32_t node)
{
	const struct referrer *nearest = holders_nearest(holders, node);

	return nearest && holders->nodes[nearest->node].loc.name ==
				  holders->nodes[node].loc.name;
}

/*
 * Classify what holds one object. An object of a reclaimable cache that hangs on a
 * file, such as a node of its page cache, is reclaimable even while the file is open.
 */
static enum root_kind kind_of_root(const struct group *group,
				   const struct root *root,
				   const struct location *object)
{
	if (root->is_file && group->has_shrinker &&
	    root->address - object->start >= object->size)
		return ROOT_CACHE;
	/* A file system keeps its metadata in the pages of an inode that it has pinned. */
	if (root->file_kind == ROOT_PINNED_FILE && group->is_of_pages)
		return ROOT_PAGE_CACHE;
	if (root->is_file)
		return root->file_kind;
	if (root->lists_all)
		return ROOT_UNKNOWN;
	return root->owned ? ROOT_PROCESS : ROOT_OTHER;
}

/*
 * Take the majority. Among reclaimable files, one that is pinned may just be in use at
 * this moment, but two may be a leak.
 */
static enum root_kind elect_root_kind(const struct results *results)
{
	const size_t *counts = results->by_root_kind;
	size_t known = results->count - counts[ROOT_UNKNOWN];

	if (!results->count)
		return ROOT_FREED;
	if ((double)counts[ROOT_CACHE] >= SHARE_CACHED * (double)known &&
	    2 * counts[ROOT_CACHE] > results->count &&
	    counts[ROOT_PINNED_FILE] + counts[ROOT_PAGE_CACHE] < 2)
		return ROOT_CACHE;
	for (int kind = ROOT_PINNED_FILE; kind <= ROOT_PAGE_CACHE; kind++) {
		if (2 * counts[kind] > results->count)
			return kind;
	}
	return ROOT_UNKNOWN;
}

static void collect(struct holders *holders, struct group *group,
		    struct results *results)
{
	struct address_map *map = holders->map;
	bool has_looked = group->head;

	for (size_t i = 0; i < group->traced; i++) {
		struct root *root = &results->roots[results->count];
		uint32_t node = traced_node(group, i);
		enum root_kind kind = ROOT_UNKNOWN;
		bool is_unknown, is_lost;
		const char *way;

		/*
		 * Free lists and stale words still point to what has been freed. A page
		 * is traced by its mapping, and outlives that if it is pinned.
		 */
		if (!group->is_of_pages && holders_is_free(holders, node))
			continue;
		way = ways_describe(holders, node, root);
		is_unknown = way_begins(way, HELD_BY_UNKNOWN);
		is_lost = way_begins(way, HELD_BY_NOTHING);
		if (is_unknown && !has_looked &&
		    is_held_by_same_cache(holders, node)) {
			group->head = find_head(holders, group, 0);
			has_looked = true;
		}
		if (is_unknown && group->head) {
			way = address_map_locate(map, group->head).name;
			root->holder = address_map_module_of(map, way);
			is_unknown = false;
		}
		votes_add(is_unknown ? &results->unknown : &results->known, way,
			  1);
		if (root->holder)
			votes_add(&results->holders, root->holder, 1);
		results->known_count += !is_unknown;
		results->held_count += !!root->holder;
		if (!is_unknown && !is_lost)
			kind = kind_of_root(group, root,
					    &holders->nodes[node].loc);
		results->by_root_kind[kind]++;
		results->steps += root->distance;
		results->way_count += !!root->distance;
		results->count++;
	}
}

/*
 * The rounds may only reach the objects near a root. If there are enough of those, they
 * stand for the rest, and the unknown ways are left out.
 */
static void elect_ways(struct group *group, struct results *results)
{
	bool is_known = (double)results->known_count >=
			SHARE_MIN * (double)results->count;
	double sum = (double)(is_known ? results->known_count :
					 results->count - results->known_count);

	for (group->way_count = 0; group->way_count < SHAPE_HOLDERS_MAX;) {
		struct vote winner = votes_take_winner(
			is_known ? &results->known : &results->unknown);

		if (!winner.choice ||
		    (group->way_count && winner.weight < SHARE_MIN * sum))
			break;
		group->ways[group->way_count++] =
			(struct shape_holder){ winner.choice,
					       winner.weight / sum };
	}
}

static void append_detail(char **text, const struct holders *holders,
			  const struct results *results, const char *holder)
{
	const struct root *example = NULL;
	bool is_only_file = true;
	char *detail;

	for (size_t i = 0; i < results->count; i++) {
		const struct root *root = &results->roots[i];

		if (root->holder != holder || !root->owned)
			continue;
		example = example ?: root;
		is_only_file &= root->owned->file == example->owned->file;
	}
	detail = example ? roots_detail(&holders->processes, example,
					is_only_file) :
			   NULL;
	if (detail)
		alloc_append(text, ": %s", detail);
	free(detail);
}

static const char *summarize(const struct holders *holders,
			     const struct group *group,
			     const struct results *results)
{
	size_t count = results->holders.count;
	const struct shape_holder *all = group->holders;
	char *text = NULL;

	/*
	 * Name no holder if most known ways end at kernel variables, or few objects
	 * have one.
	 */
	if (!count || 2 * results->held_count < results->known_count ||
	    (double)results->held_count < SHARE_MIN * (double)results->count)
		return NULL;
	if (group->holder_count && (all->share >= SHARE_OF_ALL || count == 1)) {
		text = alloc_string(all->way);
		append_detail(&text, holders, results, all->way);
		if (all->share < SHARE_OF_ALL)
			alloc_append(&text, ", for %.0f%%", 100 * all->share);
	} else if (group->holder_count) {
		for (size_t i = 0; i < MIN(group->holder_count, HOLDERS_NAMED);
		     i++)
			alloc_append(&text, "%s%s, for %.0f%%",
				     i ? "; " : "several: ", all[i].way,
				     100 * all[i].share);
		if (count > MIN(group->holder_count, HOLDERS_NAMED))
			alloc_append(&text, "; and others");
	} else {
		text = alloc_string("several, each with a small part");
	}
	return profile_adopt(holders->map->names, text);
}

static void decide(struct holders *holders, struct group *group)
{
	struct results results = { .roots = alloc_zeroed(group->traced,
							 sizeof(struct root)) };
	struct vote winner;

	collect(holders, group, &results);
	elect_ways(group, &results);
	group->distance = (results.steps + results.way_count / 2) /
			  MAX(results.way_count, 1);
	group->root_kind = elect_root_kind(&results);
	/* One vote among many may come from a stale word. */
	group->holder_count = 0;
	while (winner = votes_take_winner(&results.holders),
	       winner.weight > (results.count >= TRACED_AT_FIRST))
		*ARRAY_APPEND(group->holders, group->holder_count) =
			(struct shape_holder){ winner.choice,
					       winner.weight /
						       (double)results.count };
	group->summary = summarize(holders, group, &results);
	if (!group->summary)
		group->holder_count = 0;
	if (group->root_kind == ROOT_CACHE ||
	    (group->summary &&
	     (!group->holder_count || group->holders->share < 1)))
		group->traced = group->traced < group->nodes.count ?
					group->nodes.count :
					0;
	else
		group->traced = 0;
	free(results.roots);
	free(results.known.items);
	free(results.unknown.items);
	free(results.holders.items);
}

void groups_trace(struct holders *holders, struct group *groups, size_t count)
{
	for (size_t i = 0; i < count; i++)
		groups[i].traced =
			MAX(MIN(groups[i].nodes.count, TRACED_AT_FIRST),
			    groups[i].nodes.count / FIRST_ONE_IN);
	/* decide() sets how many objects to trace the second time, which is 0 if it is sure. */
	for (int time = 0; time < 2; time++) {
		trace(holders, groups, count);
		for (size_t i = 0; i < count; i++) {
			if (groups[i].traced)
				decide(holders, &groups[i]);
		}
	}
}

void group_free(struct group *group)
{
	free(group->nodes.items);
	free(group->holders);
}
