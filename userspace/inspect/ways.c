// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Searches breadth first, backwards from the object, and ends at the nearest root. Most
 * objects are also on a list of all objects of their type, so a way through a list to a
 * variable is the last resort.
 */
#include "inspect/ways.h"

#include "base/alloc.h"

/* The most nodes that one search visits, and the most that it asks the index about. */
#define STEPS_MAX 256
#define LOOKUPS_PER_SEARCH 16
/* How many steps are shown of a way that reaches no root. */
#define UNKNOWN_STEPS 3

/* How good an answer the far end of a way is. A higher rank wins. */
enum rank {
	RANK_NONE,
	/* Words on a stack are mostly stale. */
	RANK_STACK,
	RANK_PERCPU,
	RANK_LIST,
	/* Any of these ends the search. */
	RANK_LIST_OF_ROOT,
	RANK_PROCESS,
	/* A plain pointer from a variable or a device, which outlives any process. */
	RANK_DIRECT,
};

struct step {
	uint32_t node;
	/* The next step towards the object, and the address of the word that points to it. */
	uint32_t next;
	uint64_t address;
	unsigned int depth;
	/* Between here and the object: the lists passed, and whether any step is_shared(). */
	unsigned int lists;
	bool is_shared;
};

struct search {
	struct holders *holders;
	/* steps[0] is the object itself. */
	struct step steps[STEPS_MAX];
	size_t count;
	const struct step *best;
	enum rank rank;
	const char *holder;
	/* All referrers are known and none is a root, so the object is lost. */
	bool is_closed;
};

static struct node *node_of(const struct search *search,
			    const struct step *step)
{
	return &search->holders->nodes[step->node];
}

static enum rank rank_of(const struct node *node, const struct step *step)
{
	if (node->root.owned && node->root.holder)
		return step->is_shared ? RANK_NONE : RANK_PROCESS;
	if (node->root.holder && step->lists)
		return node->root.lists_all ? RANK_LIST : RANK_LIST_OF_ROOT;
	if (node->root.holder)
		return RANK_DIRECT;
	switch (node->loc.kind) {
	case LOCATION_STATIC:
		if (step->lists)
			return RANK_LIST;
		/* Per-CPU caches and batches keep stale pointers, so any list beats them. */
		return location_is_global(&node->loc) ? RANK_DIRECT :
							RANK_PERCPU;
	case LOCATION_PERCPU:
		return RANK_PERCPU;
	case LOCATION_STACK:
		return RANK_STACK;
	default:
		return RANK_NONE;
	}
}

static bool is_end(const struct node *node)
{
	return node->root.holder || !location_is_allocation(&node->loc);
}

static void add_step(struct search *search, struct step step)
{
	struct holders *holders = search->holders;
	struct step *added = &search->steps[search->count];
	const struct node *node;
	enum rank rank;

	if (holders->nodes[step.node].search == holders->searches)
		return;
	if (search->count == STEPS_MAX) {
		search->is_closed = false;
		return;
	}
	holders_examine(holders, step.node);
	holders->nodes[step.node].search = holders->searches;
	search->steps[search->count++] = step;
	node = node_of(search, added);
	rank = rank_of(node, added);
	if (is_end(node) && rank != RANK_STACK)
		search->is_closed = false;
	if (rank == RANK_PROCESS && search->rank == rank)
		search->holder = roots_join(holders->map->names, search->holder,
					    node->root.holder);
	if (rank == search->rank && search->holder == node->root.holder &&
	    search->holder && step.lists < search->best->lists)
		search->best = added;
	if (rank <= search->rank)
		return;
	search->rank = rank;
	search->best = added;
	search->holder = node->root.holder;
}

/* The kernel charges to a cgroup what it allocates on behalf of a process. */
static bool is_charged(struct memory *memory, const struct location *loc)
{
	if (loc->kind != LOCATION_PAGES)
		return way_begins(loc->name, "kmalloc-cg-");
	return memory_follow(
		memory,
		memory_struct_of(memory, memory_pfn_at(memory, loc->start)),
		PAGE_CHARGE);
}

/*
 * Whether a step is an untyped structure that objects of several caches point to, such
 * as a driver's state for a device. A process that has opened the device points to it
 * too, but does not own it. A charged one is the process's, whatever stale words say.
 */
static bool is_shared(const struct search *search, const struct step *step)
{
	const struct node *node = node_of(search, step);
	const char *child =
		node_of(search, &search->steps[step->next])->loc.name;
	const char *parent = NULL;

	if (!step->depth ||
	    (node->loc.kind == LOCATION_OBJECT &&
	     !way_begins(node->loc.name, "kmalloc-")) ||
	    is_charged(search->holders->map->memory, &node->loc))
		return false;
	for (unsigned int i = 0; i < node->referrer_count; i++) {
		const struct location *other =
			&search->holders->nodes[node->referrers[i].node].loc;

		if (node->referrers[i].is_head ||
		    !(location_is_allocation(other) ||
		      location_is_global(other)) ||
		    other->name == child || other->name == node->loc.name)
			continue;
		if (parent && parent != other->name)
			return true;
		parent = other->name;
	}
	return false;
}

static bool is_variable(const struct search *search,
			const struct referrer *referrer)
{
	return !referrer->is_head &&
	       location_is_global(&search->holders->nodes[referrer->node].loc);
}

/*
 * Whether a global variable points to the node. Its other referrers then do not own it:
 * every device leads to the root of sysfs, for example.
 */
static bool has_variable(const struct search *search, const struct node *node)
{
	for (unsigned int i = 0; i < node->referrer_count; i++) {
		if (is_variable(search, &node->referrers[i]))
			return true;
	}
	return false;
}

/*
 * Whether @referrer is on the list that @step heads. Members point to the head without
 * owning it.
 */
static bool is_member(const struct search *search, const struct step *step,
		      const struct referrer *referrer)
{
	const struct location *loc =
		&search->holders->nodes[referrer->node].loc;
	const struct location *head = &node_of(search, step)->loc;
	const struct step *next = &search->steps[step->next];
	struct link_ends ends;

	if (step->lists == next->lists || referrer->is_head ||
	    !location_is_allocation(loc))
		return false;
	if (loc->name == node_of(search, next)->loc.name)
		return true;
	ends = links_find_ends(&search->holders->links, loc);
	for (size_t i = 0; i < ends.count; i++) {
		if (ends.addresses[i] - head->start < head->size)
			return true;
	}
	return false;
}

static void expand(struct search *search, const struct step *step)
{
	bool is_shared_now = step->is_shared || is_shared(search, step);
	bool is_global = step->lists &&
			 has_variable(search, node_of(search, step));

	for (unsigned int i = 0; i < node_of(search, step)->referrer_count;
	     i++) {
		struct referrer referrer = node_of(search, step)->referrers[i];

		if (is_global && !is_variable(search, &referrer))
			continue;
		if (is_member(search, step, &referrer)) {
			search->is_closed = false;
			continue;
		}
		add_step(search,
			 (struct step){ referrer.node, step - search->steps,
					referrer.address, step->depth + 1,
					step->lists + referrer.is_head,
					is_shared_now });
	}
}

/* With @wanted, nodes whose referrers are not known yet are added to it, and not expanded. */
static void search_from(struct search *search, struct holders *holders,
			uint32_t start, struct nodes *wanted)
{
	size_t end = wanted ? wanted->count + LOOKUPS_PER_SEARCH : 0;

	*search = (struct search){ holders };
	search->is_closed = !holders->map->memory->lacks_slabs;
	holders->searches++;
	add_step(search, (struct step){ start });
	for (const struct step *step = search->steps;
	     step < search->steps + search->count &&
	     (search->rank <= RANK_LIST || step->depth < search->best->depth);
	     step++) {
		const struct node *node = node_of(search, step);

		if (is_end(node))
			continue;
		search->is_closed &= node->was_searched && !node->has_more;
		if (node->was_searched || !wanted)
			expand(search, step);
		else if (wanted->count < end)
			*ARRAY_APPEND(wanted->items, wanted->count) =
				step->node;
	}
}

void ways_want(struct holders *holders, uint32_t node, struct nodes *wanted)
{
	struct search search;

	search_from(&search, holders, node, wanted);
}

/* Builds the text of a way, from the root to the object. */
struct way_writer {
	struct address_map *map;
	char *text;
	const char *last;
	/* The type of what lies at @offset in the next node, if the last step has told it. */
	const char *type;
	uint64_t offset;
};

/* Consecutive steps with the same name are written once. */
static void append(struct way_writer *writer, const char *name)
{
	if (name && name != writer->last)
		alloc_append(&writer->text, "%s%s", writer->text ? " > " : "",
			     name);
	writer->last = name;
}

/*
 * Write "type.member". The type is that of the pointer in the step before, or else the
 * structure that the cache is named after. Without either, describe the object.
 */
static void append_step(struct way_writer *writer, const struct location *loc,
			uint64_t address)
{
	struct memory *memory = writer->map->memory;
	uint64_t word = memory_word(memory, address);
	const char *type = writer->type;
	struct member member = {};

	if (type)
		member = memory->ops->member(
			memory, type, address - loc->start - writer->offset);
	if (!member.name && loc->kind == LOCATION_OBJECT &&
	    !notes_find(&writer->map->names->cache_aliases, loc->name)) {
		type = loc->name;
		member =
			memory->ops->member(memory, type, address - loc->start);
	}
	append(writer, member.name ? address_map_text(writer->map, "%s.%s",
						      type, member.name) :
				     address_map_describe(writer->map, loc));
	writer->type = member.target;
	writer->offset = word - address_map_locate(writer->map, word).start;
}

static const char *describe_from_root(const struct search *search,
				      struct address_map *map)
{
	const struct root *root = &node_of(search, search->best)->root;
	struct way_writer writer = {
		map, .type = root->route.type,
		.offset =
			root->address - node_of(search, search->best)->loc.start
	};
	const struct step *step = search->best;

	append(&writer, root->route.way);
	for (; step->depth; step = &search->steps[step->next])
		append_step(&writer, &node_of(search, step)->loc,
			    step->address);
	/* End with the object itself, since the text may otherwise be empty. */
	if (root->holder)
		append(&writer,
		       writer.type && (step == search->best || !writer.offset) ?
			       writer.type :
			       address_map_describe(
				       map, &node_of(search, step)->loc));
	return profile_adopt(map->names, writer.text);
}

/* Without a root, the nearest few referrers are still a clue to the owner. */
static const char *describe_without_root(struct holders *holders, uint32_t node,
					 bool is_lost)
{
	struct way_writer writer = { holders->map };
	const char *own = holders->nodes[node].loc.name;
	const struct referrer *way[UNKNOWN_STEPS], *referrer;
	size_t count = 0;

	holders->nodes[node].search = ++holders->searches;
	while (count < UNKNOWN_STEPS &&
	       (referrer = holders_nearest(holders, node)) &&
	       holders->nodes[referrer->node].search != holders->searches) {
		node = referrer->node;
		holders->nodes[node].search = holders->searches;
		way[count++] = referrer;
	}
	/* Lost objects of the same cache add nothing to "nothing". */
	while (is_lost && count &&
	       holders->nodes[way[count - 1]->node].loc.name == own)
		count--;
	append(&writer, is_lost ? HELD_BY_NOTHING : HELD_BY_UNKNOWN);
	while (count--)
		append_step(&writer, &holders->nodes[way[count]->node].loc,
			    way[count]->address);
	return profile_adopt(writer.map->names, writer.text);
}

const char *ways_describe(struct holders *holders, uint32_t node,
			  struct root *root)
{
	struct address_map *map = holders->map;
	struct search search;

	*root = (struct root){};
	search_from(&search, holders, node, NULL);
	if (!search.rank || (search.rank == RANK_STACK && !search.is_closed))
		return describe_without_root(holders, node, search.is_closed);
	*root = node_of(&search, search.best)->root;
	root->distance = search.best->depth + 1;
	root->holder =
		search.holder ?:
				address_map_module_of(
					map, node_of(&search, search.best)->loc.name);
	return describe_from_root(&search, map);
}
