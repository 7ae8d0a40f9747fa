// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One missing free loses an object and everything that it points to, which may come
 * from many stacks. The pointers among the lost objects show which stacks belong to one
 * leak, and which allocated the object at the top.
 */
#include "base/alloc.h"
#include "inspect/unreferenced.h"

/* One for each stack identity. */
struct vertex {
	struct stack *stack;
	uint64_t lost;
	/* How many stacks it points to, and how many point to it. */
	uint32_t children, parents;
	/* The union-find parent: another vertex of the same leak, or itself for the root. */
	uint32_t leader;
};

struct link {
	uint32_t from, to;
	uint64_t pointers;
};

struct graph {
	struct vertex *vertices;
	struct link *links;
	size_t vertex_count, link_count;
	struct map by_identity, by_ends;
};

static uint32_t vertex_of(struct graph *graph, const struct unreferenced *set,
			  size_t candidate)
{
	struct stack *stack = unreferenced_site(set, candidate)->stack;

	if (map_get(&graph->by_identity, stack->identity) == MAP_NONE) {
		uint32_t i = graph->vertex_count;

		map_set(&graph->by_identity, stack->identity, i);
		*ARRAY_APPEND(graph->vertices, graph->vertex_count) =
			(struct vertex){ stack, .leader = i };
	}
	return map_get(&graph->by_identity, stack->identity);
}

static void add_pointer(struct graph *graph, uint32_t from, uint32_t to)
{
	uint64_t key = (uint64_t)from << 32 | to;

	if (map_get(&graph->by_ends, key) == MAP_NONE) {
		map_set(&graph->by_ends, key, graph->link_count);
		*ARRAY_APPEND(graph->links, graph->link_count) =
			(struct link){ from, to };
	}
	graph->links[map_get(&graph->by_ends, key)].pointers++;
}

static void add_candidate(struct graph *graph, const struct unreferenced *set,
			  size_t i)
{
	uint32_t from = vertex_of(graph, set, i);

	graph->vertices[from].lost++;
	for (uint32_t at = set->items[i].edges; at;
	     at = set->edges[at - 1].next) {
		uint32_t to = set->edges[at - 1].to;

		if (!set->items[to].status)
			add_pointer(graph, from, vertex_of(graph, set, to));
	}
}

/* A link needs pointers for half of the target's lost objects. Fewer may be stale words. */
static bool is_real(const struct graph *graph, const struct link *link)
{
	return link->from != link->to &&
	       2 * link->pointers >= graph->vertices[link->to].lost;
}

static struct vertex *root_of(const struct graph *graph, uint32_t i)
{
	while (graph->vertices[i].leader != i)
		i = graph->vertices[i].leader;
	return &graph->vertices[i];
}

/*
 * Whether @a is the better root. Parts often point back to the object that owns them,
 * so if both have parents, the one with more children wins.
 */
static bool is_above(const struct vertex *a, const struct vertex *b)
{
	if (!a->parents != !b->parents)
		return !a->parents;
	return a->children > b->children;
}

void unreferenced_find_roots(const struct unreferenced *set)
{
	struct graph graph = {};

	for (size_t i = 0; i < set->scan.targets.count; i++) {
		if (!set->items[i].status)
			add_candidate(&graph, set, i);
	}
	for (size_t i = 0; i < graph.link_count; i++) {
		const struct link *link = &graph.links[i];

		graph.vertices[link->from].children += is_real(&graph, link);
		graph.vertices[link->to].parents += is_real(&graph, link);
	}
	for (size_t i = 0; i < graph.link_count; i++) {
		struct vertex *a = root_of(&graph, graph.links[i].from);
		struct vertex *b = root_of(&graph, graph.links[i].to);

		if (is_real(&graph, &graph.links[i]) && is_above(b, a))
			a->leader = b->leader;
		else if (is_real(&graph, &graph.links[i]))
			b->leader = a->leader;
	}
	for (size_t i = 0; i < graph.vertex_count; i++)
		graph.vertices[i].stack->trend.lost_root =
			root_of(&graph, i)->stack->identity;
	map_clear(&graph.by_identity);
	map_clear(&graph.by_ends);
	free(graph.vertices);
	free(graph.links);
}
