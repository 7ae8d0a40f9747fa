// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One marking pass, in the order of addresses. A pointer that is found inside an
 * unreached candidate is stored as an edge, and followed if that candidate is reached
 * later. So no object needs to be read twice.
 */
#include "base/alloc.h"
#include "inspect/hidden_pointers.h"
#include "inspect/unreferenced.h"

/* The room for edges. A candidate whose edges do not fit is read again once it is reached. */
#define EDGES_PER_CANDIDATE 2
#define EDGES_SPARE 4096
#define STALE_PLACE_BITS 16
#define TAG_MAX 7

/* A word that refers to a candidate, and the status it gives if the word is reachable. */
struct reference {
	uint64_t address, word;
	enum candidate_status status;
	/* For CANDIDATE_DOUBTFUL. */
	const char *doubt;
};

static struct memory *memory_of(const struct unreferenced *set)
{
	return set->scan.stale.map->memory;
}

static struct candidate *candidate_of(const struct unreferenced *set,
				      const struct target *target)
{
	return &set->items[target - set->scan.targets.items];
}

static void reach(struct unreferenced *set, uint32_t i,
		  enum candidate_status status, const char *doubt)
{
	struct candidate *candidate = &set->items[i];
	struct site *site;

	if (candidate->status)
		return;
	candidate->status = status;
	if (candidate->edges || candidate->has_more)
		set->reached[set->reached_count++] = i;
	if (status != CANDIDATE_FREED && status != CANDIDATE_DOUBTFUL)
		return;
	site = unreferenced_site(set, i);
	if (status == CANDIDATE_FREED) {
		set->judged[site->index].objects--;
		set->judged[site->index].bytes -= unreferenced_bytes(set, i);
		return;
	}
	site->counts.doubtful_objects += site->counts.doubtful_objects <
					 site->counts.objects;
	site->stack->trend.doubt = site->stack->trend.doubt ?: doubt;
}

/*
 * The status that a candidate passes on to those it points to. What a freed object
 * pointed to was in use until the free.
 */
static enum candidate_status inherited_status(enum candidate_status status)
{
	if (status == CANDIDATE_FREED)
		return CANDIDATE_HELD;
	return status == CANDIDATE_DOUBTFUL ? CANDIDATE_HIDDEN : status;
}

static void add_edge(struct unreferenced *set, struct candidate *from,
		     uint32_t to)
{
	if (from->edges && set->edges[from->edges - 1].to == to)
		return;
	if (set->edge_count == set->edges_max) {
		from->has_more = true;
		return;
	}
	set->edges[set->edge_count++] = (struct edge){ to, from->edges };
	from->edges = set->edge_count;
}

static const struct target *find_frame(const struct unreferenced *set,
				       uint64_t pfn)
{
	const struct memory *memory = memory_of(set);
	const struct target *target = targets_find(
		&set->scan.targets, memory_address_of(memory, pfn));

	return target && target->size >= memory->page_size ? target : NULL;
}

/* A pointer to a struct page counts as a pointer to its page. */
static const struct target *find_page(const struct unreferenced *set,
				      uint64_t address)
{
	const struct memory *memory = memory_of(set);

	return memory_is_page_struct(memory, address) ?
		       find_frame(set, memory_pfn_of_struct(memory, address)) :
		       NULL;
}

/*
 * The candidate whose struct page contains @address. A slab's struct page serves all of
 * its objects, so it counts as a root instead.
 */
static const struct target *find_by_page_struct(const struct unreferenced *set,
						uint64_t address)
{
	const struct memory *memory = memory_of(set);

	return pages_kind(&memory->pages,
			  memory_pfn_of_struct(memory, address)) == PAGE_SLAB ?
		       NULL :
		       find_page(set, address);
}

static const struct target *find_source(struct unreferenced *set,
					uint64_t address)
{
	const struct targets *targets = &set->scan.targets;
	const struct target *source = set->source;

	/*
	 * Words come in order, so it is usually in the same candidate as the last, or
	 * the next.
	 */
	if (source && address - source->start >= source->size &&
	    source + 1 < targets->items + targets->count)
		source++;
	if (!source || address - source->start >= source->size)
		source = targets_find(targets, address);
	set->source = source;
	/* A per-CPU candidate's range is of per-CPU pointers, so no word is stored there. */
	return source && candidate_of(set, source)->allocator !=
				       ALLOCATOR_PERCPU ?
		       source :
		       NULL;
}

/*
 * Nobody can copy a pointer to a lost object. So if the second pass finds one in freed
 * memory where the first found none, the object is probably in use.
 */
static void note_stale_word(struct unreferenced *set, uint32_t i,
			    uint64_t address)
{
	uint16_t bit =
		1U << hash_number(HASH_START, address) % STALE_PLACE_BITS;
	struct candidate *candidate = &set->items[i];

	if (set->passes > 1 && !(candidate->stale_places & bit))
		reach(set, i, CANDIDATE_DOUBTFUL,
		      "its address is still being copied");
	candidate->stale_places |= bit;
}

/*
 * Whether a word only matches by chance. A frame number or a table entry can refer to a
 * page, but any other object needs its exact physical address.
 */
static bool is_coincidence(const struct unreferenced *set,
			   const struct target *target,
			   const struct reference *reference)
{
	uint64_t word = reference->word;

	if (reference->doubt)
		return candidate_of(set, target)->allocator != ALLOCATOR_PAGE &&
		       word != target->start - memory_of(set)->direct_map;
	/* Early per-CPU pointers are small numbers too: accept only aligned or tagged ones. */
	return target->start <= UINT32_MAX && word % WORD &&
	       word - target->start > TAG_MAX;
}

/*
 * Whether a root's word already pointed to the target's address while that was free. It
 * says nothing about a word in a new object: an earlier object in that place had it.
 */
static bool is_dangling(const struct unreferenced *set,
			const struct target *target,
			const struct reference *reference)
{
	return target->is_new &&
	       dangling_has(set->dangling, memory_of(set), reference->address,
			    reference->word);
}

static void refer(struct unreferenced *set, const struct target *target,
		  const struct reference *reference)
{
	uint64_t address = reference->address, word = reference->word;
	struct stale *stale = &set->scan.stale;
	const struct target *source, *owner;
	enum staleness staleness;
	struct candidate *from;
	uint32_t i;

	if (!target || candidate_of(set, target)->status ||
	    is_coincidence(set, target, reference))
		return;
	i = target - set->scan.targets.items;
	source = find_source(set, address);
	owner = source ?: find_by_page_struct(set, address);
	if (owner == target ||
	    (source &&
	     stale_word_in_object(stale, source->start, address, word)))
		return;
	staleness = source ? STALE_NOT : stale_word(stale, address, word);
	if (staleness == STALE_FREED && word - target->start < target->size)
		note_stale_word(set, i, address);
	if (staleness)
		return;
	from = owner ? candidate_of(set, owner) : NULL;
	if (from && !from->status)
		add_edge(set, from, i);
	else if (from && inherited_status(from->status) != CANDIDATE_HELD)
		reach(set, i, inherited_status(from->status), NULL);
	else if (!from && is_dangling(set, target, reference))
		set->items[i].has_dangling_pointer = true;
	else
		reach(set, i, reference->status, reference->doubt);
}

/*
 * A pointer into a vmap() area refers to all of its pages, unless it is stored in one
 * of them.
 */
static void refer_to_area(struct unreferenced *set, const struct area *area,
			  const struct reference *reference)
{
	const struct mappings *mappings = &set->scan.stale.map->mappings;
	const struct mapped_page *page = mappings_from(mappings, area->start);
	const struct mapped_page *end =
		mappings_from(mappings, area->start + area->size);
	uint32_t own =
		map_get(&mappings->by_pfn,
			memory_pfn_at(memory_of(set), reference->address));

	if (own != MAP_NONE &&
	    mappings->pages[own].address - area->start < area->size)
		return;
	for (; page < end; page++)
		refer(set, find_frame(set, page->pfn), reference);
}

static void found(struct scan *scan, uint64_t address, uint64_t word)
{
	struct reference reference = { address, word, CANDIDATE_HELD };
	struct address_map *map = scan->stale.map;
	struct unreferenced *set = (struct unreferenced *)scan;
	const struct target *target = targets_find(&scan->targets, word) ?:
					      find_page(set, word);
	const struct area *area =
		target ? NULL : mappings_area_at(&map->mappings, word);

	if (area) {
		refer_to_area(set, area, &reference);
		return;
	}
	if (!target && set->passes > 1) {
		target = hidden_pointers_find(map, &scan->targets, address,
					      word, &reference.doubt);
		reference.status = reference.doubt ? CANDIDATE_DOUBTFUL :
						     CANDIDATE_HIDDEN;
	}
	refer(set, target, &reference);
}

static void follow_edges(struct unreferenced *set)
{
	struct scan *scan = &set->scan;

	while (set->reached_count) {
		uint32_t i = set->reached[--set->reached_count];
		const struct target *target = &scan->targets.items[i];
		const struct memory *memory = memory_of(set);
		const struct candidate *candidate = &set->items[i];
		uint64_t pfn = memory_pfn_at(memory, target->start);

		for (uint32_t at = candidate->edges; at;
		     at = set->edges[at - 1].next)
			reach(set, set->edges[at - 1].to,
			      inherited_status(candidate->status), NULL);
		if (!candidate->has_more)
			continue;
		scan_again(scan, target->start, target->size);
		if (pfn < pages_end(&memory->pages) &&
		    target->size >= memory->page_size)
			scan_again(scan, memory_struct_of(memory, pfn),
				   target->size / memory->page_size *
					   memory->page_struct_size);
	}
}

void unreferenced_decide(struct unreferenced *set, size_t i,
			 enum candidate_status status)
{
	reach(set, i, status, NULL);
	follow_edges(set);
}

void unreferenced_doubt(struct unreferenced *set, size_t i, const char *reason)
{
	reach(set, i, CANDIDATE_DOUBTFUL, reason);
	follow_edges(set);
}

static void prepare_prefilter(struct unreferenced *set,
			      const struct memory *memory)
{
	struct targets *targets = &set->scan.targets;

	targets_index(targets);
	for (size_t i = 0; i < targets->count; i++) {
		const struct target *target = &targets->items[i];
		uint64_t pfn = memory_pfn_at(memory, target->start);

		if (pfn >= pages_end(&memory->pages))
			continue;
		if (target->size >= memory->page_size)
			targets_also_want(targets,
					  memory_struct_of(memory, pfn),
					  target->size / memory->page_size *
						  memory->page_struct_size);
		if (set->passes > 1)
			hidden_pointers_want(memory, targets, target);
	}
}

/*
 * Pages that are mapped other than by vmap() are held: their addresses can be computed,
 * so no pointer is needed. For a vmap() area, look for pointers into it.
 */
static void mark_mapped_pages(struct unreferenced *set,
			      const struct address_map *map)
{
	const struct mappings *mappings = &map->mappings;
	struct targets *targets = &set->scan.targets;
	const struct area *area, *wanted = NULL;

	for (size_t i = 0; i < mappings->count; i++) {
		const struct target *target = targets_find(
			targets,
			memory_address_of(map->memory, mappings->pages[i].pfn));

		if (!target)
			continue;
		area = mappings_area_at(mappings, mappings->pages[i].address);
		if (!area)
			reach(set, target - targets->items, CANDIDATE_HELD,
			      NULL);
		else if (area != wanted)
			targets_also_want(targets, area->start, area->size);
		wanted = area;
	}
}

bool unreferenced_mark(struct unreferenced *set, struct address_map *map)
{
	size_t count = set->scan.targets.count;
	bool is_whole;

	set->scan.what = set->passes++ ? "Confirming what is lost" :
					 "Scanning for pointers";
	set->scan.found = found;
	set->edges_max = EDGES_PER_CANDIDATE * count + EDGES_SPARE;
	set->edges = alloc_zeroed(set->edges_max, sizeof(*set->edges));
	set->reached = alloc_zeroed(count, sizeof(*set->reached));
	prepare_prefilter(set, map->memory);
	mark_mapped_pages(set, map);
	is_whole = scan_memory(map, &set->scan);
	follow_edges(set);
	return is_whole;
}
