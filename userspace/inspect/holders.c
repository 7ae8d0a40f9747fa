// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Grows a graph of who points to whom, backwards from the objects in question.
 * Some objects have a million pointers to them, so each node keeps only a few
 * holders, of different kinds.
 */
#include "inspect/holders.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "inspect/tally.h"

/* A pointer to a large block goes to its beginning. */
#define TARGET_MAX_BYTES (32 * KIB)
#define HITS_MAX 64
#define HOLDERS_OF_A_KIND 2
/* The nodes that one search looks at, and the new ones that it asks the index for. */
#define SEARCH_NODES_MAX 512
#define SEEK_PER_SEARCH 16
#define ROUNDS_MAX 6
#define WAY_MAX 16
/* So many of a group are traced to their roots. */
#define GROUP_TRACED 16
/* A holder of less than this share of a group is not worth a line. */
#define HOLDER_SHARE_MIN 0.2

/* How well a root answers the question. */
enum rank {
	RANK_NO_ROOT,
	/* Words on a stack are mostly stale. */
	RANK_STACK,
	RANK_NAMELESS,
	RANK_NAMED,
};

/* The nodes that lead to one, nearest first. */
struct search {
	uint32_t nodes[SEARCH_NODES_MAX];
	size_t count;
	uint32_t root;
	enum rank rank;
	/* Nothing else can lead to it. */
	bool is_closed;
};

static enum rank rank_of(const struct spot *spot)
{
	switch (spot->kind) {
	case SPOT_STATIC:
		return RANK_NAMED;
	case SPOT_BOOT:
	case SPOT_PERCPU:
	case SPOT_PAGE_STRUCT:
		return RANK_NAMELESS;
	case SPOT_STACK:
		return RANK_STACK;
	default:
		return RANK_NO_ROOT;
	}
}

void holders_open(struct holders *holders, struct atlas *atlas,
		  struct index *index, const struct dangling *dangling)
{
	*holders = (struct holders){ .scan.index = index,
				     .links.atlas = atlas,
				     .heads = { atlas, index },
				     .dangling = dangling };
}

uint32_t holders_node(struct holders *holders, const struct spot *spot)
{
	uint32_t i = map_get(&holders->by_start, spot->start);

	if (i != MAP_NONE)
		return i;
	map_set(&holders->by_start, spot->start, holders->node_count);
	ARRAY_APPEND(holders->nodes, holders->node_count)->spot = *spot;
	return holders->node_count - 1;
}

static bool has_room(const struct holders *holders, const struct node *node,
		     const struct spot *spot)
{
	unsigned int alike = 0;

	for (unsigned int i = 0; i < node->holder_count; i++) {
		const struct spot *holder =
			&holders->nodes[node->holders[i]].spot;

		alike += holder->name == spot->name;
	}
	/* The last place is kept for a root. */
	return alike < HOLDERS_OF_A_KIND &&
	       node->holder_count + (rank_of(spot) < RANK_NAMELESS) <
		       HOLDERS_PER_NODE;
}

/* @is_head: a list leads there, so it is of the right kind, and is in use. */
static void add_holder(struct holders *holders, uint32_t held, struct spot spot,
		       bool is_head)
{
	struct atlas *atlas = holders->links.atlas;
	uint32_t known = map_get(&holders->by_start, spot.start), holder;
	struct node *node = &holders->nodes[held];

	if (!spot.kind || (is_head && spot.kind == SPOT_PAGE_STRUCT) ||
	    known == held || atlas_is_bookkeeping(atlas, &spot))
		return;
	for (unsigned int i = 0; i < node->holder_count; i++) {
		if (node->holders[i] == known)
			return;
	}
	if (is_head && node->holder_count == HOLDERS_PER_NODE)
		return;
	if (!is_head && !has_room(holders, node, &spot)) {
		node->has_more = true;
		return;
	}
	holder = holders_node(holders, &spot);
	node = &holders->nodes[held];
	node->holders[node->holder_count++] = holder;
}

static void found_in(struct holders *holders, const struct target *target,
		     uint64_t address, uint64_t pointer)
{
	struct atlas *atlas = holders->links.atlas;
	const struct memory *memory = atlas->memory;
	enum page_kind kind =
		pages_kind(&memory->pages, memory_pfn_at(memory, address));
	struct node *node = &holders->nodes[target->id];
	uint8_t *hits = pointer == target->start ? &node->start_hits :
						   &node->inner_hits;

	/* Struct pages point to their neighbours, whoever has those. */
	if (target->start != node->spot.start &&
	    memory_is_page_struct(memory, address))
		return;
	if (address - node->spot.start < node->spot.size)
		return;
	if (*hits < HITS_MAX &&
	    stale_word(&holders->scan.stale, address, pointer))
		return;
	if (dangling_has(holders->dangling, address, pointer))
		return;
	if (*hits < HITS_MAX)
		(*hits)++;
	else if (kind != PAGE_ABSENT)
		node->has_more = true;
	/* However many there were, one outside the direct map may be a root. */
	if (*hits < HITS_MAX ||
	    (kind == PAGE_ABSENT && node->holder_count < HOLDERS_PER_NODE))
		add_holder(holders, target->id,
			   atlas_locate_now(atlas, address), false);
}

static void found(struct scan *scan, uint64_t address, uint64_t word)
{
	const struct target *target = targets_find(&scan->targets, word);

	if (target)
		found_in((struct holders *)scan, target, address, word);
}

static struct spot page_struct_of(const struct memory *memory,
				  const struct spot *pages)
{
	return (struct spot){
		SPOT_PAGE_STRUCT,
		memory_struct_of(memory, memory_pfn_at(memory, pages->start)),
		memory->page_struct_size
	};
}

/* A node with many pointers to it is not worth more reading, but for the roots. */
static bool read_block(void *context, const struct index_block *block,
		       const struct target *target)
{
	struct holders *holders = context;
	struct memory *memory = holders->links.atlas->memory;
	struct node *node = target ? &holders->nodes[target->id] : NULL;

	if (node && node->start_hits == HITS_MAX &&
	    memory_pfn_at(memory, block->start) < pages_end(&memory->pages)) {
		node->has_more = true;
		return false;
	}
	if (memory_goes_on(memory, "Finding holders",
			   (double)holders->rounds / ROUNDS_MAX)) {
		scan_again(&holders->scan, block->start, block->size);
		holders->scan.read_bytes += block->size;
	}
	return true;
}

static void search_memory(struct holders *holders)
{
	struct atlas *atlas = holders->links.atlas;
	struct scan *scan = &holders->scan;

	scan->what = "Scanning for pointers";
	scan->found = found;
	if (!scan->index->block_count) {
		scan_memory(atlas, scan);
		return;
	}
	if (!scan->stale.atlas)
		stale_open(&scan->stale, atlas);
	scan->read_bytes = 0;
	index_search(scan->index, &scan->targets, read_block, holders);
	log_debug("the holders of %zu objects took %" PRIu64 " words more",
		  scan->targets.count, scan->read_bytes / WORD);
}

bool holders_seek(struct holders *holders, const uint32_t *nodes, size_t count)
{
	struct atlas *atlas = holders->links.atlas;
	struct targets *targets = &holders->scan.targets;

	targets->items = alloc_zeroed(2 * count, sizeof(*targets->items));
	for (size_t i = 0; i < count; i++) {
		struct node *node = &holders->nodes[nodes[i]];
		struct spot record = page_struct_of(atlas->memory, &node->spot);

		if (node->was_sought)
			continue;
		node->was_sought = true;
		targets->items[targets->count++] =
			(struct target){ node->spot.start,
					 MIN(node->spot.size, TARGET_MAX_BYTES),
					 nodes[i] };
		if (node->spot.kind == SPOT_PAGES)
			targets->items[targets->count++] =
				(struct target){ record.start, record.size,
						 nodes[i] };
	}
	targets_sort(targets);
	targets_index(targets);
	search_memory(holders);
	targets_free(targets);
	holders->rounds++;
	for (size_t i = 0; atlas->memory->was_interrupted && i < count; i++)
		holders->nodes[nodes[i]].has_more = true;
	return !atlas->memory->was_interrupted;
}

static void add_heads(struct holders *holders, uint32_t held,
		      const struct spot *spot)
{
	struct link_ends ends = links_find_ends(&holders->links, spot);

	holders->nodes[held].is_in_ring |= ends.is_in_ring;
	for (size_t i = 0; i < ends.count; i++)
		add_holder(holders, held,
			   atlas_locate_now(holders->links.atlas,
					    ends.addresses[i]),
			   true);
}

/* Any mapping but one of vmap()'s is a root. */
static void add_mapping(struct holders *holders, uint32_t held, uint64_t pfn)
{
	struct atlas *atlas = holders->links.atlas;
	uint32_t i = map_get(&atlas->mappings.by_pfn, pfn);
	struct spot spot;

	if (i == MAP_NONE)
		return;
	spot = atlas_locate(atlas, atlas->mappings.pages[i].address);
	if (!spot.kind)
		spot = (struct spot){ SPOT_BOOT,
				      atlas->mappings.pages[i].address, WORD,
				      "the kernel's page tables" };
	add_holder(holders, held, spot, true);
}

static void climb(struct holders *holders, uint32_t held)
{
	struct atlas *atlas = holders->links.atlas;
	struct spot spot = holders->nodes[held].spot;

	if (holders->nodes[held].was_climbed)
		return;
	holders->nodes[held].was_climbed = true;
	add_heads(holders, held, &spot);
	if (spot.kind == SPOT_PAGES) {
		add_mapping(holders, held,
			    memory_pfn_at(atlas->memory, spot.start));
		spot = atlas_locate(atlas,
				    page_struct_of(atlas->memory, &spot).start);
		add_heads(holders, held, &spot);
	}
}

/* Breadth first, so the first root of a rank is the nearest of that rank. */
static void search_from(struct holders *holders, uint32_t start,
			struct search *search)
{
	*search = (struct search){ .nodes = { start },
				   .count = 1,
				   .is_closed = true };
	holders->nodes[start].search = ++holders->searches;
	for (size_t i = 0; i < search->count && search->rank < RANK_NAMELESS;
	     i++) {
		uint32_t at = search->nodes[i];

		if (!rank_of(&holders->nodes[at].spot))
			climb(holders, at);
		search->is_closed &= holders->nodes[at].was_sought &&
				     !holders->nodes[at].has_more;
		for (unsigned int j = 0; j < holders->nodes[at].holder_count;
		     j++) {
			uint32_t next = holders->nodes[at].holders[j];
			struct node *holder = &holders->nodes[next];

			if (holder->search == holders->searches)
				continue;
			holder->search = holders->searches;
			holder->from = at;
			if (rank_of(&holder->spot) > search->rank) {
				search->rank = rank_of(&holder->spot);
				search->root = next;
			}
			if (search->count == SEARCH_NODES_MAX)
				search->is_closed = false;
			else if (!rank_of(&holder->spot))
				search->nodes[search->count++] = next;
		}
	}
}

static size_t traced_count(const struct node_group *group)
{
	return group->head ? 0 : MIN(group->count, GROUP_TRACED);
}

/* The traced are spread evenly over the group. */
static uint32_t traced_node(const struct node_group *group, size_t i)
{
	return group->nodes[i * group->count / traced_count(group)];
}

static const char *find_head(struct holders *holders,
			     const struct node_group *group, bool links_back)
{
	const struct spot *first = &holders->nodes[*group->nodes].spot;
	struct map members = {};
	const char *name;

	if (first->kind != SPOT_OBJECT)
		return NULL;
	for (size_t i = 0; i < group->count; i++)
		map_set(&members, holders->nodes[group->nodes[i]].spot.start,
			0);
	name = heads_find(&holders->heads, first->name, &members, links_back);
	map_clear(&members);
	return name;
}

/* Add the nodes that must be sought next, for this one to reach a root. */
static void add_wanted(struct holders *holders, uint32_t node,
		       struct node_group *wanted)
{
	size_t end = wanted->count + SEEK_PER_SEARCH;
	struct search search;

	search_from(holders, node, &search);
	for (size_t i = 0; search.rank < RANK_NAMELESS && i < search.count &&
			   wanted->count < end;
	     i++) {
		if (!holders->nodes[search.nodes[i]].was_sought)
			*ARRAY_APPEND(wanted->nodes, wanted->count) =
				search.nodes[i];
	}
}

void holders_trace(struct holders *holders, struct node_group *groups,
		   size_t count)
{
	struct node_group *group, wanted = {};

	for (group = groups; group < groups + count; group++) {
		if (group->count &&
		    links_is_on_long_list(
			    holders->links.atlas,
			    &holders->nodes[group->nodes[group->count / 2]]
				     .spot))
			group->head = find_head(holders, group, true);
	}
	do {
		wanted.count = 0;
		for (group = groups; group < groups + count; group++) {
			for (size_t i = 0; i < traced_count(group); i++)
				add_wanted(holders, traced_node(group, i),
					   &wanted);
		}
	} while (wanted.count && holders->rounds < ROUNDS_MAX &&
		 holders_seek(holders, wanted.nodes, wanted.count));
	free(wanted.nodes);
}

/* A root, or else anything but one of its own kind, says most about a node. */
static uint32_t best_holder(const struct holders *holders,
			    const struct node *node)
{
	uint32_t best = MAP_NONE;
	int best_score = 0;

	for (unsigned int i = 0; i < node->holder_count; i++) {
		const struct spot *spot =
			&holders->nodes[node->holders[i]].spot;
		enum rank rank = rank_of(spot);
		int score =
			rank == RANK_STACK ?
				1 :
				2 + (spot->name != node->spot.name) + (int)rank;

		if (score > best_score) {
			best_score = score;
			best = node->holders[i];
		}
	}
	return best;
}

const char *holders_nearest(const struct holders *holders, uint32_t node)
{
	uint32_t best = best_holder(holders, &holders->nodes[node]);

	return best == MAP_NONE ? NULL : holders->nodes[best].spot.name;
}

/* The way lists the farthest node first. A run of one name is said once. */
static const char *spell(struct holders *holders, const char *first,
			 const uint32_t *way, size_t count)
{
	struct atlas *atlas = holders->links.atlas;
	char *text = first ? alloc_string(first) : NULL;
	const char *last = NULL;

	for (size_t i = 0; i < count; i++) {
		const char *name =
			atlas_describe(atlas, &holders->nodes[way[i]].spot);

		if (name != last)
			alloc_append(&text, "%s%s", text ? " > " : "", name);
		last = name;
	}
	return profile_adopt(atlas->names, text);
}

/* Without a root, the best holders still tell whose the object is. */
static const char *describe_without_root(struct holders *holders, uint32_t node,
					 bool is_lost)
{
	uint32_t way[ROUNDS_MAX], *first = way + ARRAY_SIZE(way);
	const char *own = holders->nodes[node].spot.name;

	holders->nodes[node].search = ++holders->searches;
	while (first > way) {
		node = best_holder(holders, &holders->nodes[node]);
		if (node == MAP_NONE ||
		    holders->nodes[node].search == holders->searches)
			break;
		holders->nodes[node].search = holders->searches;
		*--first = node;
	}
	/* A lost chain of its own kind needs no more words. */
	while (is_lost && first < way + ARRAY_SIZE(way) &&
	       holders->nodes[*first].spot.name == own)
		first++;
	return spell(holders, is_lost ? HELD_BY_NOTHING : HELD_BY_UNKNOWN,
		     first, way + ARRAY_SIZE(way) - first);
}

static bool is_only_a_ring(const struct holders *holders,
			   const struct search *search)
{
	const struct node *start = &holders->nodes[search->nodes[0]];

	for (size_t i = 1; i < search->count; i++) {
		if (holders->nodes[search->nodes[i]].spot.name !=
		    start->spot.name)
			return false;
	}
	return start->is_in_ring && !start->has_more;
}

static const char *describe(struct holders *holders, uint32_t node)
{
	struct search search;
	uint32_t way[WAY_MAX];
	size_t count = 0;

	search_from(holders, node, &search);
	if (!search.rank || (search.rank == RANK_STACK && !search.is_closed))
		return describe_without_root(
			holders, node,
			!search.rank && (search.is_closed ||
					 is_only_a_ring(holders, &search)));
	for (uint32_t at = search.root; at != node && count < WAY_MAX;
	     at = holders->nodes[at].from)
		way[count++] = at;
	return spell(holders, NULL, way, count);
}

/* Such a node may be on a list that is linked one way. */
static bool is_held_by_its_like(const struct holders *holders, uint32_t node)
{
	return holders_nearest(holders, node) == holders->nodes[node].spot.name;
}

size_t holders_vote(struct holders *holders, const struct node_group *group,
		    struct shape_holder *ways)
{
	struct tally known = {}, unknown = {}, *tally;
	size_t traced = traced_count(group), count = 0;
	const char *head = group->head;
	bool has_looked = false;
	double sum = 0;

	if (head) {
		*ways = (struct shape_holder){ head, 1 };
		return 1;
	}
	for (size_t i = 0; i < traced; i++) {
		uint32_t node = traced_node(group, i);
		const char *way = describe(holders, node);

		if (way_begins(way, HELD_BY_UNKNOWN) &&
		    is_held_by_its_like(holders, node)) {
			head = has_looked ? head :
					    find_head(holders, group, false);
			has_looked = true;
			way = head ?: way;
		}
		tally = way_begins(way, HELD_BY_UNKNOWN) ? &unknown : &known;
		tally_add(tally, way, 1);
		sum += tally == &known;
	}
	/* The rounds reach only the members near a root, who speak for the others. */
	tally = sum >= HOLDER_SHARE_MIN * (double)traced ? &known : &unknown;
	if (tally == &unknown)
		sum = (double)traced - sum;
	while (count < SHAPE_HOLDERS_MAX) {
		struct vote winner = tally_take_winner(tally);

		if (!winner.choice ||
		    (count && winner.weight < HOLDER_SHARE_MIN * sum))
			break;
		ways[count++] = (struct shape_holder){ winner.choice,
						       winner.weight / sum };
	}
	free(known.votes);
	free(unknown.votes);
	return count;
}

void holders_close(struct holders *holders)
{
	scan_free(&holders->scan);
	links_free(&holders->links);
	heads_free(&holders->heads);
	map_clear(&holders->by_start);
	free(holders->nodes);
}
