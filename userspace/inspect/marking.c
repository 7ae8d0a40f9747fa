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

/* A word that stands for a stray, and what the stray is if the word can be reached. */
struct reference {
	uint64_t address, word;
	enum fate fate;
	/* For FATE_DOUBTED. */
	const char *doubt;
};

static struct memory *memory_of(const struct strays *strays)
{
	return strays->scan.stale.atlas->memory;
}

static struct stray *stray_of(const struct strays *strays,
			      const struct target *target)
{
	return &strays->items[target - strays->scan.targets.items];
}

static void reach(struct strays *strays, uint32_t i, enum fate fate,
		  const char *doubt)
{
	struct stray *stray = &strays->items[i];
	struct site *site;

	if (stray->fate)
		return;
	stray->fate = fate;
	if (stray->edges || stray->has_more)
		strays->reached[strays->reached_count++] = i;
	if (fate != FATE_GONE && fate != FATE_DOUBTED)
		return;
	site = strays_site(strays, i);
	if (fate == FATE_GONE) {
		strays->judged[site->index].objects--;
		strays->judged[site->index].bytes -= strays_bytes(strays, i);
		return;
	}
	site->counts.doubtful_objects += site->counts.doubtful_objects <
					 site->counts.objects;
	site->stack->trend.doubt = site->stack->trend.doubt ?: doubt;
}

/* What an object that has been freed pointed to was in use until then. */
static enum fate fate_below(enum fate fate)
{
	if (fate == FATE_GONE)
		return FATE_HELD;
	return fate == FATE_DOUBTED ? FATE_HIDDEN : fate;
}

static void add_edge(struct strays *strays, struct stray *from, uint32_t to)
{
	if (from->edges && strays->edges[from->edges - 1].to == to)
		return;
	if (strays->edge_count == strays->edges_max) {
		from->has_more = true;
		return;
	}
	strays->edges[strays->edge_count++] = (struct edge){ to, from->edges };
	from->edges = strays->edge_count;
}

static const struct target *find_frame(const struct strays *strays,
				       uint64_t pfn)
{
	const struct memory *memory = memory_of(strays);
	const struct target *target = targets_find(
		&strays->scan.targets, memory_address_of(memory, pfn));

	return target && target->size >= memory->page_size ? target : NULL;
}

/* A struct page stands for its page. */
static const struct target *find_page(const struct strays *strays,
				      uint64_t address)
{
	const struct memory *memory = memory_of(strays);

	return memory_is_page_struct(memory, address) ?
		       find_frame(strays,
				  memory_pfn_of_struct(memory, address)) :
		       NULL;
}

/* That of a slab speaks for all of its objects, and so is a root. */
static const struct target *find_described(const struct strays *strays,
					   uint64_t address)
{
	const struct memory *memory = memory_of(strays);

	return pages_kind(&memory->pages,
			  memory_pfn_of_struct(memory, address)) == PAGE_SLAB ?
		       NULL :
		       find_page(strays, address);
}

static const struct target *find_source(struct strays *strays, uint64_t address)
{
	const struct targets *targets = &strays->scan.targets;
	const struct target *source = strays->source;

	/* Words come in order, so it is mostly the last one's stray or the next. */
	if (source && address - source->start >= source->size &&
	    source + 1 < targets->items + targets->count)
		source++;
	if (!source || address - source->start >= source->size)
		source = targets_find(targets, address);
	strays->source = source;
	/* A per-CPU pointer is no address, though it may look like one. */
	return source && stray_of(strays, source)->allocator !=
				       ALLOCATOR_PERCPU ?
		       source :
		       NULL;
}

/* Nobody copies a pointer to a lost object, so stale ones can only become fewer. */
static void note_trace(struct strays *strays, uint32_t i, uint64_t address)
{
	uint16_t bit = 1U << hash_number(HASH_START, address) % TRACE_BITS;
	struct stray *stray = &strays->items[i];

	if (strays->passes > 1 && !(stray->traces & bit))
		reach(strays, i, FATE_DOUBTED,
		      "its address is still being copied");
	stray->traces |= bit;
}

/* Small numbers are everywhere, so they stand only for what goes by such. */
static bool is_chance(const struct strays *strays, const struct target *target,
		      const struct reference *reference)
{
	uint64_t word = reference->word;

	if (reference->doubt)
		return stray_of(strays, target)->allocator != ALLOCATOR_PAGE &&
		       word != target->start - memory_of(strays)->direct_map;
	/* The first per-CPU pointers are small too. */
	return target->start <= UINT32_MAX && word % WORD &&
	       word - target->start > TAG_MAX;
}

static void refer(struct strays *strays, const struct target *target,
		  const struct reference *reference)
{
	uint64_t address = reference->address, word = reference->word;
	struct stale *stale = &strays->scan.stale;
	const struct target *source, *owner;
	enum staleness staleness;
	struct stray *from;
	uint32_t i;

	if (!target || stray_of(strays, target)->fate ||
	    is_chance(strays, target, reference))
		return;
	i = target - strays->scan.targets.items;
	source = find_source(strays, address);
	owner = source ?: find_described(strays, address);
	if (owner == target ||
	    (source && stale_word_of(stale, source->start, address, word)))
		return;
	staleness = source ? STALE_NOT : stale_word(stale, address, word);
	if (staleness == STALE_FREED && word - target->start < target->size)
		note_trace(strays, i, address);
	if (staleness)
		return;
	from = owner ? stray_of(strays, owner) : NULL;
	if (from && !from->fate)
		add_edge(strays, from, i);
	else if (from && fate_below(from->fate) != FATE_HELD)
		reach(strays, i, fate_below(from->fate), NULL);
	else if (!from && target->is_new &&
		 dangling_has(strays->dangling, memory_of(strays), address,
			      word))
		strays->items[i].has_dangling_pointer = true;
	else
		reach(strays, i, reference->fate, reference->doubt);
}

/* A pointer into an area of vmap()'s stands for all of the area's pages. */
static void refer_to_area(struct strays *strays, const struct area *area,
			  const struct reference *reference)
{
	const struct mappings *mappings = &strays->scan.stale.atlas->mappings;
	const struct mapped_page *page = mappings_from(mappings, area->start);
	const struct mapped_page *end =
		mappings_from(mappings, area->start + area->size);
	uint32_t own =
		map_get(&mappings->by_pfn,
			memory_pfn_at(memory_of(strays), reference->address));

	if (own != MAP_NONE &&
	    mappings->pages[own].address - area->start < area->size)
		return;
	for (; page < end; page++)
		refer(strays, find_frame(strays, page->pfn), reference);
}

static void found(struct scan *scan, uint64_t address, uint64_t word)
{
	struct reference reference = { address, word, FATE_HELD };
	struct atlas *atlas = scan->stale.atlas;
	struct strays *strays = (struct strays *)scan;
	const struct target *target = targets_find(&scan->targets, word) ?:
					      find_page(strays, word);
	const struct area *area =
		target ? NULL : mappings_area_at(&atlas->mappings, word);

	if (area) {
		refer_to_area(strays, area, &reference);
		return;
	}
	if (!target && strays->passes > 1) {
		target = disguises_find(atlas, &scan->targets, address, word,
					&reference.doubt);
		reference.fate = reference.doubt ? FATE_DOUBTED : FATE_HIDDEN;
	}
	refer(strays, target, &reference);
}

static void follow_edges(struct strays *strays)
{
	struct scan *scan = &strays->scan;

	while (strays->reached_count) {
		uint32_t i = strays->reached[--strays->reached_count];
		const struct target *target = &scan->targets.items[i];
		const struct memory *memory = memory_of(strays);
		const struct stray *stray = &strays->items[i];
		uint64_t pfn = memory_pfn_at(memory, target->start);

		for (uint32_t at = stray->edges; at;
		     at = strays->edges[at - 1].next)
			reach(strays, strays->edges[at - 1].to,
			      fate_below(stray->fate), NULL);
		if (!stray->has_more)
			continue;
		scan_again(scan, target->start, target->size);
		if (pfn < pages_end(&memory->pages) &&
		    target->size >= memory->page_size)
			scan_again(scan, memory_struct_of(memory, pfn),
				   target->size / memory->page_size *
					   memory->page_struct_size);
	}
}

void strays_decide(struct strays *strays, size_t i, enum fate fate)
{
	reach(strays, i, fate, NULL);
	follow_edges(strays);
}

void strays_doubt(struct strays *strays, size_t i, const char *reason)
{
	reach(strays, i, FATE_DOUBTED, reason);
	follow_edges(strays);
}

static void prepare_sieve(struct strays *strays, const struct memory *memory)
{
	struct targets *targets = &strays->scan.targets;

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
		if (strays->passes > 1)
			disguises_want(memory, targets, target);
	}
}

/* The address of any mapping but vmap()'s may be worked out, so those are roots. */
static void mark_mapped_pages(struct strays *strays, const struct atlas *atlas)
{
	const struct mappings *mappings = &atlas->mappings;
	struct targets *targets = &strays->scan.targets;
	const struct area *area, *wanted = NULL;

	for (size_t i = 0; i < mappings->count; i++) {
		const struct target *target = targets_find(
			targets, memory_address_of(atlas->memory,
						   mappings->pages[i].pfn));

		if (!target)
			continue;
		area = mappings_area_at(mappings, mappings->pages[i].address);
		if (!area)
			reach(strays, target - targets->items, FATE_HELD, NULL);
		else if (area != wanted)
			targets_also_want(targets, area->start, area->size);
		wanted = area;
	}
}

bool strays_mark(struct strays *strays, struct atlas *atlas)
{
	size_t count = strays->scan.targets.count;
	bool is_whole;

	strays->scan.what = strays->passes++ ? "Confirming what is lost" :
					       "Scanning for pointers";
	strays->scan.found = found;
	strays->edges_max = EDGES_PER_STRAY * count + EDGES_SPARE;
	strays->edges = alloc_zeroed(strays->edges_max, sizeof(*strays->edges));
	strays->reached = alloc_zeroed(count, sizeof(*strays->reached));
	prepare_sieve(strays, atlas->memory);
	mark_mapped_pages(strays, atlas);
	is_whole = scan_memory(atlas, &strays->scan);
	follow_edges(strays);
	return is_whole;
}
