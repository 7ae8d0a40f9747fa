// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the referrers of nodes. Some objects have a million pointers to them, so a node
 * keeps only a few referrers, from different caches. A neighbour in a list or tree is
 * not a referrer, since it often has another owner; the head of the list is one
 * instead.
 */
#include "inspect/holders.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"

/* Only pointers into this much of a large block are looked for. */
#define TARGET_MAX_BYTES (32 * KIB)
#define HITS_MAX 1024
#define REFERRERS_OF_A_KIND 2

void holders_open(struct holders *holders, struct address_map *map,
		  struct index *index, const struct dangling *dangling)
{
	*holders = (struct holders){ .scan.index = index,
				     .map = map,
				     .links.map = map,
				     .heads = { map, index },
				     .dangling = dangling };
	processes_find(&holders->processes, map);
	stale_open(&holders->scan.stale, map);
}

void holders_close(struct holders *holders)
{
	scan_free(&holders->scan);
	links_free(&holders->links);
	list_heads_free(&holders->heads);
	processes_free(&holders->processes);
	map_clear(&holders->by_start);
	free(holders->nodes);
}

/* A task's stack gets one node as a sampled object, and another as a doubtful referrer. */
static uint64_t key_of(const struct location *loc)
{
	return loc->start + (loc->kind == LOCATION_STACK);
}

uint32_t holders_node(struct holders *holders, const struct location *loc)
{
	uint32_t i = map_get(&holders->by_start, key_of(loc));

	if (i != MAP_NONE)
		return i;
	map_set(&holders->by_start, key_of(loc), holders->node_count);
	ARRAY_APPEND(holders->nodes, holders->node_count)->loc = *loc;
	return holders->node_count - 1;
}

/* Whether @loc may be added as a referrer. The last entry is reserved for a variable. */
static bool has_room(const struct holders *holders, const struct node *node,
		     const struct location *loc)
{
	unsigned int alike = 0;

	for (unsigned int i = 0; i < node->referrer_count; i++)
		alike += holders->nodes[node->referrers[i].node].loc.name ==
			 loc->name;
	return alike < REFERRERS_OF_A_KIND &&
	       node->referrer_count + (loc->kind != LOCATION_STATIC) <
		       HOLDERS_PER_NODE;
}

static void add_referrer(struct holders *holders, uint32_t held,
			 const struct location *loc, struct referrer referrer)
{
	uint32_t known = map_get(&holders->by_start, key_of(loc));
	struct node *node = &holders->nodes[held];

	if (!loc->kind || known == held ||
	    address_map_is_bookkeeping(holders->map, loc))
		return;
	for (unsigned int i = 0; i < node->referrer_count; i++) {
		if (node->referrers[i].node != known)
			continue;
		if (referrer.is_head)
			node->referrers[i] =
				(struct referrer){ referrer.address, known,
						   true };
		return;
	}
	if (!has_room(holders, node, loc)) {
		node->has_more = true;
		return;
	}
	referrer.node = holders_node(holders, loc);
	node = &holders->nodes[held];
	node->referrers[node->referrer_count++] = referrer;
}

/*
 * A network namespace that has ended waits on defer_free_list until the next one ends,
 * which may be never. Only its link in that list is valid. Its other pointers lead to
 * its former neighbours, and to freed memory that a live namespace now uses.
 *
 * This is not in stale_word(), since the cache may be merged with another. A mistake
 * here only loses a holder, but there it would call a live object lost.
 */
static bool is_in_dead_namespace(struct memory *memory,
				 const struct location *loc, uint64_t address)
{
	struct field link;

	if (loc->kind != LOCATION_OBJECT ||
	    strcmp(loc->name, "net_namespace") != 0)
		return false;
	link = memory_field(memory, "net.defer_free_list");
	return link.size && address != loc->start + link.offset &&
	       !memory_follow(memory, loc->start, "net.passive");
}

static void found(struct scan *scan, uint64_t address, uint64_t word)
{
	const struct target *target = targets_find(&scan->targets, word);
	struct holders *holders = (struct holders *)scan;
	struct address_map *map = holders->map;
	struct node *node;
	struct location loc;

	if (!target)
		return;
	node = &holders->nodes[target->id];
	/* Ignore pointers to itself, and list links from one struct page to another. */
	if (address - node->loc.start < node->loc.size ||
	    (target->start != node->loc.start &&
	     memory_is_page_struct(map->memory, address)))
		return;
	node->start_hits += word == target->start &&
			    node->start_hits < HITS_MAX;
	loc = address_map_locate_now(map, address);
	if ((node->has_more && !has_room(holders, node, &loc)) ||
	    stale_word(&scan->stale, address, word) ||
	    is_in_dead_namespace(map->memory, &loc, address) ||
	    processes_is_in_first_descriptors(&holders->processes, loc.start,
					      address) ||
	    dangling_has(holders->dangling, map->memory, address, word))
		return;
	if (free_slots_sheaf_entry(&scan->stale.free_slots, loc.start, address,
				   word))
		node->was_in_sheaf = true;
	else if (!links_is_link(map->memory, address, word))
		add_referrer(holders, target->id, &loc,
			     (struct referrer){ address });
	else if (word - target->start >= LINKS_SEARCHED_BYTES)
		node->has_more = true;
}

static struct location page_struct_of(const struct memory *memory,
				      const struct location *pages)
{
	return (struct location){
		LOCATION_PAGE_STRUCT,
		memory_struct_of(memory, memory_pfn_at(memory, pages->start)),
		memory->page_struct_size
	};
}

/*
 * Once a node has HITS_MAX pointers to it, only blocks outside the direct map, which
 * have the variables, are still read for it.
 */
static bool read_block(void *context, const struct index_block *block,
		       const struct target *target)
{
	struct holders *holders = context;
	struct memory *memory = holders->map->memory;
	const struct index *index = holders->scan.index;
	struct node *node = target ? &holders->nodes[target->id] : NULL;

	if (node && node->start_hits == HITS_MAX &&
	    memory_is_direct(memory, block->start)) {
		node->has_more = true;
		return false;
	}
	if (memory_goes_on(memory, "Finding holders",
			   (double)(block - index->blocks) /
				   (double)index->block_count)) {
		scan_again(&holders->scan, block->start, block->size);
		holders->scan.read_bytes += block->size;
	}
	return true;
}

static void search_memory(struct holders *holders)
{
	struct address_map *map = holders->map;
	struct scan *scan = &holders->scan;

	scan->what = "Scanning for pointers";
	scan->found = found;
	if (!scan->index->block_count) {
		scan_memory(map, scan);
		return;
	}
	scan->read_bytes = 0;
	index_search(scan->index, &scan->targets, read_block, holders);
	log_debug("the holders of %zu objects took %" PRIu64 " words more",
		  scan->targets.count, scan->read_bytes / WORD);
}

bool holders_find_referrers(struct holders *holders, const uint32_t *nodes,
			    size_t count)
{
	struct targets *targets = &holders->scan.targets;
	const struct memory *memory = holders->map->memory;

	targets->items = alloc_zeroed(2 * count, sizeof(*targets->items));
	for (size_t i = 0; i < count; i++) {
		struct node *node = &holders->nodes[nodes[i]];
		struct location record = page_struct_of(memory, &node->loc);

		if (node->was_searched)
			continue;
		node->was_searched = true;
		targets->items[targets->count++] =
			(struct target){ node->loc.start,
					 MIN(node->loc.size, TARGET_MAX_BYTES),
					 nodes[i] };
		if (node->loc.kind == LOCATION_PAGES)
			targets->items[targets->count++] =
				(struct target){ record.start, record.size,
						 nodes[i] };
	}
	targets_sort(targets);
	targets_index(targets);
	search_memory(holders);
	targets_free(targets);
	for (size_t i = 0; memory->was_interrupted && i < count; i++)
		holders->nodes[nodes[i]].has_more = true;
	return !memory->was_interrupted;
}

static void add_heads(struct holders *holders, uint32_t held,
		      const struct location *loc)
{
	struct link_ends ends = links_find_ends(&holders->links, loc);

	holders->nodes[held].has_more |= ends.has_more;
	for (size_t i = 0; i < ends.count; i++) {
		struct location head =
			address_map_locate_now(holders->map, ends.addresses[i]);

		add_referrer(holders, held, &head,
			     (struct referrer){ ends.addresses[i], 0, true });
	}
}

/* A page that vmap() has mapped is held by that area. Any other mapping counts as a root. */
static void add_mapping(struct holders *holders, uint32_t held, uint64_t pfn)
{
	struct address_map *map = holders->map;
	uint32_t i = map_get(&map->mappings.by_pfn, pfn);
	uint64_t address;
	struct location loc;

	if (i == MAP_NONE)
		return;
	address = map->mappings.pages[i].address;
	loc = address_map_locate(map, address);
	if (!loc.kind)
		loc = (struct location){ LOCATION_STATIC, address, WORD,
					 "the kernel's page tables" };
	add_referrer(holders, held, &loc, (struct referrer){ address });
}

void holders_examine(struct holders *holders, uint32_t held)
{
	struct address_map *map = holders->map;
	struct node *node = &holders->nodes[held];
	struct location loc = node->loc;

	if (node->was_examined ||
	    (!location_is_allocation(&loc) && loc.kind != LOCATION_PAGE_STRUCT))
		return;
	node->was_examined = true;
	node->root = roots_find(&holders->processes, &loc);
	if (node->root.holder || loc.kind == LOCATION_PAGE_STRUCT)
		return;
	add_heads(holders, held, &loc);
	if (loc.kind != LOCATION_PAGES)
		return;
	add_mapping(holders, held, memory_pfn_at(map->memory, loc.start));
	loc = address_map_locate(map, page_struct_of(map->memory, &loc).start);
	add_heads(holders, held, &loc);
}

bool holders_is_free(struct holders *holders, uint32_t node)
{
	const struct location *loc = &holders->nodes[node].loc;

	return loc->kind == LOCATION_OBJECT &&
	       memory_kind_at(holders->map->memory, loc->start) == PAGE_SLAB &&
	       (holders->nodes[node].was_in_sheaf ||
		!free_slots_is_in_use(&holders->scan.stale.free_slots, loc));
}

/*
 * Prefer a variable, then an object of another cache. A stack comes last: it is mostly
 * stale.
 */
const struct referrer *holders_nearest(const struct holders *holders,
				       uint32_t held)
{
	const struct node *node = &holders->nodes[held];
	const struct referrer *best = NULL;
	int best_score = 0;

	for (unsigned int i = 0; i < node->referrer_count; i++) {
		const struct location *loc =
			&holders->nodes[node->referrers[i].node].loc;
		int score = 2 + (loc->name != node->loc.name) +
			    (loc->kind == LOCATION_STATIC);

		if (loc->kind == LOCATION_STACK)
			score = 1;
		if (score > best_score) {
			best_score = score;
			best = &node->referrers[i];
		}
	}
	return best;
}
