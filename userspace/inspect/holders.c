// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Some objects have a million pointers to them, so each node keeps only a few
 * referrers, of different kinds. A neighbour on a list or in a tree is none: it
 * belongs to someone else as often as not.
 */
#include "inspect/holders.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"

/* A pointer to a large block goes to its beginning. */
#define TARGET_MAX_BYTES (32 * KIB)
#define HITS_MAX 1024
#define REFERRERS_OF_A_KIND 2

void holders_open(struct holders *holders, struct atlas *atlas,
		  struct index *index, const struct dangling *dangling)
{
	*holders = (struct holders){ .scan.index = index,
				     .links.atlas = atlas,
				     .heads = { atlas, index },
				     .dangling = dangling };
	processes_find(&holders->processes, atlas);
}

void holders_close(struct holders *holders)
{
	scan_free(&holders->scan);
	links_free(&holders->links);
	heads_free(&holders->heads);
	processes_free(&holders->processes);
	map_clear(&holders->by_start);
	free(holders->nodes);
}

/* A task's stack can be both a sample and a referrer, and is stale as a referrer. */
static uint64_t key_of(const struct spot *spot)
{
	return spot->start + (spot->kind == SPOT_STACK);
}

uint32_t holders_node(struct holders *holders, const struct spot *spot)
{
	uint32_t i = map_get(&holders->by_start, key_of(spot));

	if (i != MAP_NONE)
		return i;
	map_set(&holders->by_start, key_of(spot), holders->node_count);
	ARRAY_APPEND(holders->nodes, holders->node_count)->spot = *spot;
	return holders->node_count - 1;
}

/* The last place is kept for a variable. */
static bool has_room(const struct holders *holders, const struct node *node,
		     const struct spot *spot)
{
	unsigned int alike = 0;

	for (unsigned int i = 0; i < node->referrer_count; i++)
		alike += holders->nodes[node->referrers[i].node].spot.name ==
			 spot->name;
	return alike < REFERRERS_OF_A_KIND &&
	       node->referrer_count + (spot->kind != SPOT_STATIC) <
		       HOLDERS_PER_NODE;
}

static void add_referrer(struct holders *holders, uint32_t held,
			 const struct spot *spot, struct referrer referrer)
{
	uint32_t known = map_get(&holders->by_start, key_of(spot));
	struct node *node = &holders->nodes[held];

	if (!spot->kind || known == held ||
	    atlas_is_bookkeeping(holders->links.atlas, spot))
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
	if (!has_room(holders, node, spot)) {
		node->has_more = true;
		return;
	}
	referrer.node = holders_node(holders, spot);
	node = &holders->nodes[held];
	node->referrers[node->referrer_count++] = referrer;
}

static void found(struct scan *scan, uint64_t address, uint64_t word)
{
	const struct target *target = targets_find(&scan->targets, word);
	struct holders *holders = (struct holders *)scan;
	struct atlas *atlas = holders->links.atlas;
	struct node *node;
	struct spot spot;

	if (!target)
		return;
	node = &holders->nodes[target->id];
	/* Struct pages point to their neighbours, whoever has those. */
	if (address - node->spot.start < node->spot.size ||
	    (target->start != node->spot.start &&
	     memory_is_page_struct(atlas->memory, address)))
		return;
	node->start_hits += word == target->start &&
			    node->start_hits < HITS_MAX;
	spot = atlas_locate_now(atlas, address);
	if ((node->has_more && !has_room(holders, node, &spot)) ||
	    stale_word(&scan->stale, address, word) ||
	    dangling_has(holders->dangling, atlas->memory, address, word))
		return;
	if (vacancies_entry(&scan->stale.vacancies, spot.start, address, word))
		node->is_in_sheaf = true;
	else if (!links_is_link(atlas->memory, address, word))
		add_referrer(holders, target->id, &spot,
			     (struct referrer){ address });
	else if (word - target->start >= LINKS_SEARCHED_BYTES)
		node->has_more = true;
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

/* A node with many pointers to it is not worth more reading, but for the variables. */
static bool read_block(void *context, const struct index_block *block,
		       const struct target *target)
{
	struct holders *holders = context;
	struct memory *memory = holders->links.atlas->memory;
	const struct index *index = holders->scan.index;
	struct node *node = target ? &holders->nodes[target->id] : NULL;

	if (node && node->start_hits == HITS_MAX &&
	    memory_pfn_at(memory, block->start) < pages_end(&memory->pages)) {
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
	struct targets *targets = &holders->scan.targets;
	const struct memory *memory = holders->links.atlas->memory;

	targets->items = alloc_zeroed(2 * count, sizeof(*targets->items));
	for (size_t i = 0; i < count; i++) {
		struct node *node = &holders->nodes[nodes[i]];
		struct spot record = page_struct_of(memory, &node->spot);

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
	for (size_t i = 0; memory->was_interrupted && i < count; i++)
		holders->nodes[nodes[i]].has_more = true;
	return !memory->was_interrupted;
}

static void add_heads(struct holders *holders, uint32_t held,
		      const struct spot *spot)
{
	struct link_ends ends = links_find_ends(&holders->links, spot);

	holders->nodes[held].has_more |= ends.has_more;
	for (size_t i = 0; i < ends.count; i++) {
		struct spot head = atlas_locate_now(holders->links.atlas,
						    ends.addresses[i]);

		add_referrer(holders, held, &head,
			     (struct referrer){ ends.addresses[i], 0, true });
	}
}

/* Any mapping but one of vmap()'s is as good as a variable. */
static void add_mapping(struct holders *holders, uint32_t held, uint64_t pfn)
{
	struct atlas *atlas = holders->links.atlas;
	uint32_t i = map_get(&atlas->mappings.by_pfn, pfn);
	uint64_t address;
	struct spot spot;

	if (i == MAP_NONE)
		return;
	address = atlas->mappings.pages[i].address;
	spot = atlas_locate(atlas, address);
	if (!spot.kind)
		spot = (struct spot){ SPOT_STATIC, address, WORD,
				      "the kernel's page tables" };
	add_referrer(holders, held, &spot, (struct referrer){ address });
}

void holders_examine(struct holders *holders, uint32_t held)
{
	struct atlas *atlas = holders->links.atlas;
	struct node *node = &holders->nodes[held];
	struct spot spot = node->spot;

	if (node->was_examined ||
	    (!spot_is_allocation(&spot) && spot.kind != SPOT_PAGE_STRUCT))
		return;
	node->was_examined = true;
	node->root = roots_find(&holders->processes, &spot);
	if (node->root.holder || spot.kind == SPOT_PAGE_STRUCT)
		return;
	add_heads(holders, held, &spot);
	if (spot.kind != SPOT_PAGES)
		return;
	add_mapping(holders, held, memory_pfn_at(atlas->memory, spot.start));
	spot = atlas_locate(atlas, page_struct_of(atlas->memory, &spot).start);
	add_heads(holders, held, &spot);
}

bool holders_is_free(const struct holders *holders, uint32_t node)
{
	return holders->nodes[node].is_in_sheaf ||
	       atlas_is_free(holders->links.atlas, &holders->nodes[node].spot);
}

/* A variable says most, and then anything but one of its own kind. Stacks are mostly stale. */
const struct referrer *holders_nearest(const struct holders *holders,
				       uint32_t held)
{
	const struct node *node = &holders->nodes[held];
	const struct referrer *best = NULL;
	int best_score = 0;

	for (unsigned int i = 0; i < node->referrer_count; i++) {
		const struct spot *spot =
			&holders->nodes[node->referrers[i].node].spot;
		int score = 2 + (spot->name != node->spot.name) +
			    (spot->kind == SPOT_STATIC);

		if (spot->kind == SPOT_STACK)
			score = 1;
		if (score > best_score) {
			best_score = score;
			best = &node->referrers[i];
		}
	}
	return best;
}
