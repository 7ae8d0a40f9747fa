// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One pass for the strays, in the order of memory. A pointer from a stray is kept
 * as an edge until that one is reached itself, so that no object is read twice.
 */
#include "base/alloc.h"
#include "inspect/disguises.h"
#include "inspect/strays.h"

/* Past this many edges, a stray is read again once it is reached. */
#define EDGES_PER_STRAY 2
#define EDGES_SPARE 4096
#define TRACE_BITS 16
#define TAG_MAX 7

struct edge {
	uint32_t to;
	/* The next of the same stray, from 1. */
	uint32_t next;
};

struct marking {
	/* It comes first, so that its callback can find the rest. */
	struct scan scan;
	struct strays *strays;
	struct memory *memory;
	struct edge *edges;
	size_t edge_count, edges_max;
	/* Those that were reached, and whose own pointers are yet to be followed. */
	uint32_t *reached;
	size_t reached_count;
	/* The stray that the last word lay in. */
	const struct target *source;
};

static struct stray *stray_of(const struct marking *marking,
			      const struct target *target)
{
	return &marking->strays->items[target - marking->scan.targets.items];
}

static void reach(struct marking *marking, uint32_t i, const char *doubt)
{
	struct stray *stray = &marking->strays->items[i];

	if (stray->fate)
		return;
	stray->fate = FATE_HELD;
	if (doubt)
		strays_doubt(marking->strays, i, doubt);
	if (stray->edges || stray->has_more)
		marking->reached[marking->reached_count++] = i;
}

static void add_edge(struct marking *marking, struct stray *from, uint32_t to)
{
	if (from->edges && marking->edges[from->edges - 1].to == to)
		return;
	if (marking->edge_count == marking->edges_max) {
		from->has_more = true;
		return;
	}
	marking->edges[marking->edge_count++] =
		(struct edge){ to, from->edges };
	from->edges = marking->edge_count;
}

/* A struct page stands for its page. */
static const struct target *find_page(const struct marking *marking,
				      uint64_t address)
{
	const struct memory *memory = marking->memory;
	const struct target *target;
	uint64_t offset = address - memory->page_structs;

	if (offset >= pages_end(&memory->pages) * memory->page_struct_size)
		return NULL;
	target = targets_find(
		&marking->scan.targets,
		memory_address_of(memory,
				  memory_pfn_of_struct(memory, address)));
	return target && target->size >= memory->page_size ? target : NULL;
}

/* That of a slab speaks for all of its objects, and so is a root. */
static const struct target *find_described(const struct marking *marking,
					   uint64_t address)
{
	const struct memory *memory = marking->memory;

	return pages_kind(&memory->pages,
			  memory_pfn_of_struct(memory, address)) == PAGE_SLAB ?
		       NULL :
		       find_page(marking, address);
}

static const struct target *find_source(struct marking *marking,
					uint64_t address)
{
	const struct target *source = marking->source;

	if (!source || address - source->start >= source->size)
		source = targets_find(&marking->scan.targets, address);
	marking->source = source;
	/* A per-CPU pointer is no address, though it may look like one. */
	return source && stray_of(marking, source)->allocator !=
				       ALLOCATOR_PERCPU ?
		       source :
		       NULL;
}

/* Nobody copies a pointer to a lost object, so stale ones can only become fewer. */
static void note_trace(struct marking *marking, uint32_t i, uint64_t address)
{
	uint16_t bit = 1U << hash_number(HASH_START, address) % TRACE_BITS;
	struct stray *stray = &marking->strays->items[i];

	if (marking->strays->passes > 1 && !(stray->traces & bit))
		reach(marking, i, "its address is still being copied");
	stray->traces |= bit;
}

/* Small numbers are everywhere, so they stand only for what goes by such. */
static bool is_chance(const struct marking *marking,
		      const struct target *target, uint64_t word,
		      bool is_number)
{
	if (is_number)
		return stray_of(marking, target)->allocator != ALLOCATOR_PAGE &&
		       word != target->start - marking->memory->direct_map;
	/* The first per-CPU pointers are small too. */
	return target->start <= UINT32_MAX && word % WORD &&
	       word - target->start > TAG_MAX;
}

static void found(struct scan *scan, uint64_t address, uint64_t word)
{
	struct marking *marking = (struct marking *)scan;
	const struct target *target = targets_find(&scan->targets, word) ?:
					      find_page(marking, word);
	const struct target *source, *owner;
	const char *doubt = NULL;
	enum staleness staleness;
	uint32_t i;

	if (!target && marking->strays->passes > 1)
		target = disguises_find(scan->stale.atlas, &scan->targets,
					address, word, &doubt);
	if (!target || stray_of(marking, target)->fate)
		return;
	if (is_chance(marking, target, word, doubt))
		return;
	i = target - scan->targets.items;
	source = find_source(marking, address);
	owner = source ?: find_described(marking, address);
	if (owner == target)
		return;
	if (source && stale_word_of(&scan->stale, source->start, address, word))
		return;
	staleness = source ? STALE_NOT :
			     stale_word(&scan->stale, address, word);
	if (staleness == STALE_FREED && word - target->start < target->size)
		note_trace(marking, i, address);
	if (staleness)
		return;
	if (owner && !stray_of(marking, owner)->fate)
		add_edge(marking, stray_of(marking, owner), i);
	else
		reach(marking, i, doubt);
}

static void follow_edges(struct marking *marking, struct atlas *atlas)
{
	const struct memory *memory = marking->memory;
	struct scan *scan = &marking->scan;

	while (marking->reached_count) {
		uint32_t i = marking->reached[--marking->reached_count];
		const struct target *target = &scan->targets.items[i];
		const struct stray *stray = &marking->strays->items[i];
		uint64_t pfn = memory_pfn_at(memory, target->start);

		for (uint32_t at = stray->edges; at;
		     at = marking->edges[at - 1].next)
			reach(marking, marking->edges[at - 1].to, NULL);
		if (!stray->has_more)
			continue;
		scan_again(atlas, scan, target->start, target->size);
		if (pfn < pages_end(&memory->pages) &&
		    target->size >= memory->page_size)
			scan_again(atlas, scan, memory_struct_of(memory, pfn),
				   target->size / memory->page_size *
					   memory->page_struct_size);
	}
}

static void prepare_sieve(struct marking *marking)
{
	struct targets *targets = &marking->scan.targets;
	const struct memory *memory = marking->memory;

	targets_index(targets);
	for (size_t i = 0; i < targets->count; i++) {
		const struct target *target = &targets->items[i];
		uint64_t pfn = memory_pfn_at(memory, target->start);

		marking->strays->items[i].edges = 0;
		marking->strays->items[i].has_more = false;
		if (pfn >= pages_end(&memory->pages))
			continue;
		if (target->size >= memory->page_size)
			targets_also_want(targets,
					  memory_struct_of(memory, pfn),
					  target->size / memory->page_size *
						  memory->page_struct_size);
		if (marking->strays->passes > 1)
			disguises_want(memory, targets, target);
	}
}

bool strays_mark(struct strays *strays, struct atlas *atlas)
{
	size_t count = strays->scan.targets.count;
	struct marking marking = {
		.scan = strays->scan,
		.strays = strays,
		.memory = atlas->memory,
		.edges_max = EDGES_PER_STRAY * count + EDGES_SPARE,
		.reached = alloc_zeroed(count, sizeof(uint32_t)),
	};
	char what[64];
	bool is_whole;

	snprintf(what, sizeof(what),
		 "Scanning for pointers, pass %u of at most %u",
		 ++strays->passes, STRAYS_PASSES_MAX);
	marking.scan.what = what;
	marking.scan.found = found;
	marking.edges = alloc_zeroed(marking.edges_max, sizeof(*marking.edges));
	prepare_sieve(&marking);
	is_whole = scan_memory(atlas, &marking.scan);
	follow_edges(&marking, atlas);
	strays->scan = marking.scan;
	strays->scan.what = NULL;
	free(marking.edges);
	free(marking.reached);
	return is_whole;
}
